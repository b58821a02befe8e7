"""What `fit` says beside its best parameters: rivals, the goodness of fit, and doubtful streams."""
import math
import statistics
import unittest

from fitting import MU, ONE_STREAM, SIGMA, TRUTH, FitTest, changed, lua_text
from support import BAD_CALL, sets_text, workunit_text

FINE_GRID = (100, 120, 10)


class Rivals(FitTest):
    def fit_one_stream_to_twins(self, *flags):
        """Two streams of about equal worth, of which the model can take only one."""
        twins = (*TRUTH[:2], -3.1, 160.0, 20.0, 0.8, 1.0, 0.8, -3.4, 205.0, 20.0, 0.8, 1.0, 0.8)
        self.simulate(workunit_text(twins, FINE_GRID), count=3000)
        bounds = "max = { streams = { { sigma = 2 } } }"
        one = self.write("one", workunit_text(twins[:8], FINE_GRID, extra=bounds))
        return self.fit(one, *flags)

    def test_another_stream_as_good_is_listed_and_takes_the_errors_away(self):
        for flags in ((), ("--start", "random")):
            fit = self.fit_one_stream_to_twins(*flags)
            places = [one["parameters"][MU] for one in (fit, *fit["rivals"])]
            for mu in (160, 205):
                self.assertLess(min(abs(place - mu) for place in places), 3, places)
            self.assertEqual((fit["parameter_status"][MU], fit["errors"][MU]), ("rivalled", None))
        self.assertRegex(self.starsift("fit", "one", "stars.txt").stdout,
                         r"streams\[1\].mu +[\d.]+ +- +a rival optimum")

    def test_a_rival_has_the_likelihood_that_run_gives_it(self):
        fit = self.fit_one_stream_to_twins("--start", "random")
        sets = self.write("sets", sets_text([rival["parameters"] for rival in fit["rivals"]]))
        for rival, report in zip(fit["rivals"], self.reports("one", "stars.txt", "--sets", sets),
                                 strict=True):
            self.assertAlmostEqual(rival["log_likelihood"],
                                   fit["stars"] * math.log(10) * report["search_likelihood"],
                                   delta=1e-4)
            self.assertTrue(-0.01 <= fit["log_likelihood"] - rival["log_likelihood"] <= 20, rival)

    def test_a_wide_stream_has_a_mirror_image(self):
        self.simulate(lua_text(changed(ONE_STREAM, SIGMA, 5.0)), count=5000)
        self.assertIn(True, [rival["mirror_image"] for rival in self.fit("truth")["rivals"]])
        self.assertIn("the mirror image of stream 1",
                      self.starsift("fit", "truth", "stars.txt").stdout)

    def test_more_starts_than_the_default_keep_the_rival_that_it_went_on_from(self):
        wide = changed(changed(TRUTH, SIGMA, 6.0), SIGMA + 6, 8.0)
        bounds = "min = { streams = { { sigma = 1 }, { sigma = 1 } } }"
        self.simulate(workunit_text(wide, FINE_GRID, convolve=10, extra=bounds))
        search = ("--start", "random", "--seed", 3)  # whose rounds miss the best by 2 in ln L
        default = self.fit("truth", *search)
        longer = self.fit("truth", *search, "--starts", default["starts"] + 1)
        self.assertEqual(longer["starts"], default["starts"] + 1)
        self.assertGreaterEqual(longer["log_likelihood"], default["log_likelihood"])

    def test_a_model_without_streams_has_none(self):
        self.simulate(lua_text(TRUTH[:2]))
        self.assertEqual(self.fit("truth")["rivals"], [])


class Goodness(FitTest):
    def test_the_p_value_is_uniform_on_the_models_own_stars(self):
        self.write("truth", workunit_text(ONE_STREAM, FINE_GRID))
        p_values, excesses = [], []
        for seed in range(1, 41):
            self.starsift("simulate", "truth", "--count", 3000, "--seed", seed, "-o", "stars.txt")
            goodness = self.fit("truth", "--starts", 1)["goodness"]
            p_values.append(goodness["p_value"])
            excesses += [(scale["chi_square"] - scale["degrees"]) / math.sqrt(2 * scale["degrees"])
                         for scale in goodness["scales"]]
        gap = max(abs(p - (rank + 0.5) / 40) for rank, p in enumerate(sorted(p_values))) + 0.5 / 40
        self.assertLess(gap, 1.95 / math.sqrt(40), "Kolmogorov's test, at 0.001")
        self.assertLess(abs(statistics.fmean(excesses)), 3.3 / math.sqrt(len(excesses)))

    def test_a_missing_stream_shows(self):
        self.simulate(workunit_text(TRUTH, FINE_GRID), count=5000)
        one = self.write("one", workunit_text(ONE_STREAM, FINE_GRID))
        fit = self.fit(one, "--write-params", "best.lua", "--table", "t.ecsv")
        self.assertLess(fit["goodness"]["p_value"], 1e-6)
        for text in (" ".join(fit["warnings"]), self.read("best.lua"), self.read("t.ecsv")):
            self.assertIn("does not describe these stars", text)
        self.assertIn("see the table's warnings", self.read("t.ecsv").splitlines()[-1])

    def test_too_few_stars_have_no_p_value(self):
        self.simulate(lua_text(TRUTH[:2]), count=8)
        self.assertEqual(self.fit("truth")["goodness"],
                         {"p_value": None, "worst_cell_size": None, "scales": []})


class Streams(FitTest):
    def test_a_very_wide_stream_is_named_background(self):
        self.simulate(lua_text(changed(ONE_STREAM, SIGMA, 18.0),
                               "min = { streams = { { sigma = 12 } } }"))
        fit = self.fit("truth", "--table", "t.ecsv")
        self.assertIn("really background", fit["stream_remarks"][0])
        self.assertIn("really background", self.read("t.ecsv").splitlines()[-1])

    def test_the_table_overwrites_no_input(self):
        self.simulate(lua_text(), count=100)
        self.assert_fails(["fit", "truth", "stars.txt", "--table", "stars.txt"], BAD_CALL,
                          "is an input")


if __name__ == "__main__":
    unittest.main()
