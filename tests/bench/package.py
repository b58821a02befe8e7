"""Times 1,000 sets through the Python package and through the command.

Usage: PYTHON tests/bench/package.py WORKUNIT STARS [OPTION=VALUE...], where PYTHON has the package
and an option is one of both, such as threads=4 or backend=cpu.
"""
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import starsift

REPEATS = 5
# It prints how long it took from the point where a notebook would be.
SCRIPT = """import sys, time, numpy
workunit, stars, sets, *options = sys.argv[1:]
sets, started = numpy.loadtxt(sets), time.monotonic()
import starsift
starsift.open(workunit, stars, modfit=True, **dict(each.split("=") for each in options)
              ).fitness(sets)
print(time.monotonic() - started)"""


def timed(command):
    """Its seconds, and the first line that it printed."""
    started = time.monotonic()
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    return time.monotonic() - started, json.loads(printed.splitlines()[0])


def main(workunit, stars, *options):
    values = starsift.open(workunit, stars).file_set
    program, times = Path(starsift.__file__).with_name("starsift"), []
    with tempfile.NamedTemporaryFile() as sets:
        factors = np.random.default_rng(1).uniform(0.99, 1, (1000, len(values)))
        np.savetxt(sets.name, values * factors)
        for _ in range(REPEATS):
            seconds, report = timed([program, "run", workunit, stars, "--sets", sets.name, "--json",
                                     "--modfit", *(f"--{option}" for option in options)])
            times.append([seconds, *timed([sys.executable, "-c", SCRIPT, workunit, stars, sets.name,
                                           *options])])
    command, whole, own = np.median(times, axis=0)
    print(f"The command, on the {report['backend']} backend: {command:.2f} s\n"
          f"The package, from its import on: {own:.2f} s, {own / command - 1:+.1%}\n"
          f"With Python's and NumPy's start and end: {whole:.2f} s, {whole / command - 1:+.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
