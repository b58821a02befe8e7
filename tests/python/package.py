"""What the tests of the installed package share. Without the package they are skipped."""
import re
import sys
import unittest
import warnings
from importlib.util import find_spec
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "e2e"))
from support import ROOT, StarsiftTest  # noqa: E402

if not find_spec("starsift") or not find_spec("starsift").origin:
    raise unittest.SkipTest("needs `make python-package`")

from starsift import StarsiftWarning  # noqa: E402

MODEL = {
    "wedge": 19, "convolve": 20,
    "background": {"epsilon": 0.997, "q": 0.56},
    "streams": [{"epsilon": -1, "mu": 190, "r": 20, "theta": 1, "phi": 2, "sigma": 4}],
    "area": [{"r_min": 16, "r_max": 22.5, "r_steps": 140, "mu_min": 135, "mu_max": 230,
              "mu_steps": 160, "nu_min": -1.25, "nu_max": 1.25, "nu_steps": 32}],
}


def examples(page):
    return re.findall(r"^```python\n(.*?)^```$", (ROOT / "docs" / page).read_text(), re.M | re.S)


class PackageTest(StarsiftTest):
    """A warning of the package's fails a test that does not expect it."""

    def setUp(self):
        super().setUp()
        self.enterContext(warnings.catch_warnings())
        warnings.simplefilter("error", StarsiftWarning)
