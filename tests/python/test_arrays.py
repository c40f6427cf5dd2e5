"""Arrays of each library, type and layout, through each call."""

import gc

import numpy as np
import pytest
import scipy.interpolate
import simgpu
from numpy.testing import assert_allclose, assert_array_equal


def bodies(count=50):
    rng = np.random.default_rng(count)
    return rng.normal(size=(count, 3)), rng.uniform(1, 2, count)


def forces(x, m, softening):
    apart = x[None] - x[:, None]
    inverse = ((apart**2).sum(-1) + softening**2 + np.diag(np.full(len(x), np.inf))) ** -0.5
    return (apart * (m * inverse**3)[..., None]).sum(1), -(m * inverse).sum(1)


@pytest.mark.parametrize(("method", "tolerance"), [({}, 1e-12), ({"method": "tree", "theta": 0.2}, 1e-3)])
def test_gravity(library, method, tolerance):
    x, m = bodies(300)
    given = library.make(x)
    found = simgpu.gravity(given, library.make(m), softening=0.1, G=2, **method)
    for result, wanted in zip(found, forces(x, 2 * m, 0.1), strict=True):
        assert_allclose(library.back(result, given), wanted, atol=tolerance * abs(wanted).max())


@pytest.mark.parametrize("dtype", ["float64", "float32", "int64", "int32", "uint8", "bool"])
@pytest.mark.parametrize("layout", ["rows", "columns", "gaps", "offset"])
def test_any_type_and_strides(library, dtype, layout):
    whole = library.make(np.random.default_rng(0).integers(0, 9, (14, 12)).astype(dtype))
    x = {"rows": whole, "columns": whole.T, "gaps": whole[::2, 1::3], "offset": whole[1:, :]}[layout]
    host = library.to_host(x).copy()
    tolerance = 1e-3 if dtype == "float32" else 1e-11
    for modes in simgpu.fft.fftn(x), simgpu.run("fft", field=x)["transform"]:
        assert_allclose(library.back(modes, x), np.fft.fftn(host), atol=tolerance)
    padded = simgpu.fft.rfftn(x, s=(20, 3), axes=(1, 0), norm="ortho")
    assert_allclose(library.back(padded, x), np.fft.rfftn(host, (20, 3), (1, 0), "ortho"), atol=tolerance)
    assert_array_equal(library.to_host(x), host)


def test_a_real_inverse_leaves_its_input(library):
    modes = np.random.default_rng(0).normal(size=(6, 5, 2)) @ [1, 1j]
    x = library.make(modes.copy())
    assert_allclose(library.back(simgpu.fft.irfftn(x), x), np.fft.irfftn(modes), atol=1e-14)
    assert_array_equal(library.to_host(x), modes)


def test_shifts(library):
    x = library.make(np.arange(20.0).reshape(4, 5))
    for name in "fftshift", "ifftshift":
        assert_array_equal(
            library.back(getattr(simgpu.fft, name)(x), x), getattr(np.fft, name)(library.to_host(x))
        )


def test_a_simulation_keeps_its_inputs_as_they_were():
    field = np.ones(4)
    job = simgpu.Simulation("fft", field=field)
    field[:] = 0
    job.finish()
    assert_array_equal(job["transform"], [4, 0, 0, 0])


def test_interpolation(library):
    (y, d), (x, _) = bodies(), bodies(20)
    given = library.make(x)
    estimate = simgpu.RBFInterpolator(library.make(y), library.make(d))(given)
    assert_allclose(library.back(estimate, given), scipy.interpolate.RBFInterpolator(y, d)(x), atol=1e-9)


def test_projection_and_paths(library):
    from pictures import deposit, project

    x, m = bodies()
    camera = {
        "yaw": 30,
        "pitch": 5,
        "target": (0, 0, 0),
        "distance": 9,
        "focal": 40,
        "width": 30,
        "height": 20,
        "principal_point": [15, 10],
    }
    given = library.make(x)
    screen, image = simgpu.project(given, library.make(m), **camera)
    assert_allclose(library.back(screen, given), project(x, camera), atol=1e-12)
    assert_allclose(library.back(image, given), deposit(project(x, camera), m, camera), atol=1e-12)
    job = {"hurst": 0.2, "steps": 16, "count": 5}
    assert_allclose(
        library.back(simgpu.paths("fbm", like=given, **job), given), simgpu.paths("fbm", **job), atol=1e-12
    )


def test_a_simulation_gives_copies_that_outlive_it(library):
    x, m = bodies()
    given = library.make(x)
    sim = simgpu.Simulation("nbody", position=given, mass=m, softening=0.1, dt=0.01)
    sim["velocity"] = library.make(x.T.astype(np.float32)).T
    position, velocity = sim["position"], sim["velocity"]
    sim.advance(3)
    assert isinstance(sim.series["energy"], np.ndarray)
    del sim
    gc.collect()
    assert_array_equal(library.back(position, given), x)
    assert_array_equal(library.back(velocity, given), x.astype(np.float32))


def test_tracers_among_many_bodies(device):
    x, m = bodies(70000)
    m[np.arange(len(m)) % 701 != 3] = 0
    apart = x[m > 0] - x[::97, None]
    wanted = (apart * (m[m > 0] * ((apart**2).sum(-1) + 0.01) ** -1.5)[..., None]).sum(1)
    assert_allclose(simgpu.gravity(x, m, softening=0.1).acceleration[::97], wanted, atol=1e-10)


def test_empty_arrays(library):
    x = library.make(np.zeros((0, 3)))
    assert library.back(simgpu.gravity(x, 1).acceleration, x).shape == (0, 3)
    assert library.back(simgpu.fft.rfft(x), x).shape == (0, 2)


def test_numpy_oddities():
    x, m = bodies()
    wanted = simgpu.gravity(x, m).acceleration
    unaligned = np.zeros(x.nbytes + 1, np.uint8)[1:].view(float).reshape(x.shape)
    unaligned[:] = x
    for same in (
        x.astype(">f8"),
        x.tolist(),
        unaligned,
        x[::-1].copy()[::-1],
        np.ma.array(x),
        x.astype(object),
    ):
        assert_array_equal(simgpu.gravity(same, m).acceleration, wanted)
    with pytest.raises(ValueError, match="mass has NaN in row 3"):
        simgpu.gravity(x, np.ma.array(m, mask=np.arange(len(m)) == 3))
    with pytest.raises(ValueError, match=r"2\^63"):
        simgpu.Simulation("nbody", position=x[:1], mass=1, id=np.array([2**63], np.uint64))


def test_an_array_that_has_only_dlpack():
    x, m = bodies()

    class Bare:
        __dlpack__, __dlpack_device__ = x.__dlpack__, x.__dlpack_device__

    assert_array_equal(simgpu.run("nbody", position=Bare(), mass=m)["position"], x)


def test_what_torch_keeps_beside_its_values():
    torch = pytest.importorskip("torch")
    z = torch.tensor([1 + 2j, 3 - 1j, 2j], dtype=torch.complex128)
    for x in z.conj(), z.conj().imag, z.real.to(torch.bfloat16):
        assert_allclose(simgpu.fft.fft(x).numpy(), np.fft.fft(np.array(x.tolist())), atol=1e-6)
    with pytest.raises(ValueError, match="detach"):
        simgpu.fft.fft(torch.ones(3, requires_grad=True))


def test_jax_in_32_bits(python):
    pytest.importorskip("jax")
    script = """
import jax.numpy as jnp, numpy as np, simgpu
x = jnp.asarray([[0.0, 0, 0], [2, 0, 0]])
for method in "direct", "tree":
    found = simgpu.gravity(x, jnp.ones(2), method=method).acceleration
    assert found.dtype == jnp.float32 and np.allclose(found[:, 0], [0.25, -0.25])
assert np.allclose(simgpu.fft.fft(jnp.arange(4)), np.fft.fft(np.arange(4)))
assert not jnp.empty(6).any()
"""
    assert not python(script, JAX_ENABLE_X64="0").err


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_work_on_another_stream_comes_first(name):
    xp = pytest.importorskip(name)
    stream = xp.cuda.stream(xp.cuda.Stream()) if name == "torch" else xp.cuda.Stream(non_blocking=True)
    with stream:
        x = xp.zeros(1 << 26, device="cuda") if name == "torch" else xp.zeros(1 << 26, "float32")
        simgpu.fft.rfft(x)
        for _ in range(256):
            x += 1
        assert complex(simgpu.fft.rfft(x)[0]) == 256 << 26


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_bodies_on_the_card_are_checked_and_stepped_as_those_on_the_host(dtype):
    cupy = pytest.importorskip("cupy")
    x, v = np.random.default_rng(0).normal(size=(2, 3000, 3)).astype(dtype)
    m = np.linspace(0, 1 / 1500, 3000).astype(dtype)
    law = {"softening": 0.1, "dt": 0.01, "method": "tree"}
    ends = []
    for xp in np, cupy:
        sim = simgpu.Simulation("nbody", position=xp.asarray(x), mass=xp.asarray(m), **law)
        sim.advance(2)
        sim["velocity"] = xp.asarray(v)
        with pytest.raises(ValueError, match="row 7"):
            sim["mass"] = xp.asarray(np.where(np.arange(3000) == 7, -1, m))
        with pytest.raises(ValueError, match="position"):
            simgpu.Simulation("nbody", position=xp.asarray(x * np.nan), mass=xp.asarray(m), **law)
        sim.advance(2)
        ends.append(cupy.asnumpy(sim["position"]))
    np.testing.assert_array_equal(*ends)
