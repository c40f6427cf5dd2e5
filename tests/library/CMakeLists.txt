# The library, as its callers see it.
add_executable(test_library main.c support.c contexts.c fall_back.c gravity.c jobs.c kernels.c live.c matrices.c
               on_card.c paths.c projection.c radial.c transforms.c)
target_include_directories(test_library SYSTEM PRIVATE ${CMOCKA_INCLUDE_DIR})
target_link_libraries(test_library PRIVATE simgpu simgpu_flags ${CMOCKA_LIBRARY})
add_dependencies(test_library standin)

# For tests/jobs, which compares what it saves with the program's result.
add_executable(live_job live_job.c)
target_link_libraries(live_job PRIVATE simgpu simgpu_flags)

list(APPEND environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
     OMPI_MCA_mpi_yield_when_idle=1 OMP_WAIT_POLICY=passive)
if(SIMGPU_SANITIZE)
  # Full stacks, which tell our leaks from Open MPI's, are too slow for so many calls.
  list(APPEND environment ASAN_OPTIONS=detect_leaks=0)
endif()
set(three_ranks ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3)
add_labelled_test(splits_standin unit ${three_ranks} $<TARGET_FILE:test_splits> $<TARGET_FILE_DIR:standin>)
add_labelled_test(splits_cpu unit ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 16 $<TARGET_FILE:test_splits>)
add_labelled_test(splits_cuda gpu ${three_ranks} $<TARGET_FILE:test_splits> ${PROJECT_BINARY_DIR})
set(backends cpu standin cuda)
set(labels library library gpu)
foreach(backend label IN ZIP_LISTS backends labels)
  add_labelled_test(library_${backend} ${label} test_library ${backend})
  add_labelled_test(library_${backend}_3 ${label} ${three_ranks} $<TARGET_FILE:test_library> ${backend})
endforeach()
set_property(TEST library_standin library_standin_3 APPEND PROPERTY ENVIRONMENT
             SIMGPU_MODULE_PATH=$<TARGET_FILE_DIR:standin>)

function(add_card_test name)
  add_executable(test_${name} ${name}.cu)
  set_target_properties(test_${name} PROPERTIES CUDA_STANDARD 17)
  target_compile_definitions(test_${name} PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_libraries(test_${name} PRIVATE simgpu ${CMAKE_DL_LIBS})
  add_labelled_test(library_${name} gpu test_${name})
endfunction()

if(SIMGPU_SANITIZE)
  return()
endif()
if(TARGET simgpu-cuda)
  add_card_test(own_stream)
  find_path(VULKAN_INCLUDE_DIR vulkan/vulkan.h HINTS $ENV{VULKAN_SDK}/include)
  if(VULKAN_INCLUDE_DIR)
    add_card_test(vulkan)
    target_include_directories(test_vulkan SYSTEM PRIVATE ${VULKAN_INCLUDE_DIR})
  endif()
endif()
