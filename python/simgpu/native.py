"""The types and calls of include/simgpu/simgpu.h that the package uses, under the header's names."""

import functools
from ctypes import (
    CDLL,
    CFUNCTYPE,
    POINTER,
    Structure,
    c_char,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_ssize_t,
    c_void_p,
)
from typing import Any

from .installed import load

OK, FAILED, BAD_INPUT, STOPPED = 0, 1, 2, 75
BACKENDS = ("auto", "cpu", "cuda")
TYPES = ("float64", "float32", "int64")
NO_CARD = -1
AXIS_LIMIT = 8
Shape = c_int64 * AXIS_LIMIT

Progress = CFUNCTYPE(None, c_ssize_t, c_int64, c_int64)
Cancel = CFUNCTYPE(c_int, c_ssize_t)
Warn = CFUNCTYPE(None, c_ssize_t, c_char_p)


def texts(*names: str) -> list[tuple[str, Any]]:
    return [(name, c_char_p) for name in names]


class Callbacks(Structure):
    _fields_ = (("progress", Progress), ("cancel", Cancel), ("warning", Warn), ("data", c_void_p))


class Array(Structure):
    _fields_ = (("data", c_void_p), ("count", c_int64), ("type", c_int))


class Input(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("values", Array),
        ("axes", c_int),
        ("shape", Shape),
        ("is_complex", c_int),
        ("is_part", c_int),
    )


class Job(Structure):
    _fields_ = (
        ("settings", c_char_p),
        ("inputs", POINTER(Input)),
        ("file", c_char_p),
        ("words", POINTER(c_char_p)),
        ("results_on_card", c_int),
    )


class Layout(Structure):
    _fields_ = (
        ("type", c_int),
        ("axes", c_int),
        ("shape", Shape),
        ("is_complex", c_int),
        ("is_text", c_int),
        ("count", c_int64),
        ("own_first", c_int64),
        ("own_rows", c_int64),
    )


class WorkloadInfo(Structure):
    _fields_ = (*texts("name", "help"), ("takes_steps", c_int), ("takes_parts", c_int))


TAKES = "takes", c_char * 256


class ParameterInfo(Structure):
    _fields_ = (*texts("name", "help", "kind", "fallback", "range", "choices", "needs"), TAKES)


class FieldInfo(Structure):
    _fields_ = (
        *texts("name", "help", "role", "unit", "range", "rows_of"),
        ("type", c_int),
        ("width", c_int),
        TAKES,
    )


# The result's type, and then the arguments'. Handles and places for results are all pointers.
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "message": (c_char_p,),
    "version": (c_char_p,),
    "open_alone": (c_int, c_int, c_int, c_void_p),
    "open_fortran": (c_int, c_int, c_int, c_int, c_void_p),
    "card": (c_int, c_void_p),
    "set_callbacks": (c_int, c_void_p, c_void_p),
    "create": (c_int, c_void_p, c_void_p, c_void_p),
    "destroy": (None, c_void_p),
    "advance": (c_int, c_void_p, c_int64),
    "advance_to_step": (c_int, c_void_p, c_int64),
    "advance_to_time": (c_int, c_void_p, c_double),
    "finish": (c_int, c_void_p),
    "step": (c_int64, c_void_p),
    "time": (c_double, c_void_p),
    "describe": (c_int, c_void_p, c_char_p, c_void_p),
    "read": (c_int, c_void_p, c_char_p, c_int64, Array),
    "write": (c_int, c_void_p, c_char_p, c_int64, Array),
    "read_text": (c_int, c_void_p, c_char_p, c_void_p),
    "list_names": (c_int, c_void_p, c_void_p),
    "save": (c_int, c_void_p, c_char_p, c_int),
    "workload_at": (c_void_p, c_int),
    "workload_of": (c_void_p, c_void_p),
    "workload_about": (WorkloadInfo, c_void_p),
    "parameter_at": (ParameterInfo, c_void_p, c_int),
    "field_at": (FieldInfo, c_void_p, c_int),
    "gravity": (c_int, c_void_p, c_double, c_double, c_int, Array, Array, Array, Array),
    "project": (c_int, c_void_p, c_char_p, Array, Array, Array, Array),
    "fft": (c_int, c_void_p, c_int, c_int, c_void_p, c_int64, Array, Array),
    "rbf_fit": (c_int, c_void_p, c_char_p, c_int, c_int, Array, Array, Array, c_void_p),
    "rbf_evaluate": (c_int, c_void_p, Array, Array, Array),
    "rbf_read": (c_int, c_void_p, c_char_p, Array, c_void_p),
    "rbf_destroy": (None, c_void_p),
    "paths": (c_int, c_void_p, c_char_p, Array, c_int64, c_int64, Array),
}


@functools.cache
def library() -> CDLL:
    loaded = load()
    for name, (result, *arguments) in SIGNATURES.items():
        function = getattr(loaded, f"simgpu_{name}")
        function.restype, function.argtypes = result, arguments
    return loaded
