#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests. Arguments go to ctest: job_scripts/test.sh -L gpu
# The tests on several hosts and Slurm need root, and run only if asked for: job_scripts/test.sh -L cluster
set -euo pipefail
# shellcheck source=job_scripts/common.sh
source "$(dirname "$0")/common.sh"

install_for_testing
if [[ $* =~ (^| )(-L|-R|--label-regex|--tests-regex)[\ =]?[^\ ]*cluster ]]; then
    install_packages iproute2 munge slurmctld slurmd slurm-client
else
    set -- --exclude-regex '^cluster_' "$@"
fi
build_project all
ctest --test-dir "$build" --output-on-failure --no-tests=error "$@"
