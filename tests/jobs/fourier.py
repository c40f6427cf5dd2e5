"""NumPy's answers to `fft` jobs, and seeded random jobs to ask about."""

import math

import numpy as np
from harness import write
from scipy.signal import get_window

TRANSFORMS = ["forward", "inverse", "real_forward", "real_inverse"]
OPERATIONS = [*TRANSFORMS, "spectrum", "poisson"]
NORMS = ["backward", "ortho", "forward"]
TOLERANCE = {"f64": 1e-13, "f32": 1e-6}
REAL = {"f64": np.float64, "f32": np.float32}
COMPLEX = {"f64": np.complex128, "f32": np.complex64}


def noise(shape, dtype="f8", seed=0):
    random = np.random.default_rng(seed)
    if np.dtype(dtype).kind in "iu":
        return random.integers(0 if np.dtype(dtype).kind == "u" else -100, 100, shape).astype(dtype)
    values = random.normal(size=shape) + 0.5
    return (values + 1j * random.normal(size=shape) if np.dtype(dtype).kind == "c" else values).astype(dtype)


def widened(values):
    return np.asarray(values, complex if np.iscomplexobj(values) else float)


def error(got, expected):
    """In relative norm."""
    assert got.shape == np.shape(expected)
    return np.linalg.norm(widened(got) - expected) / (np.linalg.norm(expected) or 1)


def transform(field, operation, axes, norm="backward", length=None):
    if operation == "real_inverse":
        sizes = [field.shape[axis] for axis in axes]
        return np.fft.irfftn(widened(field), [*sizes[:-1], length or 2 * (sizes[-1] - 1)], axes, norm)
    function = {"forward": np.fft.fftn, "inverse": np.fft.ifftn, "real_forward": np.fft.rfftn}[operation]
    return function(widened(field), axes=axes, norm=norm)


def wave_vectors(sizes, box):
    along = [2 * np.pi * np.fft.fftfreq(size, side / size) for size, side in zip(sizes, box, strict=True)]
    return np.meshgrid(*along, indexing="ij")


def wave_numbers(sizes, box):
    """|k| of each mode."""
    return np.sqrt(sum(k**2 for k in wave_vectors(sizes, box)))


def shell_of(k, box):
    """A mode on the border of two shells belongs to the outer one, however its |k| was rounded."""
    return np.floor(k * max(box) / (2 * np.pi) + 0.5 + 1e-10).astype(int)


def fluctuation(field, axes, window="none"):
    """The modes of the field less its mean, with the transformed axes moved to the end."""
    last = tuple(range(-len(axes), 0))
    field = np.moveaxis(widened(field), axes, last)
    taper = 1
    for axis in last if window == "hann" else ():
        taper = np.multiply.outer(taper, get_window("hann", field.shape[axis]))
    modes = np.fft.fftn((field - field.mean(last, keepdims=True)) * taper, axes=last)
    modes[(..., *[0] * len(axes))] *= window == "hann"
    return modes / np.sqrt(np.mean(np.square(taper))), last


def by_shell(terms, box):
    """Sums over the shells of the last axes, divided by their number of points squared."""
    sizes = terms.shape[-len(box) :]
    shell = shell_of(wave_numbers(sizes, box), box).ravel()
    sums = np.zeros((shell.max() + 1, terms.size // shell.size), terms.dtype)
    np.add.at(sums, shell, terms.reshape(-1, shell.size).T)
    return sums.T.reshape(*terms.shape[: -len(box)], -1) / shell.size**2


def spectrum(field, axes, box, window="none"):
    modes = np.bincount(shell_of(wave_numbers([field.shape[axis] for axis in axes], box), box).ravel())
    power = (
        math.prod(box) * by_shell(abs(fluctuation(field, axes, window)[0]) ** 2, box) / np.maximum(modes, 1)
    )
    return 2 * np.pi / max(box) * np.arange(len(modes)), modes, power


def energies(components, box, window="none"):
    """The solenoidal and compressive parts of [components, batch..., grid...]."""
    modes, last = fluctuation(components, range(-len(box), 0), window)
    k = wave_vectors(modes.shape[-len(box) :], box)
    along = abs(sum(u * part for u, part in zip(modes, k, strict=False))) ** 2 / np.maximum(
        sum(np.square(k)), 1e-300
    )
    solenoidal = by_shell((abs(modes) ** 2).sum(0) - along, box) / 2
    solenoidal[..., 0] += (widened(components).mean(last) ** 2).sum(0) / 2
    return solenoidal, by_shell(along, box) / 2


def potential(field, axes, box):
    amplitudes, last = fluctuation(field, axes)
    k = wave_numbers([field.shape[axis] for axis in axes], box)
    values = np.moveaxis(np.fft.ifftn(-amplitudes / np.where(k > 0, k, np.inf) ** 2, axes=last), last, axes)
    return values if np.iscomplexobj(field) else values.real


def assert_right(result, field, operation="forward", axes=None, box=None, precision=None, **options):
    """Takes the job as it was given, with the same defaults."""
    axes = [axis % field.ndim for axis in (range(field.ndim) if axes is None else axes)]
    box = np.broadcast_to([field.shape[axis] for axis in axes] if box is None else box, len(axes)) * 1.0
    precision = precision or ("f32" if field.dtype.str[1:] in ("f4", "c8") else "f64")
    assert result["@precision"] == precision
    if operation == "spectrum":
        k, modes, expected = spectrum(field, axes, box, **options)
        assert (result["k"].dtype, result["modes"].dtype) == (np.float64, np.int64)
        np.testing.assert_array_equal(result["modes"], modes)
        np.testing.assert_allclose(result["k"], k, rtol=1e-14)
        got, dtype = result["power"], np.float64
        assert options or not got[..., 0].any()
        assert not got[..., modes == 0].any()
    else:
        poisson = operation == "poisson"
        expected = potential(field, axes, box) if poisson else transform(field, operation, axes, **options)
        got = result["potential" if poisson else "transform"]
        dtype = (COMPLEX if np.iscomplexobj(expected) else REAL)[precision]
    assert got.dtype == dtype
    assert error(got, expected) < TOLERANCE[precision]


def solve(run, *options, ranks=1, each=None, **job):
    """Runs a job from a file, and checks all of its answer."""
    print({**job, "field": (job["field"].shape, job["field"].dtype)})
    outcome = run(write(run.place / "in.h5", workload="fft", **job), *options, ranks=ranks, each=each)
    assert_right(outcome.result, **job)
    assert not outcome.lines("warning")
    return outcome


def random_job(random, operation, before, sizes, after, precision):
    """A job on a field [*before, *sizes, *after]. For real_inverse, `sizes` are about the result's."""
    job, sizes = {"operation": operation}, list(sizes)
    if operation == "real_inverse":
        length, stored = sizes[-1], sizes[-1] // 2 + 1
        sizes[-1] = int(random.choice([stored, stored, stored + 3, max(stored // 2, 1)]))
        if length != 2 * (sizes[-1] - 1):
            job["length"] = length
    if operation in TRANSFORMS:
        job["norm"] = str(random.choice(NORMS))
    elif random.random() < 0.75:
        job["box"] = random.uniform(0.5, 3, random.choice([1, len(sizes)]))
    real, whole = {"f64": ("f8", "c16"), "f32": ("f4", "c8")}[precision]
    dtypes = [real, real, random.choice(["i2", "u1", "i8", "f4", "f8"])]
    dtypes += [whole] * {"real_forward": 0, "real_inverse": 12, "spectrum": 2, "poisson": 2}.get(operation, 4)
    job["field"] = noise([*before, *sizes, *after], random.choice(dtypes), random.integers(1000))
    if job["field"].dtype not in (real, whole):
        job["precision"] = precision
    if before or after:
        job["axes"] = np.arange(len(sizes)) + len(before) - random.choice([0, job["field"].ndim])
    return job
