"""Times 1,000 sets through the Python package and through the command, each a whole process.

Usage: PYTHON tests/bench/package.py WORKUNIT STARS THREADS, where PYTHON has the package
"""
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import starsift

REPEATS = 3
SCRIPT = """import sys, numpy, starsift
workunit, stars, sets, threads = sys.argv[1:]
starsift.open(workunit, stars, modfit=True, threads=threads).fitness(numpy.loadtxt(sets))"""


def seconds(command):
    """Of the wall clock, and of the processors."""
    def now():
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        return np.array([time.monotonic(), used.ru_utime + used.ru_stime])
    start = now()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return now() - start


def main(workunit, stars, threads):
    values = starsift.open(workunit, stars).file_set
    program = Path(starsift.__file__).with_name("starsift")
    with tempfile.NamedTemporaryFile() as sets:
        factors = np.random.default_rng(1).uniform(0.99, 1, (1000, len(values)))
        np.savetxt(sets.name, values * factors)
        commands = ([program, "run", workunit, stars, "--sets", sets.name, "--modfit", "--threads",
                     threads], [sys.executable, "-c", SCRIPT, workunit, stars, sets.name, threads])
        times = np.min([[seconds(each) for each in commands] for _ in range(REPEATS)], axis=0)
    for clock, (command, package) in zip(("wall", "processor"), times.T):
        print(f"{clock}: command {command:.2f} s, package {package:.2f} s, "
              f"{package / command - 1:+.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
