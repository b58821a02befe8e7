"""starsift gives the results that MilkyWay@home's application gave; see samples/upstream."""
import json
import unittest

from support import RESULT_KEYS, ROOT, StarsiftTest

SAMPLES = ROOT / "tests/samples/upstream"

# Upstream's Gauss-Legendre weights are off by about 1e-11, and it prints 15 decimals.
TOLERANCES = {"grid": 3e-11, "reduced": 2e-10}
LAST_DECIMAL = 1e-15


def lattice_stars(longitude, latitude):
    """200 stars spread over a 10-degree square of sky with this corner, from 3 to 43 kpc."""
    rows = (f"{longitude + i * 37 % 200 / 20} {latitude + i * 91 % 200 / 20} {3 + i / 5:.1f}\n"
            for i in range(200))
    return "200\n" + "".join(rows)


def as_list(value):
    return value if isinstance(value, list) else [value]


class UpstreamTest(StarsiftTest):
    def assert_agrees(self, report, expected, tolerance):
        for key in RESULT_KEYS:
            self.assertEqual(len(as_list(report[key])), len(as_list(expected[key])), key)
            for ours, theirs in zip(as_list(report[key]), as_list(expected[key])):
                allowed = tolerance * (abs(theirs) if key.endswith("integral") else 1)
                self.assertAlmostEqual(ours, theirs, delta=allowed + LAST_DECIMAL, msg=key)

    def test_recorded_results(self):
        cases = json.loads((SAMPLES / "results.json").read_text())
        self.assertTrue(cases)
        for case in cases:
            stars = self.write("stars.txt", lattice_stars(*case["star_corner"]))
            for method, tolerance in TOLERANCES.items():
                with self.subTest(file=case["file"], flags=case["flags"], method=method):
                    [report] = self.reports(SAMPLES / case["file"], stars, "--method", method,
                                            "--all-stars", *case["flags"])
                    self.assert_agrees(report, case, tolerance)


if __name__ == "__main__":
    unittest.main()
