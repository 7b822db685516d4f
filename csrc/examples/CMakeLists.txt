# A project of its own, which uses the installed library.
cmake_minimum_required(VERSION 3.21)
project(pybpe_examples LANGUAGES C)

find_package(pybpe 0.1 REQUIRED)
find_package(Threads REQUIRED)

add_executable(train train.c)
target_link_libraries(train PRIVATE pybpe::pybpe)

add_executable(encode encode.c)
target_link_libraries(encode PRIVATE pybpe::shared Threads::Threads)
