"""Jobs for agents, and independent answers for them."""

import textwrap

import numpy as np
from harness import write


def job(folder, source, **contents):
    """The arguments that run the model `source` on an input with these contents."""
    (folder / "model.c").write_text(textwrap.dedent(source).lstrip("\n"))
    return write(folder / "in.h5", workload="agents", **contents), "model=model.c"


def all_pairs(position, radius, box=None):
    """near[i, j] and offset[i, j], from i to j. `box` is None in open space."""
    position = np.asarray(position, float)
    offset = position[None] - position[:, None]
    if box is not None:
        offset -= np.round(offset / box) * box
    near = (offset**2).sum(axis=2) < radius**2
    np.fill_diagonal(near, False)
    return near, offset
