# shellcheck shell=bash
# What the scripts here share: installing, building and launching.
#   SIMGPU_BUILD        the build folder (default: build, in the checkout)
#   SIMGPU_CMAKE_FLAGS  more arguments for cmake

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${SIMGPU_BUILD:-$root/build}

if ((EUID == 0)); then
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
fi

# Installs those of the Debian packages that are missing. If it cannot, it says so and goes on, since a
# cluster's modules may provide the same things.
install_packages() {
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing ${missing[*]}" >&2
    if ! { "${as_root[@]}" apt-get update -qq &&
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"; } >/dev/null; then
        echo "Could not install them; trying without. If that fails, have an administrator run:" >&2
        echo "  apt-get install ${missing[*]}" >&2
    fi
}

install_for_building() {
    install_packages build-essential cmake openmpi-bin libopenmpi-dev libhdf5-dev libpng-dev libfftw3-dev \
        libopenblas-dev liblapacke-dev "$@"
}

install_for_testing() {
    install_for_building libcmocka-dev python3-h5py python3-scipy python3-matplotlib python3-pytest python3-pytest-xdist \
        gfortran libvulkan-dev time pkg-config python3-venv
}

# Arguments name the targets.
build_project() {
    local flags
    read -ra flags <<<"${SIMGPU_CMAKE_FLAGS:-}"
    cmake -S "$root" -B "$build" "${flags[@]}" >&2
    cmake --build "$build" --parallel "$(nproc)" --target "$@" >&2
}
