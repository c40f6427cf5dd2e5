"""Arrays whose rows are divided among the ranks of an mpi4py communicator."""

import contextlib
import itertools
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from .arrays import Array, Kind, storage_type

SHAPE, ROWS, TYPE = range(3)


def agreed(comm: Any) -> contextlib.AbstractContextManager[None]:
    """If the block raises on one rank, it raises on all, so that none is left waiting."""
    return contextlib.nullcontext() if comm is None else sharing_failures(comm)


@contextlib.contextmanager
def sharing_failures(comm: Any) -> Iterator[None]:
    if not (hasattr(comm, "Is_inter") and comm and not comm.Is_inter()):
        raise ValueError("comm must be an intracommunicator of mpi4py, such as MPI.COMM_WORLD")
    failure = None
    try:
        yield
    except Exception as error:
        failure = error
    report = failure and (isinstance(failure, ValueError | TypeError | OverflowError), str(failure))
    for rank, other in enumerate(comm.allgather(report)):
        if other:
            raise failure or (ValueError if other[0] else RuntimeError)(f"on rank {rank}: {other[1]}")


def require_alike(comm: Any, what: str, value: Hashable) -> None:
    if comm is not None and len(set(comm.allgather(value))) > 1:
        raise ValueError(f"every rank must pass the same {what}")


def join(comm: Any, name: str, array: Array) -> tuple[tuple[int, ...], str, list[int]]:
    """The shape and type of all ranks' rows, and where each one's start. A rank with none has no say."""
    forms = comm.allgather((tuple(array.shape[1:]), len(array), storage_type(array)))
    filled = [form for form in forms if form[ROWS]] or forms[:1]
    if len({form[SHAPE] for form in filled}) > 1:
        raise ValueError(f"the rows of {name} must have the same shape on every rank")
    starts = [0, *itertools.accumulate(form[ROWS] for form in forms)]
    return (starts[-1], *filled[0][SHAPE]), np.result_type(*(form[TYPE] for form in filled)).name, starts


def gather(comm: Any, name: str, kind: Kind, array: Array) -> tuple[Any, range]:
    """All ranks' rows on the host, and which are this one's."""
    mine = kind.to_host(array)
    shape, dtype, starts = join(comm, name, mine)
    whole = np.empty(shape, dtype)
    own = range(*starts[comm.rank : comm.rank + 2])
    if own:
        whole[own.start : own.stop] = mine
    for rank, (start, stop) in enumerate(itertools.pairwise(starts)):
        part = whole[start:stop].reshape(-1).view(np.uint8)
        for done in range(0, len(part), 1 << 30):  # MPI counts in an int
            comm.Bcast(part[done : done + (1 << 30)], rank)
    return whole, own
