# Prints the version of an installed ABY: cmake -DPREFIX=/where/aby/is -P Version.cmake
#
# ABY has no releases, and its files do not name their commit. Its headers' digests, in name order, tell what they can.
set(of_d8e6941 67f68975b33275ac)

file(GLOB_RECURSE headers ${PREFIX}/include/abycore/*.h ${PREFIX}/include/ENCRYPTO_utils/*.h ${PREFIX}/include/ot/*.h)
set(digests "")
foreach(header ${headers})
  file(SHA256 ${header} digest)
  string(APPEND digests ${digest})
endforeach()
string(SHA256 digest "${digests}")
string(SUBSTRING ${digest} 0 16 digest)
if(digest STREQUAL "${of_d8e6941}")
  message("ABY with the headers of d8e6941")
else()
  message("ABY of unknown version (headers ${digest})")
endif()
