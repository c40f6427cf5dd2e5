"""The caller's arrays as the library's: dense, of a type that it takes, and where they are.

An array's own library converts it and makes the results, so each array owns its memory. Addresses come
through DLPack, which also makes CUDA's default stream, on which we work, wait for the array's.
"""

import contextlib
import ctypes
import math
import sys
from collections.abc import Iterator, Sequence
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint64, c_void_p, py_object
from typing import Any

import numpy as np

from . import native
from .native import NO_CARD

Array = Any
"""Of NumPy, CuPy, PyTorch, JAX or another library with DLPack. An input may also be a nested list."""

DLPACK_HOST, DLPACK_CUDA = (1, 3), (2, 13)
DEFAULT_STREAM = 1
REAL_OF = {"complex128": "float64", "complex64": "float32"}
COMPLEX_OF = {real: whole for whole, real in REAL_OF.items()}
CODES = {name: native.TYPES.index(REAL_OF.get(name, name)) for name in (*native.TYPES, *REAL_OF)}
NAMES: dict[Any, str] = {}
NONE = native.Array()


class DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device", c_int32 * 2),
        ("ndim", c_int32),
        ("dtype", c_int32),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


open_capsule = ctypes.PYFUNCTYPE(POINTER(DLTensor), py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Dense:
    """An array with no gaps, and the library's view of it, which holds while this does."""

    __slots__ = ("array", "capsule", "view")

    def __init__(self, array: Array, address: int, dtype: str, capsule: object = None) -> None:
        self.array, self.capsule = array, capsule
        self.view = native.Array(
            address, math.prod(array.shape) * (2 if dtype in REAL_OF else 1), CODES[dtype]
        )

    def rows(self, first: int, count: int) -> native.Array:
        width = self.view.count // max(self.array.shape[0], 1)
        size = 4 if self.view.type == CODES["float32"] else 8
        return native.Array((self.view.data or 0) + first * width * size, count * width, self.view.type)


def address_of(array: Array) -> int:
    """The first way is three times quicker."""
    if array.size and array.flags.writeable:
        return ctypes.addressof(ctypes.c_char.from_buffer(array))
    return int(array.ctypes.data)


class Kind:
    """NumPy's arrays. Subclasses are those of other libraries, on one device."""

    xp: Any = np
    card = NO_CARD
    axes_keyword = "axis"

    def dense(self, array: Array, dtype: str, copy: bool = False) -> Dense:
        array = array.astype(dtype, "C", copy=copy or not array.flags.aligned)
        return Dense(array, address_of(array), dtype)

    def empty(self, shape: Sequence[int], dtype: str) -> Dense:
        array = np.empty(shape, dtype)
        return Dense(array, address_of(array), dtype)

    def zeros(self, shape: Sequence[int], like: Array) -> Array:
        return np.zeros(shape, like.dtype)

    def finish(self, array: Array) -> Array:
        """Makes one that the library has filled fit to hand out."""
        return array

    def to_host(self, array: Array) -> Any:
        return array

    def joined(self, arrays: Sequence[Array], axis: int) -> Array:
        return np.concatenate(arrays, axis)


class Foreign(Kind):
    """Any library with the array API."""

    needs_cast = True  # before an assignment

    def __init__(self, xp: Any, sample: Array) -> None:
        self.xp, self.device = xp, sample.device
        place, number = sample.__dlpack_device__()
        if place not in (*DLPACK_HOST, *DLPACK_CUDA):
            raise ValueError(f"an array is on {self.device}; it must be on the host or on a CUDA device")
        self.card = number if place in DLPACK_CUDA else NO_CARD

    def allocate(self, shape: Sequence[int], dtype: str) -> Array:
        return self.xp.empty(tuple(shape), dtype=getattr(self.xp, dtype), device=self.device)

    def converted(self, array: Array, dtype: str) -> Array:
        copy = self.allocate(array.shape, dtype)
        copy[...] = self.xp.astype(array, copy.dtype) if self.needs_cast else array
        return copy

    def export(self, array: Array, dtype: str) -> Dense | None:
        """None if it has gaps, or is out of order."""
        if not math.prod(array.shape):
            return Dense(array, 0, dtype)
        capsule = array.__dlpack__(stream=None if self.card == NO_CARD else DEFAULT_STREAM)
        tensor, step = open_capsule(capsule, b"dltensor")[0], 1
        for axis in reversed(range(tensor.ndim if tensor.strides else 0)):
            if tensor.shape[axis] > 1 and tensor.strides[axis] != step:
                return None
            step *= tensor.shape[axis]
        return Dense(array, tensor.data + tensor.byte_offset, dtype, capsule)

    def fresh(self, array: Array, dtype: str) -> Dense:
        dense = self.export(array, dtype)
        if dense is None:
            raise ValueError(f"{self.xp.__name__} does not lay its arrays out in rows")
        return dense

    def dense(self, array: Array, dtype: str, copy: bool = False) -> Dense:
        as_it_is = not copy and dtype_of(array) == dtype and self.export(array, dtype)
        return as_it_is or self.fresh(self.converted(array, dtype), dtype)

    def empty(self, shape: Sequence[int], dtype: str) -> Dense:
        return self.fresh(self.allocate(shape, dtype), dtype)

    def zeros(self, shape: Sequence[int], like: Array) -> Array:
        return self.xp.zeros(tuple(shape), dtype=like.dtype, device=self.device)

    def to_host(self, array: Array) -> Any:
        return np.from_dlpack(array)

    def joined(self, arrays: Sequence[Array], axis: int) -> Array:
        return self.xp.concat(arrays, axis=axis)


class Torch(Foreign):
    axes_keyword = "dims"
    needs_cast = False

    def to_host(self, array: Array) -> Any:
        return array.to("cpu", getattr(self.xp, storage_type(array))).numpy()


class CuPy(Foreign):
    needs_cast = False

    def allocate(self, shape: Sequence[int], dtype: str) -> Array:
        with self.device:
            return self.xp.empty(shape, dtype)

    def zeros(self, shape: Sequence[int], like: Array) -> Array:
        with self.device:
            return self.xp.zeros(shape, like.dtype)

    def to_host(self, array: Array) -> Any:
        return array.get()

    def joined(self, arrays: Sequence[Array], axis: int) -> Array:
        return self.xp.concatenate(arrays, axis)


class Jax(Foreign):
    """Its arrays cannot change, so the library fills only those that no one has seen yet. They have 64 bits
    until they are handed out, even where JAX is set to 32."""

    @contextlib.contextmanager
    def wide(self) -> Iterator[None]:
        with sys.modules["jax"].enable_x64(True):
            yield

    def allocate(self, shape: Sequence[int], dtype: str) -> Array:
        with self.wide():
            return super().allocate(shape, dtype)

    def converted(self, array: Array, dtype: str) -> Array:
        with self.wide():
            return self.xp.array(array, dtype, copy=True)

    def export(self, array: Array, dtype: str) -> Dense | None:
        return super().export(array.block_until_ready(), dtype)

    def finish(self, array: Array) -> Array:
        usual = sys.modules["jax"].dtypes.canonicalize_dtype(array.dtype)
        if usual == array.dtype:
            return array
        with self.wide():
            narrow = array.astype(usual)
            if dtype_of(array) == "int64" and not (narrow == array).all():
                raise ValueError("a result has integers beyond 32 bits; set JAX's jax_enable_x64")
            return narrow

    def to_host(self, array: Array) -> Any:
        return np.asarray(array)


NUMPY = Kind()


def dtype_of(array: Array) -> str:
    key = type(array.dtype), array.dtype
    if key not in NAMES:
        NAMES[key] = getattr(array.dtype, "name", None) or str(array.dtype).rpartition(".")[2]
    return NAMES[key]


def storage_type(array: Array) -> str:
    """The nearest type that the library takes."""
    name = dtype_of(array)
    if name in CODES:
        return name
    if name.startswith(("int", "uint", "bool")):
        return "int64"
    wide = name in ("float128", "complex256")
    return ("complex128" if wide else "complex64") if "complex" in name else "float64" if wide else "float32"


def as_numpy(value: object, name: str) -> Any:
    """A masked value is a gap."""
    if isinstance(value, np.ma.MaskedArray) and value.mask.any():
        value = np.where(value.mask, np.nan, value.data)
    try:
        array = np.from_dlpack(value) if is_only_dlpack(value) else np.asarray(value)  # type: ignore[arg-type]
        array = array.astype(np.float64) if array.dtype == object and value is not None else array
    except (TypeError, ValueError, BufferError) as error:
        raise ValueError(f"{name} is not an array of numbers: {error}") from None
    if array.dtype.kind not in "biufc":
        raise ValueError(f"{name} is not an array of numbers, but of {array.dtype}")
    return array


def is_only_dlpack(value: object) -> bool:
    return hasattr(value, "__dlpack__") and not hasattr(value, "__array__")


def take(value: Any, name: str) -> tuple[Kind, Array]:
    """An argument as an array, and its kind."""
    if type(value) is np.ndarray and value.dtype.kind in "biufc":
        return NUMPY, value
    if "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor):
        if value.requires_grad:
            raise ValueError(f"{name} requires a gradient, which simgpu does not give; pass {name}.detach()")
        if value.layout != sys.modules["torch"].strided:
            raise ValueError(f"{name} is sparse; pass {name}.to_dense()")
        return Torch(sys.modules["torch"], value), value.resolve_conj().resolve_neg()
    if "cupy" in sys.modules and isinstance(value, sys.modules["cupy"].ndarray):
        return CuPy(sys.modules["cupy"], value), value
    if "jax" in sys.modules and isinstance(value, sys.modules["jax"].Array):
        if isinstance(value, sys.modules["jax"].core.Tracer):
            raise ValueError(f"{name} is being traced by JAX; call simgpu through jax.pure_callback")
        return Jax(sys.modules["jax"].numpy, value), value
    if hasattr(value, "__array_namespace__") and not isinstance(value, np.ndarray | np.generic):
        return Foreign(value.__array_namespace__(), value), value
    return NUMPY, as_numpy(value, name)


def leading(kinds: Sequence[Kind]) -> Kind:
    """That of the results: the first on a card, or else the first that is not NumPy's."""
    return max(kinds, key=lambda kind: (kind.card != NO_CARD, kind is not NUMPY), default=NUMPY)


def take_reals(value: object, name: str, dtype: str | None = "float64") -> tuple[Kind, Dense]:
    """With no `dtype`, f32 stays as it is."""
    kind, array = take(value, name)
    own = storage_type(array)
    if own in REAL_OF:
        raise ValueError(f"{name} is complex; it must be real")
    return kind, kind.dense(array, dtype or ("float32" if own == "float32" else "float64"))


def require_shape(name: str, array: Array, *shape: int | str) -> None:
    """A text stands for any length."""
    if len(array.shape) != len(shape) or any(
        length != wanted and not isinstance(wanted, str)
        for length, wanted in zip(array.shape, shape, strict=True)
    ):
        raise ValueError(f"{name} has shape {list(array.shape)}; it must be [{', '.join(map(str, shape))}]")
