find_package(MPI 3.1 REQUIRED COMPONENTS C)
find_package(OpenMP REQUIRED COMPONENTS C)

set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 1.10 REQUIRED COMPONENTS C)
include(CheckSymbolExists)
set(CMAKE_REQUIRED_INCLUDES ${HDF5_INCLUDE_DIRS})
check_symbol_exists(H5_HAVE_PARALLEL H5pubconf.h SIMGPU_HDF5_IS_PARALLEL)
unset(CMAKE_REQUIRED_INCLUDES)
if(NOT SIMGPU_HDF5_IS_PARALLEL)
  message(FATAL_ERROR "The HDF5 in ${HDF5_INCLUDE_DIRS} is serial. Install a parallel one (libhdf5-openmpi-dev) "
                      "or point HDF5_ROOT at it, and configure a fresh build folder.")
endif()

if(SIMGPU_CUDA)
  include(CheckLanguage)
  # The Toolkit's installer does not put nvcc on the path.
  set(ENV{PATH} "$ENV{PATH}:/usr/local/cuda/bin")
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
      # Machine code for A100 and H100, and PTX that the driver compiles for any other card from Turing on.
      set(CMAKE_CUDA_ARCHITECTURES 75-virtual 80-real 90-real CACHE STRING "GPU architectures")
    endif()
    enable_language(CUDA)
  else()
    message(STATUS "No nvcc: building for CPUs only")
  endif()
endif()
