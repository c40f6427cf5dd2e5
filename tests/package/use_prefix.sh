#!/usr/bin/env bash
# Uses an installed prefix as its users would: use_prefix.sh PREFIX
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

prefix=$1
data=$prefix/share/simgpu-mpi
library=$(find "$prefix"/lib* -maxdepth 2 -name libsimgpu.so)
libraries=$(dirname "$library")
version=$("$prefix/bin/simgpu-mpi" --version | cut -d ' ' -f 2)
export XDG_CACHE_HOME=$scratch/cache OMP_NUM_THREADS=1 SIMGPU_BACKEND=cpu

check_library() {
    local loaded strangers
    loaded=$(ldd "$prefix/bin/simgpu-mpi" | sed -n "s/.*libsimgpu.so.${version%%.*} => \(.*\) (0x.*/\1/p")
    [[ $loaded -ef $libraries/libsimgpu.so.$version ]] || fail "the program loads '$loaded'"
    strangers=$(nm --dynamic --defined-only "$library" | awk '$3 !~ /^simgpu_/')
    [[ -z $strangers ]] || fail "the library exports $strangers"
}

check_manual() {
    local option page options
    page=$(zcat --force "$prefix"/share/man/man1/simgpu-mpi.1* | grep -A 1 '^[.]TP' | sed 's/\\-/-/g')
    options=$("$prefix/bin/simgpu-mpi" --help | sed -nE 's/^  ((-., )?[a-z-]+).*/\1/p' | tr -d ,)
    [[ $options == *--resume* ]] || fail "--help lists no options"
    for option in $options; do
        grep -qE -- " $option( |\$)" <<<"$page" || fail "the man page has no entry for $option"
    done
    ls "$prefix"/share/doc/simgpu-mpi/{README.md,docs/running.md}
}

run_jobs() {
    "$data/job_scripts/quickstart.sh" -q count=500 steps=16
    ls colliding_galaxies.out/{result.h5,frame_0001.png}
    CC=false "$prefix/bin/simgpu-mpi" -q "$data/inputs/walk.h5" count=100 steps=2

    cat >counter.c <<'MODEL'
#define DIM 0
#define FIELDS(F) F(int, age)
#define TALLIES(T) T(age)
#define PHASES(X) X(live, 0)
#include <simgpu/agent.h>
INIT { me->age = 0; }
PHASE(live) { tally(age, ++me->age); }
MODEL
    "$prefix/bin/simgpu-mpi" -q -o counter workload=agents model=counter.c count=100 steps=7
    [[ $(tail -n 1 counter/series.csv) == 7,100,700 ]] || fail "the model gave $(cat counter/series.csv)"
}

build_consumers() {
    local flags
    cat >consumer.c <<'PROGRAM'
#include <simgpu/simgpu.h>
int main(int argc, char **argv) {
    simgpu *engine = 0;
    MPI_Init(&argc, &argv);
    if (simgpu_open(MPI_COMM_WORLD, SIMGPU_AUTO, SIMGPU_ANY_CARD, &engine)) return 1;
    simgpu_close(engine);
    return MPI_Finalize();
}
PROGRAM
    cat >CMakeLists.txt <<PROJECT
cmake_minimum_required(VERSION 3.22)
project(consumer C)
find_package(simgpu $version REQUIRED)
add_executable(consumer consumer.c)
target_link_libraries(consumer simgpu::simgpu)
PROJECT
    cmake -S . -B by_cmake "-DCMAKE_PREFIX_PATH=$prefix" --log-level=WARNING
    cmake --build by_cmake
    by_cmake/consumer

    # shellcheck disable=SC2162 # pkg-config writes a space in a path with a backslash
    read -a flags <<<"$(PKG_CONFIG_PATH=$libraries/pkgconfig pkg-config --cflags --libs "simgpu = $version")"
    cc -o by_pkg_config consumer.c "${flags[@]}" "-Wl,-rpath,$libraries"
    ./by_pkg_config
}

# The installed example, from a project that has no other language.
build_fortran_consumer() {
    local solution
    mkdir fortran
    cp "$prefix/share/doc/simgpu-mpi/examples/solve.f90" fortran
    cat >fortran/CMakeLists.txt <<PROJECT
cmake_minimum_required(VERSION 3.22)
project(consumer Fortran)
find_package(simgpu REQUIRED)
add_executable(solve solve.f90)
target_link_libraries(solve simgpu::simgpu)
PROJECT
    cmake -S fortran -B fortran/build "-DCMAKE_PREFIX_PATH=$prefix" --log-level=WARNING
    cmake --build fortran/build
    solution=$(fortran/build/solve)
    [[ $solution == *"1.000  2.000" ]] || fail "the Fortran example printed '$solution'"
}

check_library
check_manual
run_jobs
build_consumers
if command -v gfortran >/dev/null; then build_fortran_consumer; fi
