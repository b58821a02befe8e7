"""A workunit with its stars, and the result of fitting it."""
from __future__ import annotations

import ctypes
import json
import math
import numbers
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import PATH_TYPES, Floats, StarTable, in_unit, set_array, star_sources
from ._library import (FAILED_FITNESS, NO_LIKELIHOOD, OK, REFUSED, SOUND, CInput, CPosterior,
                       CReport, CSource, Handle, InputError, decode, encode, encode_path,
                       option_texts, warn)
from ._progress import ProgressLine
from ._report import Report, track_table
from ._sample import Sample
from ._workunit import Workunit

if TYPE_CHECKING:
    from astropy.table import QTable, Table
    from matplotlib.figure import Figure

Source = str | os.PathLike[str] | Workunit | Mapping[str, object]
Progress = bool | Callable[[float], object]

MAX_STARS = 20_000_000


def _create(workunit: Source, stars: Any, options: Mapping[str, object]) -> Handle:
    if isinstance(workunit, Mapping):
        workunit = Workunit(**workunit)
    if isinstance(workunit, Workunit):
        given = CInput(b"workunit", encode(workunit.text))
    elif isinstance(workunit, PATH_TYPES):
        given = CInput(encode_path(workunit))
    else:
        raise InputError("the first argument is the workunit: a path, a dict or a Workunit, not "
                         + type(workunit).__name__)
    items, sources, tables = star_sources(stars), [], []  # the last keeps the arrays alive
    for index, item in enumerate(items):
        if isinstance(item, PATH_TYPES):
            sources.append(CSource(encode_path(item)))
            continue
        tables.append(StarTable(item, converts=":" not in str(options.get("columns"))))
        sources.append(CSource(f"stars[{index}]".encode() if len(items) > 1 else b"stars",
                               ctypes.pointer(tables[-1].table)))
    if sources:
        given.star_path, given.star_table = sources[0].path, sources[0].table
    return Handle(given, sources[1:], options)


def _star_table(rows: Floats) -> Table:
    from astropy.table import Table

    return Table(rows, names=["l", "b", "r"], units=["deg", "deg", "kpc"])


def _whole(name: str, value: Any, lowest: int, highest: int) -> int:
    """ctypes would cut a number that is too large."""
    is_number = isinstance(value, numbers.Real)
    if not (is_number and lowest <= value <= highest and value % 1 == 0):
        raise InputError(f"{name} is {value}; it must be a whole number from {lowest} to {highest}")
    return int(value)


class Problem:
    """A workunit or a survey, and its stars, ready to evaluate. `starsift.open` makes one.

    `sets` is one set, which gives one answer, or an array with a set in each row. A `set` that is
    left out is the workunit's own. Threads may share a problem, and then take turns.
    """

    def __init__(self, workunit: Source, stars: Any = None, *, progress: Progress = True,
                 **options: object) -> None:
        self.progress = progress
        if isinstance(columns := options.get("columns"), Mapping):
            options["columns"] = ",".join(f"{key}={name}" for key, name in columns.items())
        for message in self._open(workunit, stars, options):
            warn(message)

    def _open(self, workunit: Source, stars: Any, options: Mapping[str, object]) -> list[str]:
        self._handle = handle = _create(workunit, stars, options)
        self._lock, self._is_busy = threading.RLock(), False
        self._options = {**options, "columns": "l,b,r:kpc"}  # for its own stars
        self._names = tuple(decode(handle.get("parameter_name", index))
                            for index in range(handle.get("set_size")))
        self._workunit, self._summary, description = self._describe(None)
        self._tracer_count: int = handle.get("tracer_count")  # 0 for a stripe
        self._stream_count: int = (description["stream_count"] if self._tracer_count
                                   else handle.get("component_count") - 1)
        self._source_sizes: list[int] = []
        while size := handle.get("source_size", len(self._source_sizes)):
            self._source_sizes.append(size)
        self._star_count: int = description["star_count"]
        self._warnings: list[str] = description["warnings"]
        return handle.new_warnings()

    # A copy needs no file, but for a survey's maps. Nor does it repeat the warnings.
    def __getstate__(self) -> dict[str, Any]:
        sources = np.split(self._star_rows(), np.cumsum(self._source_sizes, dtype=int))[:-1]
        return {"workunit": self._workunit.text, "stars": sources or None,
                "options": self._options, "progress": self.progress is True}

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        self.progress = state["progress"]
        self._open(Workunit.from_text(state["workunit"]), state["stars"], state["options"])

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Holds the problem for a call, and for reading the texts that it leaves."""
        if self._handle.process != os.getpid():  # threads and locks do not survive a fork
            self.__setstate__({**self.__getstate__(), "progress": self.progress})
        with self._lock:
            if self._is_busy:
                raise RuntimeError("a problem cannot be used from its own `progress`")
            try:
                self._is_busy = True
                yield
            finally:
                self._is_busy = False
        for message in self._handle.new_warnings():
            warn(message)

    def _call(self, name: str, *arguments: object, takes_flaw: bool = False) -> str | None:
        """Within a turn. With `takes_flaw`, an unsound set is no failure: it gives the cause."""
        line = ProgressLine()
        progress = (self.progress if callable(self.progress)
                    else line if self.progress else lambda fraction: None)
        try:
            error, raised = self._handle.call(name, *arguments, progress=progress)
        finally:
            line.erase()
        if raised and not (name in ("fit", "sample") and error.status == OK
                           and isinstance(raised, KeyboardInterrupt)):
            raise raised
        if takes_flaw and error.status == REFUSED:
            return error.text()
        if error.status != OK:
            raise error.exception()
        return None

    def _one(self, set: ArrayLike | None) -> Floats | None:
        array = None if set is None else set_array(set, self._names)
        if array is not None and array.ndim != 1:
            raise InputError(f"this takes one set, not {len(array)} rows of them")
        return array

    def _describe(self, set: Floats | None) -> tuple[Workunit, str, Any]:
        report = CReport()
        error, _ = self._handle.call("describe", set, report, progress=lambda fraction: None)
        if error.status != OK:
            raise error.exception()
        return (Workunit.from_text(decode(report.workunit)), decode(report.text),
                json.loads(report.json))

    def _star_rows(self) -> Floats:
        rows = np.empty((self._handle.get("star_count"), 3))
        self._handle.get("stars", rows)
        return rows

    def __repr__(self) -> str:
        return self._summary.rstrip()

    @property
    def parameter_names(self) -> list[str]:
        """In the order of a set."""
        return list(self._names)

    @property
    def file_set(self) -> Floats:
        """The workunit's own values."""
        values = np.empty(len(self._names))
        self._handle.get("file_set", values)
        return values

    @cached_property
    def _limits(self) -> Floats:
        rows = np.empty((3, len(self._names)))
        with self._turn():
            self._call("bounds", *rows)
        return rows

    @property
    def bounds(self) -> Floats:
        """A row of lower and upper bound for each parameter, as `fit` takes them."""
        return self._limits[:2].T.copy()

    @property
    def start(self) -> Floats:
        """The workunit's own values, brought within the bounds."""
        return np.array(self._limits[2])

    @property
    def stars(self) -> Table:
        """l, b and r of every star that was given, in order."""
        return _star_table(self._star_rows())

    def workunit(self, set: ArrayLike | None = None) -> Workunit:
        """The workunit as it was understood, with these values."""
        with self._turn():
            return self._describe(self._one(set))[0]

    def tracks(self, set: ArrayLike | None = None) -> QTable:
        """Points along a survey's streams. Only a fit's and a sample's have errors."""
        with self._turn():
            self._describe(self._one(set))
            text = self._tracks()
        return track_table(text)

    def _tracks(self) -> str | None:
        text = self._handle.get("tracks")
        return None if text is None else decode(text)

    def _run(self, sets: Floats,
             gradients: Floats | None = None) -> tuple[Floats, NDArray[np.intc], str | None]:
        fitnesses, soundness = np.empty(sets.shape[:-1]), np.empty(sets.shape[:-1], np.intc)
        with self._turn():
            flaw = self._call("run", sets, fitnesses.size, fitnesses, gradients, soundness,
                              takes_flaw=True)
        return fitnesses, soundness, flaw and f"a set's fitness is no likelihood: {flaw}"

    def _in_natural_log(self, fitness: Floats) -> Floats:
        return np.where(fitness == FAILED_FITNESS, -np.inf,
                        self._star_count * math.log(10) * fitness)

    def fitness(self, sets: ArrayLike) -> Any:
        """The mean log10 likelihood of a star, as `starsift run` gives it; -999 if not finite."""
        fitnesses, _, flaw = self._run(set_array(sets, self._names))
        if flaw:
            warn(flaw)
        return fitnesses[()]

    def log_likelihood(self, sets: ArrayLike) -> Any:
        """ln L of all the stars together; -inf if it is not finite."""
        return self._in_natural_log(self.fitness(sets))[()]

    def gradient(self, sets: ArrayLike) -> Floats:
        """The exact derivative of `log_likelihood` by each value; 0 where that is not finite."""
        array = set_array(sets, self._names)
        gradients = np.empty(array.shape)
        if flaw := self._run(array, gradients)[2]:
            warn(flaw)
        return self._star_count * math.log(10) * gradients

    @cached_property
    def _prior(self) -> Floats:
        """The bounds, once the stars are known to fill the area, as for a fit."""
        start = self.start
        with self._turn():
            self._call("check", start, takes_flaw=True)
        return self._limits[:2]

    def log_posterior(self, sets: ArrayLike) -> Any:
        """For a sampler: `log_likelihood`, but -inf outside `bounds` and for an unsound model."""
        array = set_array(sets, self._names)
        lower, upper = self._prior
        inside = ((lower <= array) & (array <= upper)).all(axis=-1)
        fitnesses, soundness, flaw = self._run(array[inside])
        is_model = soundness != NO_LIKELIHOOD
        if flaw and (is_model & (soundness != SOUND)).any():
            warn("a set's fitness rests on stars outside the area; open with inside_only=True")
        answers = np.full(array.shape[:-1], -np.inf)
        answers[inside] = np.where(is_model, self._in_natural_log(fitnesses), -np.inf)
        return answers[()]

    def is_sound(self, sets: ArrayLike) -> Any:
        """Whether the fitness is a likelihood."""
        return (self._run(set_array(sets, self._names))[1] == SOUND)[()]

    def check(self, set: ArrayLike | None = None) -> None:
        """Raises the cause if it is not, or if the stars leave much of the area empty."""
        values = self.file_set if set is None else self._one(set)
        with self._turn():
            self._call("check", values)

    def fit(self, set: ArrayLike | None = None, *, start: str | None = None,
            starts: int | None = None, seed: int | None = None, streams: int | None = None,
            time_limit: float | None = None) -> Fit:
        """As `starsift fit`, from that set. After Ctrl-C it gives any best so far."""
        options = option_texts({"start": start, "starts": starts, "seed": seed, "streams": streams,
                                "time_limit": in_unit(time_limit, "s")})
        report = CReport()
        with self._turn():
            self._call("fit", self._one(set), options, report)
            result = Fit(self, json.loads(report.json), decode(report.text),
                         Workunit.from_text(decode(report.workunit)), self._tracks())
        for message in self._news_in(result):
            warn(message)
        return result

    def sample(self, set: ArrayLike | None = None, *, priors: Mapping[str, str] | None = None,
               draws: int | None = None, seed: int | None = None, streams: int | None = None,
               time_limit: float | None = None) -> Sample:
        """As `starsift sample`. A prior reads like {"q": "normal:0.6:0.1"}."""
        changes = [f"{name}={prior}" for name, prior in (priors or {}).items()]
        options = option_texts({"priors": changes, "draws": draws, "seed": seed,
                                "streams": streams, "time_limit": in_unit(time_limit, "s")})
        texts = CPosterior()
        with self._turn():
            self._call("sample", self._one(set), options, texts)
            result = Sample(json.loads(texts.json), decode(texts.text), decode(texts.draws),
                            decode(texts.streams))
        for message in self._news_in(result):
            warn(message)
        return result

    def _news_in(self, report: Report) -> list[str]:
        return [message for message in report.warnings if message not in self._warnings]

    def memberships(self, set: ArrayLike | None = None) -> Floats:
        """A row for each given star: the probability of the background, then of each stream.

        A survey's clouds come last. The row of a star that is left out is NaN.
        """
        rows = np.empty((self._handle.get("star_count"), self._handle.get("component_count")))
        with self._turn():
            self._call("memberships", self._one(set), rows)
        return rows

    def membership_table(self, set: ArrayLike | None = None) -> Table:
        """`stars`, with those probabilities as `p_background`, `p_stream1` and so on."""
        table, sizes, streams = self.stars, self._source_sizes, self._stream_count
        if self._tracer_count:
            table["file"] = np.repeat(np.arange(len(sizes)) + 1, sizes)
        for index, column in enumerate(self.memberships(set).T):
            table[f"p_cloud{index - streams}" if index > streams
                  else f"p_stream{index}" if index else "p_background"] = column
        return table

    def simulate(self, count: int, set: ArrayLike | None = None, *, seed: int = 0) -> Any:
        """A table of stars drawn from the model, and the `component` of each: 0 is the background.

        A survey of several tracers gives a list of tables, with `count` stars for each.
        """
        count, seed = _whole("count", count, 1, MAX_STARS), _whole("seed", seed, 0, 2 ** 64 - 1)
        tables = []
        for tracer in range(max(self._tracer_count, 1)):
            rows, components = np.empty((count, 3)), np.empty(count, np.intc)
            with self._turn():
                self._call("simulate_tracer", self._one(set), tracer, seed, count, rows, components)
            tables.append(_star_table(rows))
            tables[-1]["component"] = components
        return tables if len(tables) > 1 else tables[0]

    def map(self, set: ArrayLike | None = None, *, cell_size: float | None = None) -> Table:
        """The stars found and expected in each cell, as `starsift plot --csv`."""
        from astropy.table import Table

        text = ctypes.c_char_p()
        with self._turn():
            self._call("map", self._one(set), in_unit(cell_size, "kpc") or 0.0, text)
            header, *rows = decode(text.value or b"").splitlines()
        table = Table(np.loadtxt(rows, delimiter=",", ndmin=2), names=header.split(","))
        for name in table.colnames:
            table[name].unit = ("deg" if name.startswith(("mu", "ra", "dec"))
                                else "kpc" if name.startswith("r_") else None)
        table["area"].unit = "deg2" if self._tracer_count else "kpc2"
        return table

    def plot(self, set: ArrayLike | None = None, *, cell_size: float | None = None) -> Figure:
        """Draws that map's data, model and residual. It needs matplotlib."""
        from ._plot import draw_wedge
        from ._sky_plot import draw_sky

        cells = self.map(set, cell_size=cell_size)
        return draw_sky(cells, self.tracks(set)) if self._tracer_count else draw_wedge(cells)


class Fit(Report):
    """Each key of `starsift fit --json` is an attribute. `workunit` has the best values."""

    parameter_status: list[str]
    parameters: Floats
    errors: Floats
    covariance: Floats
    search_likelihood: float
    log_likelihood: float
    bic: float

    def __init__(self, fitted: Problem, report: dict[str, Any], text: str,
                 workunit: Workunit, tracks: str | None) -> None:
        super().__init__(report, text)
        self._fitted, self.workunit, self._tracks = fitted, workunit, tracks

    @cached_property
    def problem(self) -> Problem:
        """The best workunit, with the same stars. It leaves out those that the fit left out."""
        problem = Problem.__new__(Problem)
        problem.__setstate__({**self._fitted.__getstate__(), "workunit": self.workunit.text,
                              "progress": self._fitted.progress})
        return problem

    def to_table(self) -> Table:
        """A row for each parameter. `meta` has the whole report."""
        return self._table({"parameter_names": "parameter", "parameters": "value",
                            "errors": "error", "parameter_status": "status"})

    def tracks(self) -> QTable:
        """Points along a survey's streams, with their errors, as `starsift fit --table`."""
        return track_table(self._tracks)

    def plot(self, *, cell_size: float | None = None) -> Figure:
        """The data, the best model and the residual. It needs matplotlib."""
        return self.problem.plot(cell_size=cell_size)


def open(workunit: Source, stars: Any = None, *, progress: Progress = True,
         **options: object) -> Problem:
    """Prepares a workunit or a survey, and its stars.

    workunit: a path, a `Workunit`, or a dict of its keywords.
    stars: a path, an astropy table, a SkyCoord, a pandas frame, a dict or tuple of columns, or an
        array with l, b and r in each row. None reads the file that the workunit names. A survey
        also takes a list of these, with one for each field or for each tracer.
    progress: whether long calls show it, or a function that takes the share that is done.
    options: the command's flags: model, modfit, broken_power_law, columns, inside_only, all_stars,
        method, tolerance, backend, simd, threads, device, precision and gpu_likelihood.
    """
    return Problem(workunit, stars, progress=progress, **options)


def simulate(workunit: Source, count: int, set: ArrayLike | None = None, *, seed: int = 0,
             progress: Progress = True, **options: object) -> Any:
    """As `Problem.simulate`, for a workunit without stars."""
    problem = Problem(workunit, progress=progress, no_stars=True, **options)
    return problem.simulate(count, set, seed=seed)
