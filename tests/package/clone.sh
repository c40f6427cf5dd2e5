#!/usr/bin/env bash
# Clones, builds for CPUs with the given compiler, installs, deletes the clone and the build, moves the prefix,
# and uses it: clone.sh clang
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

need "$1" pkg-config
clone_into clone
CC=$1 cmake -S clone -B build -DSIMGPU_CUDA=OFF -DSIMGPU_TESTS=OFF -DSIMGPU_WERROR=ON "-DCMAKE_INSTALL_PREFIX=$scratch/first"
cmake --build build --parallel "$(nproc)" >/dev/null
cmake --install build >/dev/null
rm -rf clone build
mv first moved
CC=$1 "$here/use_prefix.sh" "$scratch/moved"
