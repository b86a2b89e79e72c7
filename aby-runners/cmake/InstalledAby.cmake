# Defines the target InstalledAby from the installation at ABY_PREFIX.
#
# find_package(ABY) fails on a stock installation: it asks for MIRACL, which ABY no longer uses, and names Boost and
# RELIC targets that it never defines. So this looks the libraries up itself.

set(ABY_PREFIX "$ENV{ABY_PREFIX}" CACHE PATH "Where ABY is installed")
find_package(Threads REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(Boost REQUIRED CONFIG COMPONENTS thread)

add_library(InstalledAby INTERFACE)
foreach(name aby otextension encrypto_utils relic_s)
  find_library(ABY_${name} ${name} PATHS "${ABY_PREFIX}" PATH_SUFFIXES lib lib64 NO_DEFAULT_PATH)
  target_link_libraries(InstalledAby INTERFACE "${ABY_${name}}")
endforeach()
foreach(name gmpxx gmp)
  find_library(ABY_${name} ${name})
  target_link_libraries(InstalledAby INTERFACE "${ABY_${name}}")
endforeach()
target_link_libraries(InstalledAby INTERFACE Boost::thread OpenSSL::Crypto Threads::Threads)

# ABY's headers include cmake_constants.h, which is not installed. It holds the size of RELIC's binary curve.
file(STRINGS "${ABY_PREFIX}/include/relic/relic_conf.h" curve REGEX "^#define FB_POLYN ")
string(REGEX MATCH "[0-9]+" curve "${curve}")
file(WRITE "${CMAKE_BINARY_DIR}/generated/cmake_constants.h" "#define ECCLVL ${curve}\n")
target_include_directories(InstalledAby SYSTEM INTERFACE "${ABY_PREFIX}/include" "${CMAKE_BINARY_DIR}/generated")
