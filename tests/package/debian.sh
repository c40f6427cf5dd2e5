#!/usr/bin/env bash
# Tests in a fresh root of this system's release, made by debootstrap from the mirror that apt uses.
#   debian.sh deb BUILD                   installs the build's .deb with only what it depends on, and uses it
#   debian.sh root|user [CTEST_OPTION]... runs the README's two commands, as root or through sudo
# SIMGPU_TEST_SUITE and SIMGPU_TEST_MIRROR choose another release, of Debian or Ubuntu, and another mirror.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

((EUID == 0)) || skip "debootstrap needs root"
need debootstrap apt-get unshare
unshare --mount --pid --fork true || skip "namespaces are not allowed here"

make_root() {
    local own suite mirror components=main
    own=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    suite=${SIMGPU_TEST_SUITE:-$own}
    # shellcheck disable=SC2016 # these are apt's variables
    mirror=$(apt-get indextargets --format '$(REPO_URI)' "Release: $own" "Component: main" | sed -n 1p)
    mirror=${SIMGPU_TEST_MIRROR:-$mirror}
    [[ $mirror ]] || skip "apt knows no mirror; run apt-get update"
    [[ $(readlink -f "/usr/share/debootstrap/scripts/$suite") != */gutsy ]] || components+=,universe # Ubuntu's script
    unshare --mount debootstrap --variant=minbase "--components=$components" "$@" "$suite" root "$mirror" >log ||
        fail "debootstrap: $(tail log)"
    cp /etc/hosts root/etc/hosts
    echo force-unsafe-io >root/etc/dpkg/dpkg.cfg.d/scratch
}

# Runs a line of shell as the given user. The mounts and processes end with it.
inside() {
    # shellcheck disable=SC2016 # the inner shell expands these
    unshare --mount --pid --fork --kill-child bash -ec '
        mount --bind root root
        mount -t proc proc root/proc
        mount --rbind /dev root/dev
        mount -t tmpfs tmpfs root/dev/shm
        mount --rbind /sys root/sys
        chroot root su --login "$1" --command "set -e; $2"' bash "$@"
}

try_deb() {
    local install="DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends"
    cpack --config "$1/CPackConfig.cmake" -G DEB -B "$scratch/packed"
    make_root
    cp packed/*.deb root/tmp/package.deb
    mkdir root/tmp/tests
    cp -r "$here" root/tmp/tests
    inside root "$install /tmp/package.deb >/dev/null; /usr/share/simgpu-mpi/job_scripts/quickstart.sh count=500"
    inside root "$install $(dpkg-deb --field packed/*.deb Recommends | sed 's/|[^,]*//g; s/,//g') cmake make pkg-config >/dev/null
                 /tmp/tests/package/use_prefix.sh /usr"
}

try_readme() {
    local user=$1 home=/root
    shift
    clone_into clone
    if [[ $user == root ]]; then
        make_root
    else
        make_root --include=sudo
        home=/home/$user
        inside root "useradd --create-home --shell /bin/bash $user; echo '$user ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/$user"
    fi
    mv clone "root$home"
    inside root "chown -R $user: $home/clone"
    inside "$user" "cd clone; job_scripts/quickstart.sh; ls colliding_galaxies.out/frame_0040.png; job_scripts/test.sh ${*@Q}"
}

case $1 in
deb) try_deb "$2" ;;
root | user) try_readme "$@" ;;
*) fail "unknown test $1" ;;
esac
