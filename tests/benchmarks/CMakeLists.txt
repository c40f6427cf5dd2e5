# Baselines that share no code with the product. job_scripts/benchmark.sh builds them, for this machine.
add_executable(baseline_gravity_cpu EXCLUDE_FROM_ALL gravity_cpu.c)
target_compile_options(baseline_gravity_cpu PRIVATE -march=native -fno-math-errno -Wall -Wextra)
target_link_libraries(baseline_gravity_cpu PRIVATE m)

add_executable(project_kernel EXCLUDE_FROM_ALL project_kernel.c)
target_link_libraries(project_kernel PRIVATE simgpu_objects)
# The CUDA module is looked for beside it.
set_target_properties(project_kernel PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_custom_target(baselines DEPENDS baseline_gravity_cpu project_kernel)

if(TARGET simgpu-cuda)
  add_executable(baseline_gravity_gpu EXCLUDE_FROM_ALL gravity_gpu.cu)
  target_compile_options(baseline_gravity_gpu PRIVATE --use_fast_math)
  add_dependencies(baselines baseline_gravity_gpu)
endif()
