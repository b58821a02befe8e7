"""starsift.h through ctypes, which releases the GIL during each call."""
from __future__ import annotations

import ctypes
import inspect
import os
import warnings
import weakref
from collections.abc import Callable, Generator, Mapping, Sequence
from ctypes import POINTER, c_char_p, c_double, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

OK, REFUSED, BAD_CALL, BAD_INPUT, CANNOT_WRITE, OUT_OF_MEMORY, GPU_FAILED, GPU_BUSY, STOPPED = (
    range(9))
SOUND, ON_STRAYS, NO_LIKELIHOOD = range(3)
FAILED_FITNESS = -999.0


class Error(Exception):
    """A failure of the library's, with its message. `status` is the command's exit status."""

    status = BAD_CALL


class InputError(Error, ValueError):
    """A wrong option, workunit, set or table of stars."""


class GPUError(Error):
    """There is no GPU where one is required, or it is busy or does not work."""


class StarsiftWarning(UserWarning):
    """What the command would print as a warning."""


class CError(ctypes.Structure):
    _fields_ = [("status", c_int), ("message", ctypes.c_char * 1024)]

    def text(self) -> str:
        return decode(self.message)

    def exception(self) -> Exception:
        if self.status == OUT_OF_MEMORY:
            return MemoryError(self.text())
        kinds = {BAD_CALL: InputError, BAD_INPUT: InputError,
                 GPU_FAILED: GPUError, GPU_BUSY: GPUError}
        error = kinds.get(self.status, Error)(self.text())
        error.status = self.status
        return error


class CColumn(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("unit", c_char_p), ("values", c_void_p)]


class CTable(ctypes.Structure):
    _fields_ = [("columns", POINTER(CColumn)), ("column_count", c_size_t),
                ("row_count", c_size_t), ("heading", c_char_p)]


class CInput(ctypes.Structure):
    _fields_ = [("workunit_path", c_char_p), ("workunit_text", c_char_p),
                ("star_path", c_char_p), ("star_table", POINTER(CTable))]


class CSource(ctypes.Structure):
    _fields_ = [("path", c_char_p), ("table", POINTER(CTable))]


class CReport(ctypes.Structure):
    _fields_ = [("json", c_char_p), ("text", c_char_p), ("workunit", c_char_p)]


class CPosterior(ctypes.Structure):
    _fields_ = [("json", c_char_p), ("text", c_char_p), ("draws", c_char_p), ("streams", c_char_p)]


# The context, which C passes after the fraction, is not needed.
WATCHER = ctypes.CFUNCTYPE(c_int, c_double)


def _load() -> ctypes.CDLL:
    library = ctypes.CDLL(str(Path(__file__).with_name("libstarsift.so")))
    work = array = c_void_p
    error, options, report = POINTER(CError), POINTER(c_char_p), POINTER(CReport)
    signatures: dict[str, list[Any]] = {
        "create_from": [work, POINTER(CInput), POINTER(CSource), c_size_t, options, error],
        "close": [None, work],
        "set_size": [c_size_t, work],
        "star_count": [c_size_t, work],
        "component_count": [c_size_t, work],
        "tracer_count": [c_size_t, work],
        "source_size": [c_size_t, work, c_size_t],
        "tracks": [c_char_p, work],
        "file_set": [None, work, array],
        "stars": [None, work, array],
        "parameter_name": [c_char_p, work, c_size_t],
        "warning": [c_char_p, work, c_size_t],
        "watch": [None, work, WATCHER, c_void_p],
        "bounds": [c_int, work, array, array, array, error],
        "run": [c_int, work, array, c_size_t, array, array, array, error],
        "check": [c_int, work, array, error],
        "describe": [c_int, work, array, report, error],
        "fit": [c_int, work, array, options, report, error],
        "sample": [c_int, work, array, options, POINTER(CPosterior), error],
        "memberships": [c_int, work, array, array, error],
        "simulate_tracer": [c_int, work, array, c_size_t, c_uint64, c_size_t, array, array, error],
        "map": [c_int, work, array, c_double, POINTER(c_char_p), error],
    }
    for name, types in signatures.items():
        function = getattr(library, f"starsift_{name}")
        function.restype, *function.argtypes = types
    return library


library = _load()


def encode(text: str | bytes | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise InputError(f"{text!r} holds a NUL")
    return encoded


def encode_path(path: str | bytes | os.PathLike[str]) -> bytes:
    """With ~ for the home folder, as astropy and pandas take it."""
    return os.path.expanduser(encode(path))


def decode(text: bytes) -> str:
    return text.decode(errors="replace")


def option_texts(options: Mapping[str, object]) -> ctypes.Array[c_char_p]:
    """An option that is None keeps its default, and a list gets commas."""
    texts = [encode(f"{name}={','.join(map(str, np.ravel(np.array(value, object))))}")
             for name, value in options.items() if value is not None]
    return (c_char_p * (len(texts) + 1))(*texts, None)


def warn(message: str) -> None:
    """Blames the line that called into this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, StarsiftWarning, stacklevel=level)


def _watch(progress: Callable[[float], object],
           raised: list[BaseException]) -> Generator[bool, float, None]:
    # Python runs signal handlers as it enters a callback, and ctypes drops what a callback raises.
    # A function would be entered before its `try`, but a generator resumes within it.
    while True:
        try:
            while True:
                progress((yield bool(raised)))
        except GeneratorExit:
            return
        except BaseException as exception:
            raised.append(exception)


def _close(pointer: int, process: int) -> None:
    if process == os.getpid():  # a fork has none of the threads that closing waits for
        library.starsift_close(pointer)


class Handle:
    """An open `struct starsift`, for one thread at a time."""

    def __init__(self, given: CInput, more: Sequence[CSource],
                 options: Mapping[str, object]) -> None:
        error = CError()
        self.pointer: int = library.starsift_create_from(
            given, (CSource * len(more))(*more), len(more), option_texts(options), error)
        if not self.pointer:
            raise error.exception()
        self.process = os.getpid()
        self._warning_count = 0
        # At exit, another thread may still be at work in it.
        weakref.finalize(self, _close, self.pointer, self.process).atexit = False

    def get(self, name: str, *arguments: object) -> Any:
        """Calls a function that cannot fail. An array stands for its memory."""
        return getattr(library, f"starsift_{name}")(self.pointer, *(
            each.ctypes if isinstance(each, np.ndarray) else each for each in arguments))

    def call(self, name: str, *arguments: object,
             progress: Callable[[float], object]) -> tuple[CError, BaseException | None]:
        """Gives the call's error, and what was raised meanwhile to stop it, as by Ctrl-C."""
        raised: list[BaseException] = []
        watch = _watch(progress, raised)
        next(watch)
        watcher, error = WATCHER(watch.send), CError()
        self.get("watch", watcher, None)  # every call that would use it sets it anew
        error.status = self.get(name, *arguments, error)
        return error, next(iter(raised), None)

    def new_warnings(self) -> list[str]:
        found = []
        while (message := self.get("warning", self._warning_count)) is not None:
            found.append(decode(message))
            self._warning_count += 1
        return found
