"""The progress of a long call, on a terminal or in a notebook."""
import sys
import time

DELAY = 1.0  # seconds; a call that is over sooner shows nothing


class ProgressLine:
    def __init__(self) -> None:
        self._start = time.monotonic()
        self._width = 0

    def __call__(self, fraction: float) -> None:
        seconds = time.monotonic() - self._start
        if seconds >= DELAY and sys.stderr and (sys.stderr.isatty() or "ipykernel" in sys.modules):
            self._show(f"starsift: {fraction:.0%} after {seconds:.0f} s")

    def erase(self) -> None:
        if self._width:
            self._show("")

    def _show(self, line: str) -> None:
        self._width = max(self._width, len(line))
        print(f"\r{line:{self._width}}", end="" if line else "\r", file=sys.stderr, flush=True)
