"""The package as a part of someone's process: ranks, signals, threads, forks and other libraries."""

import ctypes
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import simgpu
from harness import ROOT
from simgpu import native


@pytest.mark.parametrize(
    ("balance", "exchange", "standin"),
    [
        ("even", "mpi", True),
        ("auto", "auto", False),
        pytest.param("even", "nccl", False, marks=pytest.mark.gpu),
    ],
)
def test_ranks_have_the_bits_of_one(python, build, balance, exchange, standin):
    backend = {"SIMGPU_BACKEND": "cuda"} if exchange == "nccl" else {}
    if standin:
        backend = {"SIMGPU_BACKEND": "cuda", "SIMGPU_MODULE_PATH": str(build / "tests" / "standin")}
    outcome = python(Path(__file__).with_name("on_ranks.py"), balance, exchange, ranks=3, **backend)
    assert outcome.out.count("done") == 3


ENDLESS = {
    "steps": "sim.advance(10**12)",
    "fit": 'simgpu.RBFInterpolator(x[:60000], x[:60000, 0] ** 9, solver="iterative", tolerance=1e-14)',
    "queries": "fit(np.tile(x, (20, 1)))",
}


@pytest.mark.parametrize("work", ENDLESS)
def test_ctrl_c_raises_and_leaves_all_usable(python, work):
    """Another thread sends it, which it can only if the GIL is free, once the bar has appeared."""
    script = f"""
import io, os, signal, sys, threading, time, numpy as np, simgpu
signal.signal(signal.SIGINT, signal.default_int_handler)
job = dict(generate="plummer", count=64, softening=0.1, dt=1e-4, series_every=0)
sim, x = simgpu.Simulation("nbody", **job), np.random.default_rng(0).uniform(size=(10**6, 2))
fit = simgpu.RBFInterpolator(x[:2000], x[:2000, 0])
sys.stderr = shown = io.StringIO()
def press():
    while not shown.getvalue(): time.sleep(0.01)
    os.kill(os.getpid(), signal.SIGINT)
threading.Thread(target=press, daemon=True).start()
try:
    {ENDLESS[work]}
except KeyboardInterrupt:
    sys.stderr = sys.__stderr__
    simgpu.configure(progress=False)
    sim.advance(5)
    assert np.array_equal(sim["position"], simgpu.run("nbody", steps=sim.step, **job)["position"])
    print(shown.getvalue())
"""
    outcome = python(script)
    assert re.search(r"(nbody|rbf): ", outcome.out) and "Exception" not in outcome.out and not outcome.err


def test_threads_take_turns(device):
    def work(seed):
        job = {"generate": "plummer", "count": 50, "softening": 0.1, "dt": 0.01, "seed": seed % 2}
        sim = simgpu.Simulation("nbody", **job)
        sim.cycle = sim  # so that a collection in any thread destroys it
        sim.advance(20)
        return simgpu.fft.rfftn(sim["position"])

    with ThreadPoolExecutor(4) as pool:
        results = np.array(list(pool.map(work, range(40))))
    assert (results[::2] == work(0)).all() and (results[1::2] == work(1)).all()


def test_it_starts_no_mpi_and_refuses_a_fork(python):
    script = """
import ctypes, multiprocessing, simgpu
kept = simgpu.Simulation("agents", model="predator_prey", count=100, box=9)
kept.advance(2), kept["id"], kept.save("kept.h5"), simgpu.run("fft", field=[1, 2])
started = ctypes.c_int()
simgpu.native.library().MPI_Initialized(ctypes.byref(started))
assert not started
with multiprocessing.get_context("fork").Pool(1) as pool:
    try: pool.apply(simgpu.fft.fft, ([1, 2],))
    except RuntimeError as error: print(error)
"""
    assert "spawn" in python(script).out


@pytest.mark.parametrize("first", [True, False])
def test_it_lives_with_other_libraries(python, first):
    others = """
import importlib.util, h5py, scipy.linalg
if importlib.util.find_spec("torch"):
    import torch
    assert torch.linalg.inv(torch.eye(300)).trace() == 300
assert scipy.linalg.det(scipy.linalg.cholesky([[4, 0], [0, 1]])) == 2
h5py.File("theirs.h5", "w").close()
"""
    ours = """
import numpy, simgpu
simgpu.Simulation("nbody", position=numpy.eye(3), mass=1).save("ours.h5", overwrite=True)
assert simgpu.run("rbf", generate="franke", count=300)["run/residual"] < 1e-6
assert numpy.allclose(simgpu.fft.rfft(numpy.ones(4096))[0], 4096)
"""
    both = ours + others if first else others + ours
    assert not python(2 * both + 'assert h5py.File("ours.h5")["mass"][0] == 1').err


def test_a_missing_library_is_named_with_its_packages(python, tmp_path):
    (tmp_path / "empty.c").write_text("int nothing;")
    for name, flags in (
        ("libhdf5_gone.so", []),
        ("libsimgpu.so", ["-Wl,--no-as-needed", "-L.", "-lhdf5_gone"]),
    ):
        subprocess.run(["cc", "-shared", "empty.c", "-o", name, *flags], check=True)
    outcome = python("import simgpu.installed as own; own.main()", code=1, SIMGPU_LIBRARY="libsimgpu.so")
    assert (
        "libhdf5_gone.so" in outcome.err
        and "apt-get install" in outcome.err
        and "Traceback" not in outcome.err
    )


def test_the_structures_are_the_headers(tmp_path):
    checks = []
    for name, kind in vars(native).items():
        if isinstance(kind, type) and issubclass(kind, ctypes.Structure) and kind is not ctypes.Structure:
            struct = "simgpu" + re.sub("[A-Z]", lambda letter: "_" + letter[0].lower(), name)
            checks.append(f"sizeof({struct}) == {ctypes.sizeof(kind)}")
            checks += [
                f"offsetof({struct}, {member}) == {getattr(kind, member).offset}"
                for member, _ in kind._fields_
            ]
    assert len(checks) > 40
    source = "#include <simgpu/simgpu.h>\n" + "".join(
        f'_Static_assert({check}, "{check}");\n' for check in checks
    )
    subprocess.run(
        ["cc", "-fsyntax-only", "-DSIMGPU_NO_MPI", "-I", ROOT / "include", "-xc", "-"],
        input=source,
        text=True,
        check=True,
    )
