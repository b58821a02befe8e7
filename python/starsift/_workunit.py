"""A workunit in memory. It is Lua, so the library checks it as it does a file."""
from __future__ import annotations

import math
import numbers
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from ._library import InputError


def _lua(value: object) -> str:
    if isinstance(value, (bool, np.bool_)):
        return "true" if value else "false"
    if isinstance(value, numbers.Integral):
        return str(value)
    if isinstance(value, numbers.Real) and math.isfinite(value):
        return repr(float(value))
    if isinstance(value, (str, os.PathLike)):
        return '"' + "".join(chr(byte) if 32 <= byte < 127 and byte not in b'"\\'
                             else f"\\{byte:03}" for byte in os.fsencode(value)) + '"'
    if isinstance(value, Mapping):
        return "{ " + ", ".join(_assignments(value)) + " }"
    if isinstance(value, np.ndarray) and getattr(value, "unit", None) is None:
        return _lua(value.tolist())
    if isinstance(value, (list, tuple)):
        return "{ " + ", ".join(map(_lua, value)) + " }"
    raise InputError(f"a workunit cannot hold {value!r}; give finite numbers without units, "
                     "texts, lists, arrays and dicts")


def _assignments(settings: Mapping[str, object]) -> Iterable[str]:
    for key, value in settings.items():
        if not (isinstance(key, str) and key.isascii() and key.isidentifier()):
            raise InputError(f"a workunit has no key {key!r}")
        yield f"{key} = {_lua(value)}"


class Workunit:
    """A model, its volume, its values and its bounds; or a survey.

    The keywords are the globals of a Lua workunit, with dicts and lists for its tables. They are
    checked when the workunit is opened.
    """

    def __init__(self, **settings: object) -> None:
        self.text = "".join(f"{line}\n" for line in _assignments(settings))

    @classmethod
    def from_text(cls, text: str) -> Workunit:
        """From what a parameter file would hold."""
        workunit = cls()
        workunit.text = text
        return workunit

    def write(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Saves it as a file that every command accepts."""
        with Path(path).expanduser().open("w" if overwrite else "x", encoding="utf-8") as file:
            file.write(self.text)

    def __repr__(self) -> str:
        return self.text
