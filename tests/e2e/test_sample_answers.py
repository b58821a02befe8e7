"""`sample` against sums over a grid of `run`'s fitnesses, which share none of its code."""
import csv
import itertools
import math
import subprocess
import sys
import unittest

from fitting import ONE_STREAM, TWINS, SampleTest, changed
from support import ROOT, STARSIFT, sets_text, workunit_text

GRID = (60, 80, 6)
KEYS = ("epsilon", "mu", "r", "theta", "phi", "sigma")


def midpoints(low, high, count):
    return [low + (high - low) * (i + 0.5) / count for i in range(count)]


def held_except(values, bounds):
    """A workunit in which only the places that have bounds can move."""
    def table(end):
        ends = [bounds.get(i, (value, value))[end] for i, value in enumerate(values)]
        streams = ("{ " + ", ".join(map("{} = {}".format, KEYS, ends[first:])) + " }"
                   for first in range(2, len(values), 6))
        return (f"{{ background = {{ epsilon = {ends[0]}, q = {ends[1]} }}, "
                f"streams = {{ {', '.join(streams)} }} }}")
    return workunit_text(values, GRID, convolve=10, extra=f"min = {table(0)}\nmax = {table(1)}")


class Quadrature(SampleTest):
    def compare(self, values, bounds, density=lambda a, b: 1, flags=(), steps=(70, 70)):
        """Checks ln Z. Returns the draws, and the grid's points with their weights."""
        self.write("held", held_except(values, bounds))
        sample = self.sample("held", "-o", "draws.csv", *flags)
        one, other = bounds
        points = list(itertools.product(*(midpoints(*bounds[place], count)
                                          for place, count in zip(bounds, steps))))
        sets = sets_text([changed(changed(values, one, a), other, b) for a, b in points])
        logs = [sample["stars"] * math.log(10) * report["search_likelihood"] for report in
                self.reports("held", "stars.txt", "--sets", self.write("sets", sets))]
        peak = max(logs)
        masses = [density(*point) * math.exp(log - peak) for point, log in zip(points, logs)]
        total = sum(masses)
        self.assertLess(sample["log_evidence_error"], 0.05)
        self.assertAlmostEqual(sample["log_evidence"],
                               peak + math.log(total / sum(density(*point) for point in points)),
                               delta=0.1)
        draws = [[float(row[place]) for place in bounds]
                 for row in list(csv.reader(self.read("draws.csv").splitlines()))[1:]
                 if not row[0].startswith("#")]
        return draws, [(point, mass / total) for point, mass in zip(points, masses)]

    def assert_same_share(self, draws, grid, holds):
        wanted = sum(weight for point, weight in grid if holds(*point))
        self.assertTrue(0.03 < wanted < 0.97, wanted)
        self.assertAlmostEqual(sum(holds(*draw) for draw in draws) / len(draws), wanted,
                               delta=4 * math.sqrt(wanted * (1 - wanted) / 1000))

    def test_priors_and_a_peak_that_leans_on_a_bound(self):
        self.simulate(workunit_text((1, 0.6), GRID, convolve=10), count=300)
        draws, grid = self.compare(
            (0.997, 0.6), {0: (0.98, 1), 1: (0.4, 0.9)},
            lambda share, q: math.exp(-((share - 0.99) / 0.004) ** 2 / 2) / q,
            ("--priors", "epsilon=normal:0.99:0.004, q=log-uniform"), steps=(200, 50))
        self.assert_same_share(draws, grid, lambda share, q: share > 0.999)
        self.assert_same_share(draws, grid, lambda share, q: q > 0.62)

    def test_two_optima_get_their_weights(self):
        self.simulate(workunit_text(TWINS, GRID, convolve=10), count=400)
        draws, grid = self.compare(TWINS[:8], {3: (140, 225), 4: (12, 32)}, steps=(170, 40))
        self.assert_same_share(draws, grid, lambda mu, r: mu < 182.5)
        self.assert_same_share(draws, grid, lambda mu, r: r < 20)

    def test_an_axis_and_its_mirror_image(self):
        values = changed(ONE_STREAM, 7, 5.0)
        self.simulate(workunit_text(values, GRID, convolve=10), count=300)
        draws, grid = self.compare(values, {5: (0, math.pi), 6: (0, math.pi)},
                                   lambda theta, phi: math.sin(theta))
        self.assert_same_share(
            draws, grid, lambda theta, phi: abs(math.cos(theta)) > math.cos(math.pi * 18 / 70))

    def test_streams_that_can_trade_places_are_counted_in_both_orders_but_reported_in_one(self):
        self.simulate(workunit_text(TWINS, GRID, convolve=10), count=1000)
        draws, grid = self.compare(TWINS, {3: (140, 225), 9: (140, 225)}, steps=(85, 85))
        self.assertTrue(all(first < second for first, second in draws))
        self.assert_same_share(draws, grid, lambda a, b: min(a, b) < 158)

    def test_a_peak_on_the_join_of_an_angles_bounds_is_whole(self):
        values = changed(ONE_STREAM, 6, 0.0)
        self.simulate(workunit_text(values, GRID, convolve=10), count=1000)
        draws, _ = self.compare(values, {2: (-2, -0.5), 6: (0, math.tau)},
                                lambda epsilon, phi: 1 / (1 + math.cosh(epsilon)), steps=(20, 300))
        self.assertTrue(0.1 < sum(math.sin(phi) < 0 for _, phi in draws) / len(draws) < 0.9)

    def test_a_peak_far_out_in_a_normal_prior(self):
        self.simulate(workunit_text((0.997, 0.6), GRID, convolve=10), count=2000)
        self.compare((0.997, 0.6), {0: (0.995, 1), 1: (0.1, 0.7)},
                     lambda share, q: math.exp(-((q - 0.2) / 0.02) ** 2 / 2),
                     ("--priors", "q=normal:0.2:0.02"), steps=(80, 100))

    def test_streams_with_different_priors_keep_their_names(self):
        self.simulate(workunit_text(TWINS, GRID, convolve=10), count=1000)
        draws, _ = self.compare(TWINS, {3: (140, 225), 9: (140, 225)},
                                lambda a, b: math.exp(-((a - 205) ** 2 + (b - 160) ** 2) / 50),
                                ("--priors", "s1.mu=normal:205:5,s2.mu=normal:160:5"), (85, 85))
        self.assertTrue(all(first > second for first, second in draws))

    def test_weight_and_width(self):
        self.simulate(workunit_text(ONE_STREAM, GRID, convolve=10), count=300)
        draws, grid = self.compare(ONE_STREAM, {2: (-4, 1), 7: (1, 6)},
                                   lambda epsilon, sigma: 1 / (1 + math.cosh(epsilon)))
        self.assert_same_share(draws, grid, lambda epsilon, sigma: epsilon < -1.0)


class Calibration(unittest.TestCase):
    def test_intervals_cover_truths_that_are_drawn_from_the_prior(self):
        done = subprocess.run([sys.executable, ROOT / "tests/bench/calibration.py", STARSIFT,
                               "--stripes", "12", "--stars", "3000", "--flags=--draws 100"],
                              capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)


if __name__ == "__main__":
    unittest.main()
