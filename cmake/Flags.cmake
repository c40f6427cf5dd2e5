# What all of the project's C is compiled with. Contraction is off so that a loop's tail rounds like its body;
# the kernels ask for each fused multiply-add by name.
add_library(simgpu_flags INTERFACE)
target_compile_definitions(simgpu_flags INTERFACE _GNU_SOURCE)
target_compile_options(simgpu_flags INTERFACE -ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow
                       -Wstrict-prototypes -Wno-missing-field-initializers)
target_include_directories(simgpu_flags INTERFACE ${PROJECT_SOURCE_DIR}/kernels)
target_link_libraries(simgpu_flags INTERFACE OpenMP::OpenMP_C m)

if(CMAKE_C_COMPILER_ID STREQUAL GNU)
  # Messages are cut to fit their buffers on purpose.
  target_compile_options(simgpu_flags INTERFACE -Wno-format-truncation)
endif()
if(SIMGPU_WERROR)
  target_compile_options(simgpu_flags INTERFACE -Werror)
endif()
if(SIMGPU_SANITIZE)
  set(sanitize -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  # Stacks need only line numbers, and with these two levels the kernels compile four times as fast.
  target_compile_options(simgpu_flags INTERFACE ${sanitize} -O1 -g1 -fno-omit-frame-pointer -UNDEBUG)
  target_link_options(simgpu_flags INTERFACE ${sanitize})
endif()
