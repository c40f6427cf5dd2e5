# The CUDA backend: one module, loaded at run time, so that the program also starts where there is no driver.
if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  # Machine code for A100 and H100, and PTX that the driver compiles for any other card from Turing on.
  set(CMAKE_CUDA_ARCHITECTURES 75-virtual 80-real 90-real CACHE STRING "GPU architectures")
endif()
enable_language(CUDA)

add_library(simgpu-cuda MODULE bodies.cu gravity.cu gravity_pairs.cu module.cu nccl.cu)
set_target_properties(simgpu-cuda PROPERTIES CUDA_STANDARD 17 CUDA_VISIBILITY_PRESET hidden)
target_include_directories(simgpu-cuda PRIVATE ${PROJECT_SOURCE_DIR}/kernels)
target_compile_options(simgpu-cuda PRIVATE --fmad=false -Xcompiler=-Wall)
target_link_libraries(simgpu-cuda PRIVATE ${CMAKE_DL_LIBS})
if(SIMGPU_WERROR)
  target_compile_options(simgpu-cuda PRIVATE --Werror=all-warnings -Xcompiler=-Werror)
endif()

find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES} ENV NCCL_ROOT PATH_SUFFIXES include)
if(NCCL_INCLUDE_DIR)
  target_include_directories(simgpu-cuda SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
else()
  message(STATUS "No nccl.h: GPUs will exchange through MPI. Set NCCL_ROOT to use NCCL.")
endif()
