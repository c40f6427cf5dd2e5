# find_package(simgpu) gives simgpu::simgpu, which brings MPI for each of C, C++ and Fortran that is enabled.
include(CMakeFindDependencyMacro)
find_dependency(MPI)

if(NOT TARGET simgpu::simgpu)
  include(${CMAKE_CURRENT_LIST_DIR}/simgpuTargets.cmake)
  foreach(_simgpu_language C CXX Fortran)
    if(TARGET MPI::MPI_${_simgpu_language})
      target_link_libraries(simgpu::simgpu INTERFACE MPI::MPI_${_simgpu_language})
    endif()
  endforeach()
endif()
