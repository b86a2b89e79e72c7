# Links the 1.0 line of emp that is installed at CMAKE_PREFIX_PATH, with the flags that it exports.
cmake_minimum_required(VERSION 3.20)
project(emp-kernels C CXX)
find_package(emp-sh2pc 1.0 REQUIRED)
add_executable(emp-kernels main.cpp)
target_link_libraries(emp-kernels emp-sh2pc::emp-sh2pc)
