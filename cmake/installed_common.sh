# shellcheck shell=bash disable=SC2034
# Takes the place of job_scripts/common.sh in a prefix, where there is nothing to install or build.

root=$(cd -P "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$(realpath "$root/build")

if ((EUID == 0)); then
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
fi

install_for_building() { :; }
build_project() { :; }
