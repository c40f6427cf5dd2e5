# The CPU backend: every kernel for each vector level, and the vector loops also for each precision.
add_library(simgpu_cpu STATIC cpu/fftw.c cpu/levels.c cpu/scratch.c)
target_link_libraries(simgpu_cpu PUBLIC simgpu_flags FFTW OpenBLAS)

function(add_cpu_objects name level)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "" "" "SOURCES;DEFINE")
  add_library(${name} OBJECT ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE simgpu_flags OpenBLAS)
  target_compile_definitions(${name} PRIVATE LEVEL=${level} ${ARG_DEFINE})
  if(NOT level STREQUAL baseline)
    target_compile_options(${name} PRIVATE -march=x86-64-${level})
  endif()
  target_sources(simgpu_cpu PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

set(levels baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND levels v3 v4)
endif()
foreach(level IN LISTS levels)
  add_cpu_objects(cpu_${level} ${level} SOURCES cpu/agents.c cpu/backend.c cpu/bodies.c cpu/code.c cpu/fft.c
                  cpu/gravity.c cpu/matrix.c cpu/paths.c cpu/project.c cpu/radial.c cpu/transform.c)
  foreach(bits 32 64)
    add_cpu_objects(cpu_${level}_f${bits} ${level} SOURCES cpu/gravity_vector.c cpu/paths_vector.c
                    DEFINE REAL_BITS=${bits})
  endforeach()
endforeach()

add_subdirectory(model)
if(CMAKE_CUDA_COMPILER_LOADED)
  add_subdirectory(cuda)
endif()
