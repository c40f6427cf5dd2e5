# shellcheck shell=bash
# What the tests of packaging share. Each works in $scratch, which is removed when it ends.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
checkout=$(realpath "$here/../..")
scratch=$(mktemp -d)
trap 'rm -rf --one-file-system "$scratch"' EXIT
cd "$scratch"

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
unset SIMGPU_BUILD SIMGPU_CMAKE_FLAGS SIMGPU_MODULE_PATH

fail() {
    echo "Failed: $*" >&2
    exit 1
}

skip() {
    echo "Skipped: $*"
    exit 77
}

need() {
    local tool
    for tool; do command -v "$tool" >/dev/null || skip "there is no $tool"; done
}

# Clones the last commit, without the working tree's changes, into the given folder.
clone_into() {
    need git
    [[ -e $checkout/.git ]] || skip "this is not a git checkout"
    git clone --quiet --depth 1 "file://$checkout" "$1"
}
