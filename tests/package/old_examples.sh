#!/usr/bin/env bash
# Builds and runs the library's examples of version 0.1.0, unchanged, against a prefix: old_examples.sh PREFIX
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

export OMP_NUM_THREADS=1 SIMGPU_BACKEND=cpu
tar xf "$checkout/tests/fixtures/programs_0.1.0.tar.gz" examples
cat >CMakeLists.txt <<'PROJECT'
cmake_minimum_required(VERSION 3.22)
project(old_examples C)
find_package(simgpu 0.1.0 REQUIRED)
enable_testing()
function(add_labelled_test name label)
  add_test(NAME ${name} COMMAND ${ARGN})
endfunction()
add_subdirectory(examples)
PROJECT
cmake -S . -B build "-DCMAKE_PREFIX_PATH=$1" --log-level=WARNING
cmake --build build
ctest --test-dir build --output-on-failure --no-tests=error
