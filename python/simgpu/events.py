"""What the library reports during a call: progress, warnings, and the chance to stop.

Python runs a signal's handler in whatever code comes next, and ctypes drops an exception that leaves a
callback. So two of the callbacks are built-in methods, which run no Python code, and the third resumes a
generator inside its `try`.
"""

import struct
import time
from collections.abc import Generator
from functools import partial
from typing import Any

from . import native

SECONDS_BEFORE_BAR = 1.0
COUNTS = struct.Struct("qq")


class Bar:
    """A tqdm bar that appears only once the work has proved long."""

    def __init__(self, title: str, unit: str, first: int = 0) -> None:
        self.title, self.unit, self.first = title, unit, first
        self.due = time.monotonic() + SECONDS_BEFORE_BAR
        self.shown: Any = None

    def update(self, done: int, total: int) -> None:
        done, total = max(done - self.first, 0), max(total - self.first, 0)
        if self.shown is None and time.monotonic() >= self.due:
            from tqdm.auto import tqdm

            self.shown = tqdm(desc=self.title, unit=self.unit, initial=done, total=total or None, leave=False)
        if self.shown is not None:
            self.shown.total = total or None
            self.shown.update(done - self.shown.n)

    def close(self) -> None:
        if self.shown is not None:
            self.shown.close()


class Events:
    def __init__(self) -> None:
        self.warnings: list[bytes] = []  # the newest first
        self.raised: list[BaseException] = []
        self.bar: Bar | None = None
        self.counts = bytearray(COUNTS.size)
        listener = self.listen()
        next(listener)
        # The callbacks' data is 0, which the first takes for an offset and the last for an index.
        self.callbacks = native.Callbacks(
            native.Progress(partial(COUNTS.pack_into, self.counts)),
            native.Cancel(listener.send),
            native.Warn(self.warnings.insert),
        )

    def listen(self) -> Generator[bool, int, None]:
        while True:
            try:
                while True:
                    yield bool(self.raised)
                    if self.bar:
                        self.bar.update(*COUNTS.unpack(self.counts))
            except GeneratorExit:
                return
            except BaseException as error:
                self.raised.append(error)
