"""With only the import changed, SciPy's answers, shapes, types and errors."""

import pickle
import warnings

import numpy as np
import pytest
import scipy.fft
import scipy.interpolate
import scipy.signal
import simgpu
from numpy.testing import assert_allclose

TRANSFORMS = [f"{start}fft{end}" for start in ("", "i", "r", "ir") for end in ("", "2", "n")]
KERNELS = [
    "linear",
    "thin_plate_spline",
    "cubic",
    "quintic",
    "multiquadric",
    "inverse_multiquadric",
    "inverse_quadratic",
    "gaussian",
]


def outcome(function, *arguments, **keywords):
    try:
        return function(*arguments, **keywords)
    except Exception as error:
        return error


def assert_alike(ours, theirs, tolerance, case):
    if isinstance(theirs, Exception):
        builtin = next(kind for kind in type(theirs).__mro__ if kind.__module__ == "builtins")
        assert isinstance(ours, type(theirs) if isinstance(theirs, np.linalg.LinAlgError) else builtin), (
            case,
            ours,
            theirs,
        )
        return
    assert not isinstance(ours, Exception), (case, ours)
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype), case
    assert_allclose(
        ours, theirs, atol=tolerance * np.nanmax(abs(theirs.astype(complex)), initial=1), err_msg=str(case)
    )


def random_call(rng, name):
    def pick(*choices):
        return choices[rng.integers(len(choices))]

    shape = rng.choice([1, 2, 3, 4, 5, 7], pick(1, 2, 2, 3, 3, 4, 5))
    x = 9 * (rng.normal(size=(*shape, 2)) @ [1, 1j])
    dtype = pick("f8", "f8", "f4", "f2", "i4", "?", "c16", "c8", ">f8")
    x = (x if dtype[0] == "c" else x.real).astype(dtype, pick("C", "F"))
    keywords = {"norm": pick(None, None, "backward", "ortho", "forward")}
    if name.endswith("fft"):
        return x, keywords | {
            "n": pick(None, None, 1, 2, 5, 8, -1),
            "axis": int(rng.integers(-x.ndim - 1, x.ndim + 1)),
        }
    count = 2
    if name.endswith("n") or rng.random() < 0.5:
        axes = rng.permutation(x.ndim)[: rng.integers(x.ndim + 1)]
        keywords["axes"] = pick(None, axes.tolist(), tuple(axes - x.ndim), axes.tolist(), [0, 0], [x.ndim], 0)
        count = np.size(axes if keywords["axes"] is None else keywords["axes"])
    lengths = rng.choice([-1, 1, 2, 3, 6, 9], count).tolist()
    return x, keywords | {"s": pick(None, None, lengths, lengths, [*lengths, 2], [0] * count)}


@pytest.mark.parametrize("name", TRANSFORMS)
def test_random_transforms(device, name):
    rng = np.random.default_rng(TRANSFORMS.index(name))
    answers = 0
    for _ in range(300 if device == "cpu" else 40):
        x, keywords = random_call(rng, name)
        ours, theirs = (
            outcome(getattr(module, name), x.copy(), **keywords) for module in (simgpu.fft, scipy.fft)
        )
        assert_alike(ours, theirs, 1e-5 if x.dtype.char in "efF" else 1e-13, (x.shape, x.dtype, keywords))
        answers += not isinstance(theirs, Exception)
    assert answers > 5


@pytest.mark.parametrize("name", TRANSFORMS)
def test_odd_calls_of_transforms(name):
    x = np.ones((4, 4))
    cases = [
        (x, {"norm": "none"}),
        (x, {"workers": 0}),
        (x, {"workers": -1, "overwrite_x": True}),
        (x, {"plan": 1}),
    ]
    cases += [
        (value, {}) for value in ([], [[]], 3.0, [[1, 2], [3, 4]], np.ones((0, 4)), np.ones((2, 1)), [["a"]])
    ]
    for given, keywords in cases:
        ours, theirs = (
            outcome(getattr(module, name), np.copy(given), **keywords) for module in (simgpu.fft, scipy.fft)
        )
        assert_alike(ours, theirs, 1e-13, (given, keywords))


def test_the_backend_takes_its_transforms_and_declines_the_rest(device):
    x = np.random.default_rng(0).normal(size=40)
    others = [
        lambda: scipy.fft.dct(x),
        lambda: scipy.fft.hfft(x),
        lambda: scipy.fft.fft(x.astype(np.longdouble)),
    ]
    with scipy.fft.set_backend(simgpu.fft, only=True):
        assert_allclose(scipy.signal.fftconvolve(x, x), np.convolve(x, x), atol=1e-12)
        for other in others:
            with pytest.raises(NotImplementedError):
                other()
    with scipy.fft.set_backend(simgpu.fft):
        assert [len(other()) for other in others] == [40, 78, 40]


def interpolate(module, y, d, x, **keywords):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = outcome(lambda: module.RBFInterpolator(y, d, **keywords)(x))
    return result, [each.category for each in caught]


@pytest.mark.parametrize("kernel", KERNELS)
def test_random_interpolants(device, kernel):
    rng = np.random.default_rng(KERNELS.index(kernel))
    for turn in range(16):
        dimensions, count = 2 + turn % 2, 300 if turn == 7 else 30
        y, x = rng.uniform(size=(count, dimensions)), rng.uniform(size=(9, dimensions))
        d = rng.normal(size=(count, *[(), (1,), (3,), (2, 2)][rng.integers(4)]))
        d = d + 1j * d[::-1] if turn % 3 == 0 else d
        keywords = {
            "kernel": kernel.upper() if turn == 1 else kernel,
            "epsilon": count ** (1 / dimensions),
            "smoothing": [0, 0.1, rng.uniform(size=count)][rng.integers(3)],
            "neighbors": [None, None, 20, 1000][rng.integers(4)],
            "degree": [None, 2][rng.integers(2)],
        }
        ours, theirs = (interpolate(module, y, d, x, **keywords)[0] for module in (simgpu, scipy.interpolate))
        assert not isinstance(theirs, Exception)
        assert_alike(ours, theirs, 1e-6, (turn, keywords))


Y = np.random.default_rng(0).uniform(size=(12, 2))
LINE = np.c_[np.arange(12.0), np.zeros(12)]


@pytest.mark.parametrize(
    "change",
    [
        *(
            {"y": y}
            for y in (Y[:, 0], Y[None], Y[:5], LINE, Y.tolist(), Y.astype("f4"), (99 * Y).astype(int))
        ),
        *({"d": d} for d in (np.ones(11), np.ones((12, 0)), list(range(12)), Y[:, 0] > 0.5, Y.T.copy().T)),
        *({"x": x} for x in (Y[0], Y[:, :1], Y[:0], Y[None], [[0, 1]], [[np.nan, 0], [0, 0]])),
        *({"smoothing": value} for value in (np.ones(11), np.ones((12, 1)), np.ones(1), 1)),
        *({"degree": degree} for degree in (-2, -1, 0, 1.0, 4)),
        *({"neighbors": neighbors} for neighbors in (2, 6.0, 12)),
        {"kernel": "sinc"},
        {"kernel": "gaussian"},
        {"kernel": "gaussian", "epsilon": -2},
        {"kernel": "linear", "y": Y[:1], "d": [3.0]},
        {"y": Y[:2], "d": [1, 2]},
        {"y": Y[:0], "d": []},
        {"y": LINE, "neighbors": 5},
    ],
)
def test_odd_interpolants(change):
    case = {"y": Y, "d": np.sin(Y[:, 0]), "x": Y[:3] + 0.1} | change
    (ours, our_warnings), (theirs, their_warnings) = (
        interpolate(module, **case) for module in (simgpu, scipy.interpolate)
    )
    assert_alike(ours, theirs, 1e-8, change)
    assert set(their_warnings) <= set(our_warnings)


def test_smoothed_repeats_each_count_as_a_neighbour():
    case = {"y": np.r_[Y, Y], "d": np.sin(np.arange(24)), "x": Y + 0.1, "smoothing": 0.1, "neighbors": 10}
    assert_allclose(*(interpolate(module, **case)[0] for module in (simgpu, scipy.interpolate)), atol=1e-10)


def test_only_a_singular_system_is_an_error_of_linear_algebra():
    for singular in (
        {"y": np.r_[Y[:11], Y[:1]]},
        {"y": LINE},
        {"y": np.r_[LINE[:11], [[99, 9]]], "neighbors": 3},
    ):
        assert type(interpolate(simgpu, d=Y[:, 0], x=Y, **singular)[0]) is np.linalg.LinAlgError
    assert type(interpolate(simgpu, Y, Y, Y, kernel="gaussian")[0]) is ValueError


def test_an_interpolant_keeps_its_own_samples_and_can_be_pickled(device):
    y, d = Y.copy(), Y[:, 0] ** 2
    fit = simgpu.RBFInterpolator(y, d)
    wanted = fit(Y + 0.1)
    y[:] = 0
    assert_allclose(pickle.loads(pickle.dumps(fit))(Y + 0.1), wanted)


def test_many_queries_go_in_pieces_and_have_variances(device):
    x = np.random.default_rng(1).uniform(size=(300000, 2))
    fit = simgpu.RBFInterpolator(Y, Y[:, 0], kernel="exponential", epsilon=2, degree=-1, with_variance=True)
    estimate, variance = fit(x, return_variance=True)
    among, between = (np.exp(-2 * np.linalg.norm(Y[:, None] - other, axis=-1)) for other in (Y, x))
    weights = np.linalg.solve(among, between)
    assert_allclose(estimate, Y[:, 0] @ weights, atol=1e-10)
    assert_allclose(variance, 1 - (weights * between).sum(0), atol=1e-10)
