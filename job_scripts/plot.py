#!/usr/bin/env python3
"""Draws a run's results, or the series of one that is still going. Needs matplotlib and h5py."""

import argparse
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "python"))
from simgpu import plots


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="an output folder, or its result.h5 or CSV table")
    parser.add_argument("--kind", choices=plots.names_of(plots.KINDS), help="default: the first it has")
    parser.add_argument("-o", "--output", type=Path, help="the picture (default: KIND.png beside the input)")
    options = parser.parse_args()
    path = options.run
    try:
        path = plots.file_in(path)
        kind, arrays = plots.read(path, plots.kinds_named(options.kind))
        output = options.output or path.with_name(f"{kind.name}.png")
        kind.draw(arrays).savefig(output)
    except (OSError, ValueError, KeyError) as error:
        parser.exit(2, f"cannot plot {path}: {error}\n")
    print(output)


if __name__ == "__main__":
    main()
