find_package(MPI 3.1 REQUIRED COMPONENTS C)
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(PNG 1.6 REQUIRED)
find_package(Threads REQUIRED)

# Makes a target of a header and some libraries, which NAME_ROOT may point at.
function(find_libraries name header)
  set(hints ${${name}_ROOT} $ENV{${name}_ROOT})
  add_library(${name} INTERFACE IMPORTED)
  find_path(${name}_INCLUDE_DIR ${header} HINTS ${hints} PATH_SUFFIXES include include/openblas openblas REQUIRED)
  target_include_directories(${name} INTERFACE ${${name}_INCLUDE_DIR})
  foreach(library IN LISTS ARGN)
    find_library(${name}_${library} ${library} HINTS ${hints} PATH_SUFFIXES lib lib64 REQUIRED)
    target_link_libraries(${name} INTERFACE ${${name}_${library}})
  endforeach()
endfunction()

find_libraries(FFTW fftw3.h fftw3_omp fftw3f_omp fftw3 fftw3f)
find_libraries(OpenBLAS lapacke.h openblas)
# OpenBLAS has LAPACKE within it, but Debian moves that to a library of its own.
find_library(LAPACKE_LIBRARY lapacke)
if(LAPACKE_LIBRARY)
  target_link_libraries(OpenBLAS INTERFACE ${LAPACKE_LIBRARY})
endif()

# A serial one is enough.
find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)

if(SIMGPU_CUDA)
  include(CheckLanguage)
  # The Toolkit's installer does not put nvcc on the path.
  set(ENV{PATH} "$ENV{PATH}:/usr/local/cuda/bin")
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE nvcc_version)
    string(REGEX REPLACE ".*release ([0-9.]+).*" "\\1" nvcc_version "${nvcc_version}")
  endif()
  if(CMAKE_CUDA_COMPILER AND nvcc_version VERSION_GREATER_EQUAL 12)
    if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
      # Machine code for each family from Turing on, which also runs on its later members. A driver that is older than
      # the Toolkit refuses its PTX, so that is only for families yet to come.
      execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known)
      string(REGEX MATCHALL "[0-9]+" known "${known}")
      list(FILTER known INCLUDE REGEX "^(75|[89]0|[0-9][0-9]0)$")
      list(SORT known COMPARE NATURAL)
      list(POP_BACK known newest)
      list(TRANSFORM known APPEND -real)
      set(CMAKE_CUDA_ARCHITECTURES ${known} ${newest} CACHE STRING "GPU architectures")
    endif()
    enable_language(CUDA)
  else()
    message(STATUS "No nvcc of version 12 or later: building for CPUs only")
  endif()
endif()
