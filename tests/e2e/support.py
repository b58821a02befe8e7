"""What the end-to-end tests share: small inputs, and ways to run and interrupt starsift."""
import json
import math
import os
import random
import re
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("STARSIFT_BUILD", ROOT / "build")).resolve()
STARSIFT = BUILD / "starsift"

# Exit statuses, as in src/starsift.h.
OK, REFUSED, BAD_CALL, BAD_INPUT, CANNOT_WRITE = range(5)
OUT_OF_MEMORY, GPU_FAILED, GPU_BUSY, STOPPED = range(5, 9)

PATIENCE = 120  # seconds; only a hung program takes this long

RESULT_KEYS = ("background_integral", "stream_integral", "background_likelihood",
               "stream_only_likelihood", "search_likelihood")

# A thick-disk model of stripe 19 with two streams, in the order of a parameter set.
VALUES = (0.9969, 0.56,
          -1.9, 151.0, 23.0, 2.3, 3.0, 1.0,
          -1.0, 215.0, 48.0, 1.9, 2.9, 17.6)
STEPS = (40, 48, 4)  # along r, mu and nu; few, but enough to normalise those


def workunit_text(values=VALUES, steps=STEPS, convolve=20, cut=False, extra=""):
    """A Lua parameter file. `extra` is more Lua."""
    stream = "{{ epsilon = {}, mu = {}, r = {}, theta = {}, phi = {}, sigma = {} }},"
    area = ("{{ r_min = 16, r_max = 22.5, r_steps = {}, mu_min = {}, mu_max = {}, mu_steps = {},"
            " nu_min = -1.25, nu_max = 1.25, nu_steps = {} }},")
    r_steps, mu_steps, nu_steps = steps
    return "\n".join([
        "wedge = 19",
        f"convolve = {convolve}",
        f"background = {{ epsilon = {values[0]}, q = {values[1]} }}",
        "streams = {",
        *(stream.format(*values[first:first + 6]) for first in range(2, len(values), 6)),
        "}",
        "area = {",
        area.format(r_steps, 135, 230, mu_steps, nu_steps),
        area.format(r_steps, 180, 185, max(1, mu_steps // 2), nu_steps) if cut else "",
        "}",
        extra,
        ""])


def turned(x, y, degrees):
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return x * cos - y * sin, x * sin + y * cos


def galactic(mu, nu, wedge=19):
    """(l, b) of a place in a northern stripe, all in degrees."""
    x, z = turned(1, 0, nu)
    x, y = turned(x, 0, mu - 95)
    y, z = turned(y, z, 2.5 * (wedge - 10))
    x, y = turned(x, y, 95 - 192.85948)  # the Galactic pole's right ascension, then declination
    x, z = turned(x, z, 90 - 27.12825)
    x, y = turned(x, y, 122.93192 - 180)
    return math.degrees(math.atan2(y, x)) % 360, math.degrees(math.asin(z))


def stars_text(count=200, seed=1):
    """Stars scattered over the whole area of workunit_text."""
    draw = random.Random(seed).uniform
    places = (galactic(draw(135.1, 229.9), draw(-1.2, 1.2)) for _ in range(count))
    rows = (f"{lon:.6f} {lat:.6f} {2.3 * 19.8 ** draw(0, 1):.6f}\n" for lon, lat in places)
    return f"{count}\n" + "".join(rows)


def version_1_stars():
    """Those of the frozen samples, which lie in one part of the stripe."""
    draw = random.Random(1).uniform
    latitudes = (draw(35, 50) for _ in range(200))
    rows = (f"{draw(207, 208.5) + 0.16 * b:.6f} {b:.6f} {draw(3, 40):.6f}\n" for b in latitudes)
    return "200\n" + "".join(rows)


def parameter_sets(count):
    """`count` different sets, of which the first is VALUES."""
    return [(VALUES[0], VALUES[1] + 0.3 * index / count, *VALUES[2:]) for index in range(count)]


def sets_text(sets):
    return "".join(" ".join(map(repr, values)) + "\n" for values in sets)


def parse_json(text):
    """The objects of --json, one a line. NaN and Infinity, which are not JSON, are refused."""
    def refuse(word):
        raise ValueError(f"{word} is not JSON")
    return [json.loads(line, parse_constant=refuse) for line in text.splitlines()]


def parse_tags(text):
    """(name, words) for each result tag, in order."""
    return [(name, body.split()) for name, body in re.findall(r"^<(\w+)> (.*) </\1>$", text, re.M)]


def result_numbers(reports):
    """The result numbers alone, of each object of --json."""
    return [{key: report[key] for key in RESULT_KEYS} for report in reports]


class StarsiftTest(unittest.TestCase):
    """Each test works in an empty folder of its own."""

    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="starsift-test-")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return name

    def read(self, name):
        return (self.folder / name).read_text()

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())

    def write_inputs(self, **workunit):
        """Writes a workunit and stars under the names that starsift assumes."""
        return (self.write("astronomy_parameters.txt", workunit_text(**workunit)),
                self.write("stars.txt", stars_text()))

    def start(self, *arguments, **popen):
        """Starts starsift; it is killed if it outlives the test."""
        popen = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **popen}
        process = subprocess.Popen([STARSIFT, *map(str, arguments)], cwd=self.folder, text=True,
                                   **popen)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def finish(self, process, status=OK):
        """Waits for a started starsift, which must end with `status` unless that is None."""
        stdout, stderr = process.communicate(timeout=PATIENCE)
        if status is not None:
            self.assertEqual(process.returncode, status, stderr)
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def starsift(self, *arguments, status=OK, **popen):
        return self.finish(self.start(*arguments, **popen), status)

    def reports(self, *arguments):
        """The objects that `starsift run --json` prints."""
        return parse_json(self.starsift("run", "--json", *arguments).stdout)

    def assert_fails(self, arguments, status, *phrases, **popen):
        """starsift must end with `status` and one line of explanation that has every phrase."""
        done = self.starsift(*arguments, status=status, **popen)
        self.assertRegex(done.stderr, r"\Astarsift: [^\n]+\n\Z")
        for phrase in phrases:
            self.assertIn(phrase, done.stderr)
        self.assertFalse(done.stdout)

    def skip_without_gpu(self, done):
        """Skips the test if that run found no GPU, unless the environment requires one."""
        required = "STARSIFT_REQUIRE_OPENCL" if "opencl" in done.args else "STARSIFT_REQUIRE_GPU"
        if done.returncode == GPU_FAILED and os.environ.get(required) != "1":
            self.skipTest(done.stderr.splitlines()[-1])  # warnings may come before the cause

    def wait_until(self, process, event):
        """Returns as soon as event() is true, which must happen while the process runs."""
        deadline = time.monotonic() + PATIENCE
        while not event():
            if process.poll() is not None:
                self.fail(f"starsift ended too soon, with {self.finish(process, None)}")
            self.assertLess(time.monotonic(), deadline, "the event never came")
            time.sleep(0.0005)
