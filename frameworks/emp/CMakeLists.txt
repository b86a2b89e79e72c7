# bench2pc's runners for emp. They link to an existing installation, and take the compiler's flags from it:
#
#   cmake -S frameworks/emp -B build/emp -DCMAKE_PREFIX_PATH=/where/emp/is && cmake --build build/emp
cmake_minimum_required(VERSION 3.16)
project(bench2pc_emp LANGUAGES C CXX)

find_path(CMAKE_FOLDER cmake/emp-base.cmake)
include(${CMAKE_FOLDER}/cmake/emp-base.cmake)
find_package(emp-tool REQUIRED)
set(CMAKE_CXX_STANDARD 20)

foreach(protocol sh2pc ag2pc)
  set(runner bench2pc-emp-${protocol})
  add_executable(${runner} ${protocol}.cpp ../../common/runner-protocol/cpp/control.cpp)
  target_compile_definitions(${runner} PRIVATE FLAGS="${CMAKE_CXX_FLAGS}")
  target_include_directories(${runner} PRIVATE ../../common/runner-protocol/cpp)
  target_include_directories(${runner} SYSTEM PRIVATE ${EMP-TOOL_INCLUDE_DIRS})
  target_link_libraries(${runner} PRIVATE ${EMP-TOOL_LIBRARIES})
endforeach()
target_link_options(bench2pc-emp-ag2pc PRIVATE LINKER:--wrap=bind)
