"""Draws from a posterior."""
from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import Floats
from ._library import InputError
from ._report import Report, track_table

if TYPE_CHECKING:
    from astropy.table import QTable, Table
    from matplotlib.figure import Figure


class Sample(Report):
    """Each key of `starsift sample --json` is an attribute. Unless it has `converged`, its
    intervals are NaN, and it has no draws."""

    converged: bool
    median: Floats
    lower: Floats
    upper: Floats
    r_hat: Floats
    effective_draws: Floats

    def __init__(self, report: dict[str, Any], text: str, draws: str, streams: str) -> None:
        super().__init__(report, text)
        self._draws, self._streams = draws, streams

    @property
    def _is_of_survey(self) -> bool:
        return "fields" in self._report

    def _if_converged(self, text: str) -> str:
        if not self.converged:
            raise ValueError("the draws have not converged")
        return text

    @cached_property
    def _rows(self) -> Floats:
        """By chain and draw: a set, then ln L."""
        rows = np.loadtxt(self._if_converged(self._draws).splitlines(), delimiter=",", skiprows=1)
        return rows[:, :-1].reshape(int(rows[-1, -1]), -1, rows.shape[1] - 1)

    @property
    def draws(self) -> Floats:
        """A set in each row, chain after chain."""
        return self._rows[..., :-1].reshape(-1, len(self.parameter_names))

    def to_table(self) -> Table:
        """A row for each parameter. `meta` has the whole report."""
        keys = ["median", "lower", "upper", "r_hat", "effective_draws"]
        return self._table({"parameter_names": "parameter", **{key: key for key in keys},
                            "priors": "prior"})

    def stream_table(self) -> QTable:
        """A row for each stream, as `starsift sample --table`."""
        from astropy.table import QTable

        if self._is_of_survey:
            raise InputError("a survey's streams are curved; tracks() gives them")
        return QTable.read(self._if_converged(self._streams).splitlines(), format="ascii.ecsv")

    def tracks(self) -> QTable:
        """Points along a survey's streams, at the draws' mean, with errors from their spread."""
        return track_table(self._if_converged(self._streams) if self._is_of_survey else None)

    def to_arviz(self) -> Any:
        """The chains. It needs ArviZ."""
        import arviz

        columns = np.moveaxis(self._rows, -1, 0)
        return arviz.from_dict(posterior=dict(zip(self.parameter_names, columns)))

    def plot(self, names: list[str] | None = None) -> Figure:
        """A corner plot of these parameters, or of all. It needs matplotlib."""
        from ._plot import draw_corner

        names = names or self.parameter_names
        return draw_corner(self.draws[:, [self.parameter_names.index(name) for name in names]],
                           names)
