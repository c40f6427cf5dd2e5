cmake_minimum_required(VERSION 3.22)
project(simgpu-mpi VERSION 0.1.0 LANGUAGES C DESCRIPTION "Simulations on any number of GPUs and CPUs, over MPI")

option(SIMGPU_CUDA "Build the CUDA module if nvcc is found" ON)
option(SIMGPU_TESTS "Build the tests if cmocka is found" ON)
option(SIMGPU_WERROR "Treat warnings as errors" OFF)
option(SIMGPU_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# A cluster's MPI and HDF5 are seldom where the loader looks.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Flags.cmake)

add_subdirectory(kernels)
add_subdirectory(src)
include(cmake/Install.cmake)
include(cmake/Package.cmake)

if(SIMGPU_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
