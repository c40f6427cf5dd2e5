#!/usr/bin/env bash
# Draws the README's pictures into gallery.out/, with a program that is already built.
# On a CPU the first two take some minutes each.
set -euo pipefail
# shellcheck source=job_scripts/common.sh
source "$(dirname "$0")/common.sh"

mkdir -p gallery.out
cd gallery.out
run() { "$build/simgpu-mpi" --overwrite "$@"; }

run "$root/inputs/colliding_galaxies.h5" -o galaxies count=300000 method=tree softening=0.03 dt=0.05 steps=264 \
    snapshot_every=0 series_every=0 frame_every=264 frame_width=1200 frame_height=540 frame_focal=2300 \
    frame_yaw=10 frame_pitch=-25 frame_smoothing=40 frame_levels=6e-9,1.5e-4
cp galaxies/frame_0001.png galaxies.png

run "$root/inputs/cosmic_web.h5" -o web count=262144 box=32 linking_length=0 spectrum_mesh=0 \
    frame_every=128 frame_width=320 frame_height=320 frame_distance=32000 frame_focal=322000
cp web/frame_0001.png web.png

run "$root/inputs/boids.h5" -o flocks count=9000 box=64 steps=80 \
    frame_every=80 frame_colour=vx frame_size=0.4 frame_width=320 frame_height=320
cp flocks/frame_0001.png flocks.png

run "$root/inputs/terrain.h5" -o terrain grid=320 bounds=500500,503500,5200000,5203000
cp terrain/estimate.png terrain.png

# Three paths are the three coordinates of one.
run workload=paths -o coordinates process=fbm hurst=0.55 steps=500000 count=3 keep=3 seed=2
run workload=project -o path points=coordinates/result.h5:/paths width=320 height=320
cp path/image.png path.png
