# Labels: unit (C), jobs (whole runs, checked from Python), python (the package), gpu (skipped where there is no card),
# cluster (several hosts and Slurm in network namespaces; skipped where those cannot be had), install (a moved
# prefix), mpich (a second build, with that MPI), package (fresh clones, packages and Debian roots).
find_library(CMOCKA_LIBRARY cmocka)
find_path(CMOCKA_INCLUDE_DIR cmocka.h)
if(NOT CMOCKA_LIBRARY OR NOT CMOCKA_INCLUDE_DIR)
  message(STATUS "No cmocka: the tests are not built")
  return()
endif()

add_library(standin MODULE standin/standin.c)
target_link_libraries(standin PRIVATE simgpu_cpu)
set_target_properties(standin PROPERTIES OUTPUT_NAME simgpu-cuda LIBRARY_OUTPUT_DIRECTORY standin)

add_library(quirks MODULE quirks/quirks.c)
set_target_properties(quirks PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(quirks PRIVATE _GNU_SOURCE)
target_compile_options(quirks PRIVATE -U_FORTIFY_SOURCE)
target_link_libraries(quirks PRIVATE ${CMAKE_DL_LIBS})

set(environment OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader HWLOC_COMPONENTS=-linuxio
    HWLOC_PLUGINS_PATH=/dev/null)
if(SIMGPU_SANITIZE)
  list(APPEND environment SIMGPU_CPU_LEVEL=baseline ASAN_OPTIONS=fast_unwind_on_malloc=0:malloc_context_size=24
       LSAN_OPTIONS=print_suppressions=0:suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.supp)
endif()

function(add_labelled_test name label)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS ${label} SKIP_RETURN_CODE 77 ENVIRONMENT "${environment}")
endfunction()

foreach(name arrays numbers placement kernels nvrtc splits)
  add_executable(test_${name} unit/test_${name}.c)
  target_include_directories(test_${name} SYSTEM PRIVATE ${CMOCKA_INCLUDE_DIR})
  target_link_libraries(test_${name} PRIVATE simgpu_objects ${CMOCKA_LIBRARY})
endforeach()
target_sources(test_kernels PRIVATE unit/kernels_fft.c unit/kernels_forces.c unit/kernels_gravity.c unit/kernels_project.c)
add_executable(fuzz_readers unit/fuzz_readers.c)
target_link_libraries(fuzz_readers PRIVATE simgpu_objects)

add_labelled_test(arrays unit test_arrays)
add_labelled_test(numbers unit test_numbers)
add_labelled_test(placement unit test_placement)
foreach(level baseline x86-64-v3 x86-64-v4)
  add_labelled_test(kernels_${level} unit test_kernels cpu ${level})
endforeach()
add_labelled_test(kernels_standin unit test_kernels module $<TARGET_FILE_DIR:standin>)
add_labelled_test(kernels_cuda gpu test_kernels module ${PROJECT_BINARY_DIR})
if(TARGET simgpu-cuda)
  add_labelled_test(nvrtc unit test_nvrtc ${PROJECT_BINARY_DIR})
endif()

# The first Python on the path may not be the one that the system's packages belong to.
foreach(candidate python3 /usr/bin/python3)
  execute_process(COMMAND ${candidate} -c "import h5py, matplotlib, pytest, scipy, xdist" RESULT_VARIABLE lacking
                  OUTPUT_QUIET ERROR_QUIET)
  if(NOT lacking AND NOT SIMGPU_PYTHON)
    set(SIMGPU_PYTHON ${candidate} CACHE STRING "A Python with h5py, SciPy, pytest and pytest-xdist")
  endif()
endforeach()
if(NOT SIMGPU_PYTHON)
  message(STATUS "No Python with h5py, SciPy, pytest and pytest-xdist: the tests of whole jobs will fail")
  set(SIMGPU_PYTHON python3)
endif()
set(pytest ${SIMGPU_PYTHON} -B -m pytest ${CMAKE_CURRENT_SOURCE_DIR}/jobs -q -n auto --maxprocesses 6
    -p no:cacheprovider --build ${PROJECT_BINARY_DIR})
if(SIMGPU_SANITIZE)
  # Telling our leaks from Open MPI's needs full stacks, which are slow, so only one job of each kind gets them.
  add_labelled_test(jobs_cpu jobs ${CMAKE_COMMAND} -E env ASAN_OPTIONS=detect_leaks=0
                    ${pytest} -m "sanitize and not gpu and not leaks")
  add_labelled_test(jobs_leaks jobs ${pytest} -m "leaks and not gpu")
else()
  add_labelled_test(jobs_cpu jobs ${pytest} -m "not gpu and not peers")
endif()
if(EXISTS ${PROJECT_BINARY_DIR}/peers/installed.txt)
  add_labelled_test(jobs_peers jobs ${PROJECT_BINARY_DIR}/peers/bin/python -B -m pytest ${CMAKE_CURRENT_SOURCE_DIR}/jobs -q
                    -p no:cacheprovider --build ${PROJECT_BINARY_DIR} -m peers)
  set(python_tests ${PROJECT_BINARY_DIR}/peers/bin/python -B -m pytest ${CMAKE_CURRENT_SOURCE_DIR}/python -q -n auto
      --maxprocesses 6 -p no:cacheprovider --build=${PROJECT_BINARY_DIR})
  add_labelled_test(python_cpu python ${python_tests} -m "not gpu")
  add_labelled_test(python_gpu gpu ${python_tests} -m gpu)
endif()
add_labelled_test(mpich mpich ${CMAKE_CURRENT_SOURCE_DIR}/mpich.sh ${PROJECT_BINARY_DIR} ${SIMGPU_PYTHON})
add_labelled_test(jobs_gpu gpu ${pytest} -m gpu)
foreach(name hosts slurm)
  add_labelled_test(cluster_${name} cluster ${SIMGPU_PYTHON} -B -m pytest ${CMAKE_CURRENT_SOURCE_DIR}/cluster/test_${name}.py
                    -q -rs -p no:cacheprovider --build ${PROJECT_BINARY_DIR})
endforeach()

if(NOT SIMGPU_SANITIZE)
  set(scripts ${CMAKE_CURRENT_SOURCE_DIR}/package)
  add_labelled_test(moved_prefix install ${scripts}/moved_prefix.sh ${PROJECT_BINARY_DIR})
  add_labelled_test(package_archive package ${scripts}/archive.sh ${PROJECT_BINARY_DIR})
  add_labelled_test(package_deb package ${scripts}/debian.sh deb ${PROJECT_BINARY_DIR})
  add_labelled_test(package_pip package ${scripts}/pip.sh)
  foreach(compiler gcc clang)
    add_labelled_test(package_clone_${compiler} package ${scripts}/clone.sh ${compiler})
  endforeach()
  foreach(user root user)
    add_labelled_test(package_readme_${user} package ${scripts}/debian.sh ${user})
  endforeach()
endif()

add_subdirectory(library)
add_subdirectory(${PROJECT_SOURCE_DIR}/examples ${PROJECT_BINARY_DIR}/examples)
add_subdirectory(benchmarks)
