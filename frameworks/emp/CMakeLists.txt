# bench2pc's runners for emp. They link to an existing installation, and take the compiler's flags from it:
#
#   cmake -S frameworks/emp -B build/emp -DCMAKE_PREFIX_PATH=/where/emp/is && cmake --build build/emp
#
# That is for version 0.3.0. The 1.0 line takes -DEMP1=ON.
cmake_minimum_required(VERSION 3.16)
project(bench2pc_emp LANGUAGES C CXX)

if(EMP1)
  set(line emp1)
  set(CMAKE_BUILD_TYPE Release)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY bin)
  find_package(emp-ot 1.0 REQUIRED)
  link_libraries(emp-ot::emp-ot)
  get_target_property(options emp-tool::emp-tool INTERFACE_COMPILE_OPTIONS)
  string(JOIN " " flags ${CMAKE_CXX_FLAGS_RELEASE} ${options})
  add_compile_definitions(EMP1)
else()
  set(line emp)
  find_path(CMAKE_FOLDER cmake/emp-base.cmake)
  include(${CMAKE_FOLDER}/cmake/emp-base.cmake)
  find_package(emp-tool REQUIRED)
  include_directories(SYSTEM ${EMP-TOOL_INCLUDE_DIRS})
  link_libraries(${EMP-TOOL_LIBRARIES})
  set(flags ${CMAKE_CXX_FLAGS})
endif()
set(CMAKE_CXX_STANDARD 20)
add_compile_definitions(FLAGS="${flags}")
include_directories(../../common/runner-protocol/cpp)
add_link_options(LINKER:--wrap=bind)

add_executable(bench2pc-${line}-sh2pc sh2pc.cpp ../../common/runner-protocol/cpp/control.cpp)
add_executable(bench2pc-${line}-ag2pc ag2pc$<$<BOOL:${EMP1}>:1>.cpp ../../common/runner-protocol/cpp/control.cpp)
if(EMP1)
  # Its stock of OTs is private, and the harness has it emptied or filled between evaluations.
  target_compile_options(bench2pc-emp1-sh2pc PRIVATE -fno-access-control)
  target_link_options(bench2pc-emp1-ag2pc PRIVATE LINKER:--wrap=usleep)
endif()
