"""The result file of a search: `fit --result`, and what judges it."""
import re
import unittest

from fitting import ONE_STREAM, SIGMA, FitTest, changed, classic_text, lua_text
from results import ResultTest, marks_in, resealed, with_fitness, with_found, with_marks
from support import BAD_CALL, BAD_INPUT, REFUSED, ROOT, sets_text, version_1_stars, workunit_text

SEARCH = ("--start", "random", "--starts", 3, "--seed", 2**64 - 1)


def line(label, text):
    return re.search(rf"^{label} (.*)$", text, re.M)[1]


class SearchResult(FitTest):
    server, assert_server_fails = ResultTest.server, ResultTest.assert_server_fails

    def setUp(self):
        super().setUp()
        self.simulate(lua_text(), count=500)
        self.report = self.fit("truth", *SEARCH, "--result", "good")
        self.good = self.read("good")

    def assert_refused(self, text, *phrases):
        self.assert_fails(("verify", "truth", self.write("bad", text)), REFUSED, *phrases)

    def test_it_holds_the_order_and_the_best_fit(self):
        order = [line(label, self.good) for label in ("kind", "start", "starts", "seed")]
        self.assertEqual(order, ["search", "random", "3", str(2**64 - 1)])
        self.assertEqual(tuple(map(float, line("from", self.good).split())), ONE_STREAM)
        self.assertEqual(list(map(float, line("parameters", self.good).split())),
                         self.report["parameters"])
        self.assertEqual(float(line("fitness", self.good)), self.report["search_likelihood"])
        self.starsift("verify", "truth", "good")
        self.server("compare", "good", "good")

    def test_another_number_of_streams_is_given_to_verify_too(self):
        self.fit("truth", "--streams", 0, "--starts", 2, "--result", "bare")
        self.assert_refused(self.read("bare"), "stream_count is 0, not 1")
        self.starsift("verify", "truth", "bare", "--streams", 0)

    def test_the_frozen_sample_still_holds(self):
        self.write("stars.txt", version_1_stars())
        self.starsift("verify", "truth", ROOT / "tests/samples/version-1-search.result")

    def test_the_frozen_trail_still_holds(self):
        """If the climbs have changed, raise CLIMB_VERSION in src/fit/trail.h."""
        self.write("stars.txt", (ROOT / "tests/samples/simulated/one-stream.txt").read_text())
        for name, is_retraced in (("search", False), ("climbs-2-search", True)):
            done = self.starsift("verify", "truth", ROOT / f"tests/samples/version-2-{name}.result")
            self.assertEqual("not checked" not in done.stderr, is_retraced)

    def test_more_starts_than_its_file_has_room_for_are_refused_at_once(self):
        self.assert_fails(("fit", "truth", "--streams", 20, "--starts", 4000000, "--result", "r"),
                          BAD_CALL, "room for --starts")

    def test_starts_that_were_not_climbed_are_refused_whatever_the_rounding(self):
        search = ("truth", "--start", "random", "--starts", 200)
        self.fit(*search, "--seed", 1, "--result", "other")
        for simd in ("portable", "auto"):
            self.fit(*search, "--simd", simd, "--result", "honest")
            self.starsift("verify", "truth", "honest")
        honest, others = self.read("honest"), iter(marks_in(self.read("other")))
        self.assert_refused(with_marks(honest, lambda _, word: next(others)), "not all climbed")
        for skip in (lambda number, word: word if number < 40 else "A",
                     lambda number, word: word if number % 5 == 0 else "A",
                     lambda _, word: word[0]):
            self.assert_refused(with_marks(honest, skip), "not all climbed")
        self.assert_refused(resealed(honest.replace("target -999", "target -1")), "aims higher")

    def test_a_trail_must_be_whole(self):
        marks = "marks " + line("marks", self.good)
        for old, new, cause in ((marks, marks + " A", "only 3 words"),
                                (marks, "marks A A", "3 words"), (marks, "marks A A ?", "base64"),
                                (marks, "marks A A " + "B" * 17, "1 to 16 digits"),
                                ("starts 3", "starts 2", "rounds have 3 starts, not 2"),
                                ("starts 3", "starts 4", "'round' should follow"),
                                ("parents 0", "parents 17", "from 0 to 16")):
            self.assert_refused(resealed(self.good.replace(old, new)), cause)

    def test_another_releases_trail_is_not_retraced_and_verify_says_so(self):
        self.write("later", resealed(re.sub(r"climb_version \d+", "climb_version 999", self.good)))
        self.assertIn("not checked", self.starsift("verify", "truth", "later").stderr)

    def test_a_false_fitness_is_refused(self):
        false = self.report["search_likelihood"] + 2e-7
        self.assert_refused(with_fitness(self.good, 0, false), "is given as")
        self.assert_refused(with_fitness(self.good, 0, -999), "finite fitness")

    def test_a_true_fitness_outside_the_bounds_is_refused(self):
        wide = sets_text([changed(ONE_STREAM, SIGMA, 30)])
        fitness = self.fitness("truth", "--sets", self.write("wide", wide))
        forged = self.good.replace(line("parameters", self.good), wide.strip())
        self.assert_refused(with_fitness(forged, 0, fitness), "sigma is 30, outside its bounds")

    def test_made_up_values_with_their_true_fitness_are_refused(self):
        best = self.report["parameters"]
        nudged = (changed(best, place, best[place] * 0.99) for place in range(len(best)))
        for values in (ONE_STREAM, changed(best, SIGMA, 25), *nudged):
            fitness = self.fitness("truth", "--sets", self.write("sets", sets_text([values])))
            self.assert_refused(with_found(self.good, values, fitness), "a step away")

    def test_honest_searches_hold_on_bounds_at_jumps_and_with_other_rounding(self):
        self.write("bounded", lua_text(extra="max = { streams = { { r = 15, sigma = 1.5 } } }"))
        self.write("jumping", classic_text())
        for workunit, *flags in (("truth",), ("bounded",), ("jumping", "-y")):
            for start in ("file", "random"):
                self.fit(workunit, *flags, "--start", start, "--starts", 2, "--simd", "portable",
                         "--result", "honest")
                self.starsift("verify", workunit, "honest", *flags)

    def test_it_is_held_against_the_stars_that_it_counted_unless_they_are_named(self):
        self.write("short", self.read("truth").replace("mu_min = 135", "mu_min = 142"))
        for flag, other in (("--all-stars", "--inside-only"), ("--inside-only", "--all-stars")):
            stars = self.fit("short", flag, "--result", "result")["stars"]
            self.assertIn(f"on {stars} stars", self.starsift("verify", "short", "result").stdout)
            done = self.starsift("verify", "short", "result", other, status=REFUSED)
            self.assertIn("star_count", done.stderr)

    def test_other_orders_do_not_match(self):
        self.starsift("run", "truth", "--result", "bundle")
        self.assert_server_fails(("compare", "good", "bundle"), "kind is bundle, not search")
        self.fit("truth", *SEARCH, "--starts", 4, "--result", "longer")
        self.assert_server_fails(("compare", "good", "longer"), "starts is 4, not 3")
        for old, new, cause in (("start random", "start file", "start is file, not random"),
                                (f"seed {2**64 - 1}", f"seed {2**64 - 2}", "seed is"),
                                (f"seed {2**64 - 1}", f"seed {2**64}", "fits in 64 bits"),
                                (f"seed {2**64 - 1}", "seed -1", "fits in 64 bits"),
                                ("set_count 1", "set_count 2", "a search has one set")):
            self.write("other", resealed(self.good.replace(old, new)))
            self.assert_server_fails(("compare", "good", "other"), cause)

    def test_a_search_that_finds_nothing_on_the_workunits_own_grid_fails(self):
        self.write("coarse", workunit_text(ONE_STREAM, (2, 2, 1), convolve=10))
        done = self.starsift("fit", "coarse", "stars.txt", *SEARCH, "--result", "none",
                             status=BAD_INPUT)
        self.assertRegex(done.stderr, r"\Astarsift: .*grid.*\n\Z")
        self.assertFalse(done.stdout)
        self.assertNotIn("none", self.files())

    def test_a_search_that_may_be_cut_short_has_no_result_file(self):
        self.assert_fails(("fit", "truth", "--result", "cut", "--time-limit", 9), BAD_CALL,
                          "--time-limit")


if __name__ == "__main__":
    unittest.main()
