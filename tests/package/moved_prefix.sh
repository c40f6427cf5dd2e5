#!/usr/bin/env bash
# Installs an existing build, moves the prefix, and uses it: moved_prefix.sh BUILD
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

need pkg-config
cmake --install "$1" --prefix "$scratch/first" >/dev/null
prefix="$scratch/moved prefix"
mv first "$prefix"

if grep -rlF -e "$1/" -e "$checkout/" -e "$scratch/first" "$prefix"/lib*; then
    # Debugging information names the sources, as it should.
    grep -q '^CMAKE_BUILD_TYPE:.*Deb' "$1/CMakeCache.txt" || fail "these files name the checkout, the build or the first prefix"
fi
if readelf --dynamic "$1"/{simgpu-mpi,libsimgpu*.so,simgpu-models/*.so} | grep -E 'PATH.*(\[:|::|:\])'; then
    fail "the build looks for libraries in the current folder"
fi
if [[ -e $1/libsimgpu-cuda.so ]]; then
    info=$("$prefix/bin/simgpu-mpi" --info)
    [[ $info == *CUDA* && $info != *libsimgpu-cuda.so* ]] || fail "the CUDA module does not load: $info"
fi
"$here/use_prefix.sh" "$prefix"
"$here/old_examples.sh" "$prefix"
