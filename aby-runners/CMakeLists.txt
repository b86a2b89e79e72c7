# bench2pc's runner for ABY. It links to an existing installation:
#
#   cmake -S aby-runners -B build/aby -DABY_PREFIX=/where/aby/is && cmake --build build/aby
cmake_minimum_required(VERSION 3.16)
project(bench2pc_aby LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
include(cmake/InstalledAby.cmake)

add_executable(bench2pc-aby
  src/barrier.cpp src/base_ot_lock.cpp src/circuit_file.cpp src/gates.cpp src/main.cpp src/options.cpp
  src/ot_channels.cpp src/schedule.cpp src/session.cpp ../common/runner-protocol/cpp/control.cpp)
target_include_directories(bench2pc-aby PRIVATE ../common/runner-protocol/cpp)
target_compile_features(bench2pc-aby PRIVATE cxx_std_17)
target_compile_options(bench2pc-aby PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror)
# For src/base_ot_lock.cpp. If ABY no longer has this function, the link fails.
target_link_options(bench2pc-aby PRIVATE LINKER:--wrap=_ZN6crypto8hash_ctrEPhjS0_jm)
# For src/ot_channels.cpp, which never calls ABY's own.
foreach(name _ZN7channel8is_aliveEv _ZN9RcvThread11flush_queueEh)
  target_link_options(bench2pc-aby PRIVATE LINKER:--wrap=${name},--require-defined=${name})
endforeach()
# For src/barrier.cpp.
set(start_recording
  _Z14StartRecordingRKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE8ABYPHASERKSt6vectorISt10unique_ptrI7CSocketSt14default_deleteISA_EESaISD_EE)
target_compile_definitions(bench2pc-aby PRIVATE START_RECORDING="${start_recording}")
target_link_options(bench2pc-aby PRIVATE LINKER:--wrap=${start_recording})
target_link_libraries(bench2pc-aby PRIVATE InstalledAby)
