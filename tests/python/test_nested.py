"""`sample` against dynesty's nested sampling."""
import unittest

from package import MODEL, PackageTest

import dynesty
import numpy as np
import starsift

STREAM = {"epsilon": -2.6, "mu": 160, "r": 20, "theta": 1.57, "phi": 1.3, "sigma": 1.5}
MU, R = 3, 4  # their places in a set


class Nested(PackageTest):
    def test_two_optima_have_dynestys_weights_and_evidence(self):
        twins = {**MODEL, "streams": [STREAM, {**STREAM, "mu": 205}]}
        low, high = ({"background": MODEL["background"], "streams": [{**STREAM, "mu": mu, "r": r}]}
                     for mu, r in ((140, 12), (225, 32)))
        problem = starsift.open({**MODEL, "streams": [STREAM], "min": low, "max": high},
                                starsift.simulate(twins, 150, seed=1), inside_only=True)
        sample = problem.sample()

        def log_likelihood(shares):
            lower, upper = problem.bounds[[MU, R]].T
            values = problem.start.copy()
            values[[MU, R]] = lower + shares * (upper - lower)
            return problem.log_posterior(values)
        nested = dynesty.NestedSampler(log_likelihood, lambda shares: shares, 2, nlive=1000,
                                       rstate=np.random.default_rng(1))
        nested.run_nested(print_progress=False)
        theirs = nested.results

        self.assertAlmostEqual(sample.log_evidence, theirs.logz[-1],
                               delta=3 * np.hypot(sample.log_evidence_error, theirs.logzerr[-1]))
        first = theirs.importance_weights()[theirs.samples[:, 0] < 0.5].sum()
        left, valley, right = (theirs.importance_weights() @ (abs(theirs.samples[:, 0] - at) < 0.05)
                               for at in ((mu - 140) / 85 for mu in (160, 182.5, 200)))
        self.assertLess(3 * valley, min(left, right))
        self.assertAlmostEqual(np.mean(sample.draws[:, MU] < 182.5), first,
                               delta=4 * np.sqrt(first * (1 - first) * 2 / 1000))


if __name__ == "__main__":
    unittest.main()
