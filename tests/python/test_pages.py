"""Runs the Python of docs/tutorial.md and docs/python.md, and checks what their text says."""
import contextlib
import io
import unittest

from package import PackageTest, examples

import matplotlib
import numpy as np
import starsift

matplotlib.use("agg")


def rms(fit):
    return np.sqrt(np.mean(fit.problem.map()["residual"] ** 2))


class Pages(PackageTest):
    def follow(self, page):
        names = {}
        np.random.seed(1)
        with contextlib.chdir(self.folder), contextlib.redirect_stdout(io.StringIO()):
            for example in examples(page):
                exec(example, names)
        return names

    def test_the_tutorial(self):
        with self.assertWarns(starsift.StarsiftWarning) as caught:
            names = self.follow("tutorial.md")
        smooth, fit = names["smooth"], names["fit"]
        self.assertEqual({str(one.message) for one in caught.warnings
                          if one.category is starsift.StarsiftWarning}, set(smooth.warnings))
        self.assertIn("does not describe these stars", smooth.warnings[0])
        self.assertGreater(rms(smooth), 2)
        self.assertAlmostEqual(rms(fit), 1, delta=0.15)
        self.assertGreater(smooth.bic - fit.bic, 1000)
        self.assertAlmostEqual(len(names["members"]), 5000 / (1 + np.e), delta=300)
        draws = names["posterior"].draws
        truth = starsift.open(names["truth"], self.folder / "stars.fits").file_set
        np.testing.assert_array_less(abs(draws.mean(axis=0) - truth), 3 * draws.std(axis=0))
        np.testing.assert_allclose(draws.std(axis=0)[:5], np.sqrt(fit.covariance.diagonal())[:5],
                                   rtol=0.3)
        self.assertGreater(names["posterior"].log_evidence - smooth.log_likelihood, 500)
        for picture in "smooth.png", "fit.png", "posterior.png":
            self.assertGreater(matplotlib.image.imread(self.folder / picture).std(), 0.05)
        self.assertEqual(self.reports("best.lua", "stars.fits")[0]["search_likelihood"],
                         fit.search_likelihood)

    def test_scipy_emcee_and_dynesty_agree_with_the_fit(self):
        names = self.follow("python.md")
        self.assertLess(max(len(example.splitlines()) for example in examples("python.md")[1:]), 10)
        self.assertEqual(names["sky_fit"].warnings, [])
        self.assertGreater(matplotlib.image.imread(self.folder / "sky.png").std(), 0.05)
        problem = names["problem"]
        fit, results = problem.fit(), names["nested"].results
        self.assertAlmostEqual(-names["best"].fun, fit.log_likelihood, delta=0.01)
        for draws in names["ensemble"].get_chain(discard=100, flat=True), results.samples_equal():
            np.testing.assert_array_less(abs(draws.mean(axis=0) - fit.parameters), fit.errors)
        # Laplace's approximation. dynesty's own error is about 0.25.
        volume = 2 * np.pi * np.sqrt(np.linalg.det(fit.covariance)) / np.diff(problem.bounds).prod()
        self.assertAlmostEqual(results.logz[-1], fit.log_likelihood + np.log(volume), delta=1.5)


if __name__ == "__main__":
    unittest.main()
