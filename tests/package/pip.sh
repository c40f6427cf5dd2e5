#!/usr/bin/env bash
# Installs the Python package into clean environments from a clone, a wheel and a git address, and uses each with the clone gone.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

unset SIMGPU_LIBRARY PYTHONPATH
export CUDAARCHS=${CUDAARCHS:-90}
clone_into clone
python3 -m venv folder
folder/bin/pip install -q ./clone
folder/bin/pip wheel -q --no-deps -w wheels ./clone
python3 -m venv wheel
wheel/bin/pip install -q wheels/*.whl scipy torch
python3 -m venv address
address/bin/pip install -q "git+file://$checkout" # pip cannot clone from a shallow clone
rm -rf clone

for way in folder wheel address; do
    mpirun --oversubscribe -np 2 $way/bin/simgpu-mpi workload=agents model=boids count=100 box=9 steps=2 --balance even -o $way.out
    $way/bin/python - $way.out/result.h5 <<'PYTHON'
import sys, h5py, simgpu
flock = simgpu.Simulation.load(sys.argv[1])
assert (flock["position"] == h5py.File(sys.argv[1])["position"]).all()
flock.advance(2)
flock.image().savefig("flock.png")
PYTHON
    if command -v nvcc >/dev/null; then
        compgen -G "$way/lib/*/site-packages/simgpu/prefix/lib/libsimgpu-cuda.so" >/dev/null || fail "$way has no CUDA module"
    fi
done

ours='import simgpu; simgpu.run("rbf", generate="franke", count=300)'
theirs='import h5py, scipy.linalg, torch; h5py.File("theirs.h5", "w").close(); torch.eye(300).inverse(); scipy.linalg.inv([[2]])'
wheel/bin/python -c "$ours; $theirs; $ours"
wheel/bin/python -c "$theirs; $ours; $theirs"
