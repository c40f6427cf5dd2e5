#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests. Arguments go to ctest: job_scripts/test.sh -L gpu
set -euo pipefail
# shellcheck source=job_scripts/common.sh
source "$(dirname "$0")/common.sh"

install_for_testing
build_project all
ctest --test-dir "$build" --output-on-failure --no-tests=error "$@"
