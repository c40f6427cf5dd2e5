#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests. Arguments go to ctest: job_scripts/test.sh -L gpu
# The tests on several hosts and Slurm need root, and run only if asked for: job_scripts/test.sh -L cluster
# So do those that build fresh clones and Debian roots: job_scripts/test.sh -L package
# And those against MPICH: job_scripts/test.sh -L mpich
set -euo pipefail
# shellcheck source=job_scripts/common.sh
source "$(dirname "$0")/common.sh"

arguments=$*
asked_for() { [[ $arguments =~ (^| )(-L|-R|--label-regex|--tests-regex)[\ =]?[^\ ]*$1 ]]; }

# Debian lacks some of these, and their NumPy is not its own, so they get an environment of their own.
install_peers() {
    cmp -s "$root/tests/peers.txt" "$build/peers/installed.txt" && return 0
    echo "Installing the packages of tests/peers.txt" >&2
    if /usr/bin/python3 -m venv "$build/peers" && "$build/peers/bin/pip" install -q -r "$root/tests/peers.txt"; then
        cp "$root/tests/peers.txt" "$build/peers/installed.txt"
    else
        echo "Could not install them, so the tests that need them are left out." >&2
    fi
}

install_for_testing
[[ ${SIMGPU_CMAKE_FLAGS:-} == *SANITIZE=ON* ]] || install_peers
left_out='^$'
if asked_for cluster; then
    install_packages iproute2 munge slurmctld slurmd slurm-client
else
    left_out+='|^cluster_'
fi
if asked_for mpich; then
    install_packages mpich libmpich-dev
else
    left_out+='|^mpich'
fi
if asked_for package; then
    install_packages clang libomp-dev debootstrap file git
else
    left_out+='|^package_'
fi
build_project all
ctest --test-dir "$build" --output-on-failure --no-tests=error --exclude-regex "$left_out" "$@"
