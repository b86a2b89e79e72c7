cmake_minimum_required(VERSION 3.16)
project(aby_reader LANGUAGES CXX)
include(../../aby-runners/cmake/InstalledAby.cmake)

add_executable(aby_reader main.cpp ../../aby-runners/src/base_ot_lock.cpp)
target_compile_features(aby_reader PRIVATE cxx_std_17)
target_compile_options(aby_reader PRIVATE -Wall -Wextra -Werror)
target_link_options(aby_reader PRIVATE LINKER:--wrap=_ZN6crypto8hash_ctrEPhjS0_jm)
target_link_libraries(aby_reader PRIVATE InstalledAby)
