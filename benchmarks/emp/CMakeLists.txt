# Links an emp-tool that is installed at CMAKE_PREFIX_PATH, with the flags that it exports.
cmake_minimum_required(VERSION 3.20)
project(emp-garble CXX)
find_package(emp-tool REQUIRED)
add_executable(emp-garble main.cpp)
target_link_libraries(emp-garble emp-tool::emp-tool)
