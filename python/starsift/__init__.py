"""Finds tidal streams in the Milky Way's halo.

>>> problem = starsift.open("stripe.lua", "stars.fits")
>>> problem.log_likelihood(problem.file_set)
>>> problem.fit().to_table()
"""
from pathlib import Path
from typing import TYPE_CHECKING

from ._library import Error, GPUError, InputError, StarsiftWarning
from ._problem import Fit, Problem, open, simulate
from ._sample import Sample
from ._workunit import Workunit

__all__ = ["EXAMPLE", "Error", "Fit", "GPUError", "InputError", "Problem", "Sample",
           "StarsiftWarning", "Workunit", "open", "simulate"]

EXAMPLE = Path(__file__).with_name("example.lua")
"""The workunit of SDSS stripe 19, with MilkyWay@home's best fit."""

if TYPE_CHECKING:
    __version__: str
else:
    def __getattr__(name: str) -> str:
        """Finds `__version__` only when asked, as that takes longer than the rest of the import."""
        if name != "__version__":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib.metadata import version

        return version("starsift")
