"""What the results of `fit` and `sample` share."""
from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ._library import InputError

if TYPE_CHECKING:
    from astropy.table import QTable, Table


def _is_numbers(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(
        each is None or type(each) in (int, float) or _is_numbers(each) for each in value)


def track_table(text: str | None) -> QTable:
    from astropy.table import QTable, Table

    if text is None:
        raise InputError("only a survey has tracks, and only if its lengths are positive")
    return QTable(Table.read(text.splitlines(), format="ascii.ecsv").filled(np.nan))


class Report:
    """Each key of the command's JSON is an attribute. Lists of numbers are arrays, with NaN for
    null."""

    parameter_names: list[str]
    ending: str
    warnings: list[str]

    if TYPE_CHECKING:
        def __getattr__(self, key: str) -> Any: ...

    def __init__(self, report: dict[str, Any], text: str) -> None:
        for key, value in report.items():
            setattr(self, key, np.array(value, float) if _is_numbers(value) else value)
        self._report, self._text = report, text

    def _table(self, keys: dict[str, str]) -> Table:
        """A column for each of those keys that it has, under the name that is given for it."""
        from astropy.table import Table

        return Table({name: getattr(self, key) for key, name in keys.items()
                      if key in self._report}, meta=self._report)

    def __repr__(self) -> str:
        return self._text.rstrip()
