#!/usr/bin/env bash
# Packs an existing build as a .tar.gz, unpacks it, and uses it: archive.sh BUILD
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

need pkg-config
cpack --config "$1/CPackConfig.cmake" -G TGZ -B "$scratch/packed"
mkdir prefix
tar -xf packed/*.tar.gz -C prefix --strip-components 1
rm -r packed
"$here/use_prefix.sh" "$scratch/prefix"
