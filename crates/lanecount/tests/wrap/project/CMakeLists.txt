# An ordinary project that knows nothing of lanecount. It is CUDA, or HIP with -DHIP=ON.
cmake_minimum_required(VERSION 3.25)
project(kernels LANGUAGES CXX)
enable_testing()
if(NOT HIP)
  enable_language(CUDA)
endif()

add_library(odd STATIC odd.cu)
add_library(tail SHARED tail.cu)
add_executable(both both.cpp)
target_link_libraries(both odd tail)
add_test(NAME both COMMAND both)

if(HIP)
  set_source_files_properties(odd.cu tail.cu PROPERTIES
    LANGUAGE CXX COMPILE_OPTIONS "-xhip;--offload-arch=gfx90a;-nogpuinc;-nogpulib")
  target_link_libraries(odd amdhip64)
  target_link_libraries(tail amdhip64)
else()
  set_target_properties(odd PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
  add_executable(squares squares.cu)
  add_test(NAME squares COMMAND squares)
endif()
