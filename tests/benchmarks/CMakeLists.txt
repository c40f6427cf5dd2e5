# Baselines that share no code with the product. job_scripts/benchmark.sh builds them, for this machine.
add_executable(baseline_gravity_cpu EXCLUDE_FROM_ALL gravity_cpu.c)
target_compile_options(baseline_gravity_cpu PRIVATE -march=native -fno-math-errno -Wall -Wextra)
target_link_libraries(baseline_gravity_cpu PRIVATE m)
add_custom_target(baselines DEPENDS baseline_gravity_cpu)

if(TARGET simgpu-cuda)
  add_executable(baseline_gravity_gpu EXCLUDE_FROM_ALL gravity_gpu.cu)
  target_compile_options(baseline_gravity_gpu PRIVATE --use_fast_math)
  add_dependencies(baselines baseline_gravity_gpu)
endif()
