#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests. Arguments go to ctest: job_scripts/test.sh -L gpu
# The tests on several hosts and Slurm need root, and run only if asked for: job_scripts/test.sh -L cluster
# So do those that build fresh clones and Debian roots: job_scripts/test.sh -L package
set -euo pipefail
# shellcheck source=job_scripts/common.sh
source "$(dirname "$0")/common.sh"

arguments=$*
asked_for() { [[ $arguments =~ (^| )(-L|-R|--label-regex|--tests-regex)[\ =]?[^\ ]*$1 ]]; }

install_for_testing
install_packages pkg-config
left_out='^$'
if asked_for cluster; then
    install_packages iproute2 munge slurmctld slurmd slurm-client
else
    left_out+='|^cluster_'
fi
if asked_for package; then
    install_packages clang libomp-dev debootstrap file git
else
    left_out+='|^package_'
fi
build_project all
ctest --test-dir "$build" --output-on-failure --no-tests=error --exclude-regex "$left_out" "$@"
