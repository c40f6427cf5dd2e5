"""The library's contexts, and the one way in which the package calls it."""

import contextlib
import functools
import inspect
import os
import threading
import time
import warnings
import weakref
from collections.abc import Callable, Iterator
from ctypes import byref, c_int, c_void_p, create_string_buffer
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from . import native
from .events import Bar, Events
from .native import NO_CARD, library

CHOICES = {"backend": native.BACKENDS, "balance": ("auto", "even"), "exchange": ("auto", "nccl", "mpi")}


def as_choice(word: str) -> str:
    """As the program reads one."""
    return word.lower().replace("gpu", "cuda")


@dataclass(frozen=True)
class Options:
    backend: str = as_choice(os.environ.get("SIMGPU_BACKEND", "")) or "auto"
    card: int = NO_CARD
    progress: bool = True
    max_memory: str | int | None = None
    balance: str | None = None
    exchange: str | None = None


class Process:
    """The library serves one thread at a time, and none from inside a callback."""

    options = Options()
    lock = threading.RLock()
    busy = False
    forked = False
    events = Events()
    garbage: list[tuple[Any, int | None]] = []
    contexts: dict[tuple[str, int], "Context"] = {}
    used = False


def note_fork() -> None:
    Process.forked = Process.used
    Process.lock = threading.RLock()


os.register_at_fork(after_in_child=note_fork)


def configure(
    *,
    backend: Literal["auto", "cpu", "cuda"] | None = None,
    card: int | None = None,
    progress: bool | None = None,
    max_memory: str | int | None = None,
    balance: Literal["auto", "even"] | None = None,
    exchange: Literal["auto", "nccl", "mpi"] | None = None,
) -> None:
    """Changes where and how later work runs. What is not given stays as it is.

    `backend` and `card` choose the device for host arrays. `progress` shows or hides the bars. The rest are
    the program's --max-memory, --balance and --comm, for simulations.
    """
    given = {name: value for name, value in locals().items() if value is not None}
    for name in CHOICES.keys() & given.keys():
        given[name] = as_choice(str(given[name]))
        check_choice(name, given[name])
    Process.options = replace(Process.options, **given)


def check_choice(name: str, word: str) -> None:
    if word not in CHOICES[name]:
        raise ValueError(f"{name}={word}: it must be one of {'|'.join(CHOICES[name])}")


def warn(text: str) -> None:
    """Blames the nearest caller outside the package."""
    frame, level = inspect.currentframe(), 1
    while frame and Path(__file__).parent in Path(frame.f_code.co_filename).parents:
        frame, level = frame.f_back, level + 1
    warnings.warn(text, stacklevel=level)


def collect() -> None:
    """Destroys what has been dropped. During a call that has to wait, and the call's end sees to it."""
    if Process.forked or not Process.lock.acquire(blocking=False):
        return
    try:
        while Process.garbage and not Process.busy:
            destroy, address = Process.garbage.pop()
            destroy(address)
    finally:
        Process.lock.release()


def discard(destroy: Any, handle: c_void_p) -> None:
    Process.garbage.append((destroy, handle.value))
    handle.value = None
    collect()


def own(owner: object, destroy: Any) -> tuple[c_void_p, Callable[[], object]]:
    """A handle that is destroyed with its owner, and a function that destroys it sooner."""
    handle = c_void_p()
    finalizer: Any = weakref.finalize(owner, discard, destroy, handle)
    finalizer.atexit = False  # MPI may have ended by then
    return handle, finalizer


def call(function: Any, *arguments: object, bar: Bar | None = None) -> None:
    """Calls the library without the GIL, and then warns and raises as it has asked."""
    events = Process.events
    with Process.lock:
        if Process.forked:
            raise RuntimeError(
                "simgpu cannot run in a fork of a process that has used it, as threads and CUDA do not "
                'survive one; use multiprocessing.get_context("spawn")'
            )
        if Process.busy:
            raise RuntimeError("simgpu cannot be called from a handler that has interrupted it")
        try:
            Process.busy = Process.used = True
            events.bar = bar
            status = function(*arguments)
        finally:
            Process.busy = False
            raised, texts = events.raised[:1], events.warnings[::-1]
            del events.raised[:], events.warnings[:]
        if not (status or raised or texts or Process.garbage):
            return
        message = os.fsdecode(library().simgpu_message())
        collect()
    if raised:
        raise raised.pop()
    for text in texts:
        warn(os.fsdecode(text))
    if status == native.STOPPED:
        raise KeyboardInterrupt("another rank was interrupted")
    if status:
        raise (ValueError if status == native.BAD_INPUT else RuntimeError)(message)


class Context:
    """A device, and the ranks that work together. It lasts as long as the process."""

    def __init__(self, backend: str, card: int, comm: Any = None) -> None:
        check_choice("backend", backend)
        self.handle = c_void_p()
        self.speaks = comm is None or comm.rank == 0
        choice = native.BACKENDS.index(backend), card, byref(self.handle)
        if comm is None:
            call(library().simgpu_open_alone, *choice)
        else:
            call(library().simgpu_open_fortran, comm.py2f(), *choice)
        call(library().simgpu_set_callbacks, self.handle, byref(Process.events.callbacks))
        self.card: int = library().simgpu_card(self.handle)

    def bar(self, title: str, unit: str, first: int = 0) -> Bar:
        bar = Bar(title, unit, first)
        if not (Process.options.progress and self.speaks):
            bar.due = float("inf")
        return bar


def alone(backend: str, card: int) -> Context:
    if (backend, card) not in Process.contexts:
        Process.contexts.setdefault((backend, card), Context(backend, card))
    return Process.contexts[backend, card]


@functools.cache
def attribute_key() -> Any:
    """A communicator carries its contexts, since its handle may be given to another once it is freed."""
    from mpi4py import MPI

    text = create_string_buffer(1 << 16)
    library().MPI_Get_library_version(text, byref(c_int()))
    ours, theirs = (
        version.splitlines()[0].strip("\0") for version in (text.value.decode(), MPI.Get_library_version())
    )
    if ours != theirs:
        raise RuntimeError(f"mpi4py uses {theirs}, but simgpu was built with {ours}; build both with one MPI")
    return MPI.Comm.Create_keyval()


def together(comm: Any, card: int) -> Context:
    options = Process.options
    contexts: dict[str, Context] = comm.Get_attr(attribute_key()) or {}
    if options.backend not in contexts:
        contexts[options.backend] = Context(options.backend, options.card if card == NO_CARD else card, comm)
        comm.Set_attr(attribute_key(), contexts)
    context = contexts[options.backend]
    if comm.allreduce(card != NO_CARD and context.card == NO_CARD):
        raise ValueError("an array is in a GPU's memory, but its rank has no GPU; pass host arrays")
    return context


def context_for(card: int = NO_CARD, comm: Any = None) -> Context:
    """For arrays on a card, or on the host."""
    if comm is not None:
        return together(comm, card)
    if card == NO_CARD:
        return alone(Process.options.backend, Process.options.card)
    for context in list(Process.contexts.values()):
        if context.card == card:
            return context
    return alone("cuda", card)


def pieces(context: Context, title: str, unit: str, total: int, least: int) -> Iterator[tuple[int, int]]:
    """The first row and the count of pieces that each take a part of a second, so that Ctrl-C is heard."""
    if total <= least:
        yield 0, total
        return
    done, count = 0, least
    with contextlib.closing(context.bar(title, unit)) as bar:
        while done < total:
            start, count = time.monotonic(), min(count, total - done)
            yield done, count
            done += count
            bar.update(done, total)
            seconds = time.monotonic() - start
            count *= 16 if seconds < 0.02 else 2 if seconds < 0.2 else 1
