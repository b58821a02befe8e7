"""Finds tidal streams in the Milky Way's halo.

>>> problem = starsift.open("stripe.lua", "stars.fits")
>>> problem.log_likelihood(problem.file_set)
>>> problem.fit().to_table()
"""
from importlib.metadata import version
from pathlib import Path

from ._library import Error, GPUError, InputError, StarsiftWarning
from ._problem import Fit, Problem, open, simulate
from ._sample import Sample
from ._workunit import Workunit

__all__ = ["EXAMPLE", "Error", "Fit", "GPUError", "InputError", "Problem", "Sample",
           "StarsiftWarning", "Workunit", "open", "simulate"]
__version__ = version("starsift")

EXAMPLE = Path(__file__).with_name("example.lua")
"""The workunit of SDSS stripe 19, with MilkyWay@home's best fit."""
