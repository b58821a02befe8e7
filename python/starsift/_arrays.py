"""Whatever holds stars or sets, as the plain arrays that the library reads."""
from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._library import CColumn, CTable, InputError, encode

Floats = NDArray[np.float64]
Column = tuple[str, str, Floats | None]  # name, unit, and values if it has one number a row

PATH_TYPES = (str, bytes, os.PathLike)
MAX_COLUMNS = 1024
LIBRARY_UNITS = ("deg", "rad", "kpc", "pc", "mag")
FRAME_KEYS = ("RADESYS", "RADECSYS", "EQUINOX")


def _floats(values: Any) -> Floats | None:
    """Contiguous, aligned and native, with NaN where masked. None unless they are real numbers."""
    try:
        if isinstance(values, (list, tuple)) and values and isinstance(values[0], np.ndarray):
            values = np.ma.stack(values)  # which keeps each row's mask
        array = np.asarray(getattr(values, "unmasked", values))
        if array.dtype.kind not in "fiuO":
            return None
        floats: Floats = np.require(array, np.float64, ["C", "A"])
    except (TypeError, ValueError, OverflowError):
        return None
    mask = getattr(values, "mask", None)
    return np.where(mask, np.nan, floats) if isinstance(mask, (np.ndarray, np.bool_)) else floats


def _names(table: Any) -> list[Any] | None:
    if hasattr(table, "keys"):  # a dict, pandas or astropy
        return list(table.keys())
    names = getattr(getattr(table, "dtype", None), "names", None)
    return list(names) if names else None


def _has_unit(values: Any) -> bool:
    rows = values if isinstance(values, (list, tuple)) else [values]
    return any(str(getattr(row, "unit", None)) not in ("None", "") for row in rows)


def _without_unit(values: Any, name: str) -> Any:
    if _has_unit(values):  # NumPy would drop it
        raise InputError(f"{name} must be plain numbers, in the workunit's units")
    return values


def in_unit(value: Any, unit: str) -> float | None:
    """A number is taken to be in that unit already."""
    return None if value is None else float(value.to_value(unit) if _has_unit(value) else value)


def _by_name(sets: Any, given: list[Any], names: Sequence[str]) -> Floats | None:
    """Other columns are passed over, unless they are named like parameters."""
    if missing := [name for name in names if name not in given]:
        raise InputError(f"the sets have named values, but not {missing[0]}")
    if unknown := [name for name in given if "." in str(name) and name not in names]:
        raise InputError(f"the sets have {unknown[0]}, which is no free parameter")
    columns: list[Any] = [_floats(_without_unit(sets[name], name)) for name in names]
    if any(column is None for column in columns):
        return None
    if len(shapes := {column.shape for column in columns} - {()}) > 1:
        raise InputError(f"the sets' values have different shapes: {sorted(shapes)}")
    return np.ascontiguousarray(np.stack(np.broadcast_arrays(*columns), axis=-1))


def set_array(sets: Any, names: Sequence[str]) -> Floats:
    """One set, or one a row. What has named values is put in the order of a set."""
    given = _names(sets)
    if given and any(isinstance(name, str) for name in given):
        array = _by_name(sets, given, names)
    else:
        array = _floats(_without_unit(sets, "sets"))
    if array is None:
        raise InputError("sets must be an array of real numbers")
    if array.ndim not in (1, 2) or array.shape[-1] != len(names):
        raise InputError(f"sets have the shape {array.shape}; it must be ({len(names)},) "
                         f"or (count, {len(names)})")
    return array


def _in_library_units(values: Floats, unit: Any) -> tuple[str, Floats]:
    from astropy import units

    if isinstance(unit, units.MagUnit) and not unit.is_equivalent(units.kpc):  # such as ABmag
        return "mag", values
    for usual in "deg", "kpc":
        if isinstance(unit, (units.UnitBase, units.FunctionUnitBase)) and unit.is_equivalent(usual):
            return usual, np.require(unit.to(usual, values), np.float64, ["C", "A"])
    return str(unit), values


def _columns(name: str, column: Any, converts: bool) -> Iterator[Column]:
    if hasattr(column, "transform_to"):  # named as astropy names the parts of a SkyCoord in a file
        from astropy.coordinates import SkyCoord

        place = SkyCoord(column).galactic.spherical
        yield from _columns(f"{name}.l", place.lon, True)
        yield from _columns(f"{name}.b", place.lat, True)
        if place.distance.unit.is_equivalent("kpc"):
            yield from _columns(f"{name}.distance", place.distance, True)
        return
    values, unit = _floats(column), getattr(column, "unit", None)
    if values is None or values.ndim != 1:
        yield name, "", None
    elif unit is None or str(unit) in LIBRARY_UNITS or not converts:
        yield name, "" if unit is None else str(unit), values
    else:
        yield name, *_in_library_units(values, unit)


def _named_columns(stars: Any) -> list[tuple[str, Any]]:
    """Without a header, every name is empty."""
    if hasattr(stars, "transform_to"):
        return [("coord", stars)]
    if isinstance(stars, tuple):
        return [("", column) for column in stars]
    names = _names(stars)
    if names is not None:
        has_header = any(isinstance(name, str) for name in names)
        return [(str(name) if has_header else "", stars[name]) for name in names]
    if isinstance(stars, list) and _has_unit(stars):
        raise InputError("a list of stars cannot have units; give a tuple or a dict of columns")
    rows = stars if isinstance(stars, np.ndarray) else _floats(stars)
    if rows is None or rows.ndim != 2 or rows.shape[1] > MAX_COLUMNS:
        raise InputError("stars must be a path, a table, a SkyCoord, a dict or tuple of columns, "
                         "or an array with one star a row")
    return [("", column) for column in rows.T]


def star_sources(stars: Any) -> list[Any]:
    """Each path or table, of a list of them or of one. A list of rows is one table."""
    if stars is None:
        return []
    first = stars[0] if isinstance(stars, (list, tuple)) and stars else None
    if isinstance(first, PATH_TYPES):
        return list(stars)
    inner = first[0] if isinstance(first, (list, tuple)) and first else None
    is_table = (hasattr(first, "transform_to") or _is_fits(first) or _names(first) is not None
                or getattr(first, "ndim", 0) > 1 or np.iterable(inner))
    return list(stars) if is_table and isinstance(stars, list) else [stars]


def _is_fits(stars: Any) -> bool:
    return type(stars).__module__.startswith("astropy.io.fits")


def _fits_table(stars: Any) -> Any:
    """In FITS data, units and nulls lie apart from the columns."""
    from astropy.io.fits import BinTableHDU, HDUList, TableHDU
    from astropy.table import Table

    stars = BinTableHDU(stars) if isinstance(stars, np.ndarray) else stars
    for part in stars if isinstance(stars, HDUList) else [stars]:
        if isinstance(part, (BinTableHDU, TableHDU)):
            return Table.read(part)
    raise InputError("the stars are FITS data that hold no table; is it an image?")


class StarTable:
    """A `struct starsift_table`, and the arrays that it points to.

    The library picks the columns, by the rules of a star file. Units that it does not know are
    converted first, unless the caller states them anew.
    """

    def __init__(self, stars: Any, converts: bool) -> None:
        if _is_fits(stars):
            stars = _fits_table(stars)
        self._columns = [each for name, column in _named_columns(stars)
                         for each in _columns(name, column, converts)]
        lengths = {len(values) for _, _, values in self._columns if values is not None}
        if len(lengths) > 1:
            raise InputError(f"the stars' columns have different lengths: {sorted(lengths)}")
        meta = getattr(stars, "meta", None)
        heading = "".join(f"{key} = {value}\n" for key, value in meta.items()
                          if str(key).upper() in FRAME_KEYS) if isinstance(meta, dict) else ""
        columns = (CColumn * len(self._columns))(*(
            CColumn(encode(name), encode(unit), None if values is None else values.ctypes.data)
            for name, unit, values in self._columns))
        # With no numbers at all, a row lets the library say which column lacks them.
        self.table = CTable(columns, len(columns), max(lengths, default=1), encode(heading))
