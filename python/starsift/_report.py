"""What the results of `fit` and `sample` share."""
from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np


def _is_numbers(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(
        each is None or type(each) in (int, float) or _is_numbers(each) for each in value)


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

    def __repr__(self) -> str:
        return self._text.rstrip()
