"""Checks that each function in src's headers is marked, and that no LOCAL one reaches a collective one."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

MPI = r"MPI_(All\w+|Iall\w+|Bcast|Barrier|Scan|Sendrecv|Comm_(dup|free|split\w*))"
# These name a collective function, but do not call it, or only where no other rank is to answer.
EXEMPT = {"team_wait", "call_local", "dense_fit", "nbody_measure", "raw_describe", "ensemble_describe"}
DECLARATION = re.compile(r"^(?!typedef|static|extern|enum)(\w[\w *]*?)\b(\w+)\([^;{]*\);", re.MULTILINE)
DEFINITION = re.compile(r"^\w[\w *]*?\b(\w+)\([^;{]*\) \{\n(.*?)^\}", re.MULTILINE | re.DOTALL)


def code_of(path: Path) -> str:
    return re.sub(r'/\*.*?\*/|"(\\.|[^"\\\n])*"', "", path.read_text(encoding="utf-8"), flags=re.DOTALL)


def collective_functions(code: str, known: set[str]) -> set[str]:
    """Those of one file that name a collective one."""
    uses = {name: set(re.findall(r"(?<![.>\w])\w+", body)) for name, body in DEFINITION.findall(code)}
    found = {name for name, words in uses.items() if any(re.fullmatch(MPI, word) for word in words)}
    while more := {name for name, words in uses.items() if words & (known | found)} - found - EXEMPT:
        found |= more
    return found


def faults() -> Iterator[str]:
    marks: dict[str, str] = {}
    for path in Path("src").rglob("*.h"):
        for start, name in DECLARATION.findall(code_of(path)):
            marks[name] = start.split()[0]
            if marks[name] not in ("COLLECTIVE", "LOCAL"):
                yield f"{path}: {name} must be marked COLLECTIVE or LOCAL"
    known = {name for name, mark in marks.items() if mark == "COLLECTIVE"}
    for path in Path("src").rglob("*.[ch]"):
        for name in collective_functions(code_of(path), known):
            if path.suffix == ".h" or marks.get(name) == "LOCAL":
                yield f"{path}: {name} calls a collective function, but is not marked so"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
