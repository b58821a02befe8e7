"""No number that is not a likelihood leaves unmarked, and none wins a fit."""
import random

from areas import STREAM, box, cut, model
from support import BAD_INPUT, ROOT, STOPPED, StarsiftTest, parse_json, sets_text

SIMULATED = ROOT / "tests/samples/simulated"
STARS = SIMULATED / "one-stream.txt"
THIN = (-2, 172.9, 20, 1.0, 2.0, 0.15)


class SoundnessTest(StarsiftTest):
    def answer(self, command, text, stars=STARS, *flags):
        done = self.starsift(command, self.write("model.lua", text), stars, "--json", *flags)
        (report,) = parse_json(done.stdout)
        return report

    def assert_refused(self, text, phrase, commands=("run", "fit", "separate"), stars=STARS):
        for command in commands:
            with self.subTest(command=command, phrase=phrase):
                self.assert_fails([command, self.write("model.lua", text), stars], BAD_INPUT,
                                  phrase)


class Area(SoundnessTest):
    def test_cuts_take_away_their_union_within_the_stripe(self):
        for cuts in ([cut(172, 176)], [cut(172, 175), cut(173, 176)], [cut(172, 176, nu=2.5)],
                     [cut(172 + 360, 176 + 360)], [cut(172, 176)] * 2):
            report = self.answer("run", model(box(), *cuts), SIMULATED / "with-a-hole.txt")
            self.assertAlmostEqual(report["search_likelihood"], -2.6842, places=4, msg=cuts)
            self.assertTrue(report["sound"])

    def test_a_volume_that_cannot_be_is_refused(self):
        self.assert_refused(model(box(), cut(100, 130)), "cut 1 lies outside the stripe")
        self.assert_refused(model(box(), cut(135, 230)), "cover the whole stripe")
        self.assert_refused(model(box(r=(16, 25))), "end it by magnitude 23.88")

    def test_a_fit_is_refused_where_the_stars_do_not_fill_the_area(self):
        plain = "wedge = 19"
        self.assert_refused(model(box(mu=(135, 260))), "mu_max is 260", ["fit"])
        self.assert_refused(model(box(nu=2.5)), "the area's nu_m", ["fit"])
        self.assert_refused(model(box(r=(2.3, 40)), head=plain), "not kpc", ["fit"])

    def test_pictures_and_tables_of_such_an_area_come_with_a_warning(self):
        self.write("model.lua", model(box(r=(2.3, 40)), head="wedge = 19"))
        for call in ("plot", "separate", "sweep --vary q=0.5:0.6:2"):
            done = self.starsift(*call.split(), "model.lua", STARS, "-o", "out")
            self.assertRegex(done.stderr, "warning: model.lua: .*not kpc")

    def test_that_verdict_rests_on_the_stars_and_not_on_the_start(self):
        heavy = [(3, *STREAM[1:])]
        self.assert_refused(model(box(mu=(135, 260)), streams=heavy), "mu_max is 260", ["fit"])
        self.write("truth.lua", model(halo=(0.9999, 1), streams=heavy))
        self.starsift("simulate", "truth.lua", "--count", 20000, "-o", "drawn.txt")
        self.assertTrue(self.answer("fit", model(halo=(0.9, 0.5)), "drawn.txt")["sound"])

    def test_a_margin_that_lacks_a_few_in_a_hundred_is_empty(self):
        self.write("truth.lua", model())
        self.starsift("simulate", "truth.lua", "--count", 5000, "--seed", 2, "-o", "drawn.txt")
        self.assert_refused(model(box(r=(16, 23.5))), "r_max is 23.5", ["fit"], "drawn.txt")


class Stars(SoundnessTest):
    def test_another_stripes_are_refused(self):
        self.assert_refused(model(head="wedge = 18"), "SDSS stripe 19")

    def test_most_outside_are_refused_unless_a_flag_says_what_to_do(self):
        text = model(box((200, 230)), streams=())
        self.assert_refused(text, "mostly beyond its limits in mu")
        self.assertGreater(self.answer("fit", text, STARS, "--inside-only")["stars_left_out"], 100)
        self.assertFalse(self.answer("run", text, STARS, "--all-stars")["sound"])

    def test_a_fit_leaves_out_those_in_a_cut(self):
        text = model(box(), cut(167, 173))
        fit = self.answer("fit", text, STARS, "--write-params", "best.lua")
        self.assertEqual((fit["stars"], fit["stars_left_out"], fit["sound"]), (174, 26, True))
        self.assertAlmostEqual(fit["search_likelihood"], -2.6094, places=4)
        self.assertAlmostEqual(fit["parameters"][-1], 1.56, places=2)
        self.assertEqual(self.reports("best.lua")[0]["search_likelihood"], fit["search_likelihood"])
        self.assertIn("26 left out", self.starsift("fit", "model.lua", STARS).stdout)
        self.assertIn("most of the stars of stream 1", self.answer("run", text)["flaw"])

    def test_a_fit_or_a_sample_that_counts_many_says_so(self):
        text = model(box((165, 230)), streams=())
        fit = self.answer("fit", text, STARS, "--all-stars")
        self.assertEqual((fit["stars"], fit["sound"]), (200, False))
        sample = self.answer("sample", text, STARS, "--all-stars", "--draws", 100)
        for report in fit, sample:
            self.assertRegex("\n".join(report["warnings"]), "no likelihood: .*outside the area")

    def test_one_past_the_modified_fits_reach_is_named_or_left_out(self):
        stars = self.write("far.txt", STARS.read_text() + "215.67 50.61 95\n")
        report = self.answer("run", model(), stars)
        self.assertEqual((report["search_likelihood"], report["sound"]), (-999, False))
        self.assertIn("star 201", report["warnings"][0])
        self.assertEqual(self.answer("fit", model(), stars)["search_likelihood"],
                         self.answer("fit", model())["search_likelihood"])


class Parameters(SoundnessTest):
    def test_a_stream_that_the_grid_cannot_normalise(self):
        stars = SIMULATED / "thin-stream.txt"
        coarse, fine = (model(box(steps=steps), streams=[THIN])
                        for steps in ((70, 20, 4), (70, 800, 320)))
        report = self.answer("run", coarse, stars)
        self.assertAlmostEqual(report["search_likelihood"], -1.846, places=3)
        self.assertFalse(report["sound"])
        self.assertIn("too coarse to normalise stream 1", report["warnings"][0])
        self.assertRegex(self.starsift("run", "model.lua", stars).stdout, r"fitness .*unsound")
        self.assert_refused(coarse, "more steps", ["fit", "separate"], stars)

        report = self.answer("run", fine, stars)
        self.assertAlmostEqual(report["search_likelihood"], -2.542, places=3)
        self.assertEqual((report["sound"], report["flaw"], report["warnings"]), (True, None, []))
        self.assertAlmostEqual(self.answer("fit", fine, stars)["parameters"][-1], 0.15, delta=0.03)

    def test_a_chance_clump_that_is_too_thin_for_the_grid_only_warns(self):
        self.write("truth.lua", model(box(steps=(70, 800, 320)), streams=[(-6.3, *THIN[1:])]))
        self.starsift("simulate", "truth.lua", "--count", 20000, "-o", "drawn.txt")
        start = model(box(steps=(70, 200, 8)), streams=[(-5, *THIN[1:5], 0.5)])
        fit = self.answer("fit", start, "drawn.txt", "--starts", 1)
        self.assertGreater(fit["stream_stars"][0], 25)
        self.assertIn("as thin as the grid can normalise", " ".join(fit["warnings"]))

    def test_an_integral_that_is_pure_rounding_is_zero_by_either_method(self):
        text = model(box((140, 220), steps=(50, 200, 16)), box((168, 182), steps=(50, 35, 16)),
                     streams=[(-5, 175, 25, 1.0, 2.0, 0.25)], head="wedge = 10")
        stars = SIMULATED / "stream-in-cut.txt"
        reduced, grid = (self.answer("run", text, stars, "--method", method)
                         for method in ("reduced", "grid"))
        self.assertEqual((reduced["stream_integral"], grid["stream_integral"]), ([0], [0]))
        self.assertLess(reduced["points"], grid["points"] / 10)

    def test_a_negative_density_is_marked_and_stops_no_bundle(self):
        self.write("model.lua", model())
        sets = sets_text([(share, 0.56, *STREAM) for share in (0.997, 1.001, 1, -0.001)])
        reports = self.reports("model.lua", STARS, "--sets", self.write("sets", sets))
        self.assertEqual([report["sound"] for report in reports], [True, False, True, False])
        self.assertIn("negative", reports[1]["flaw"])
        self.assertIn("2 of the 4 sets", reports[0]["warnings"][0])
        self.assert_fails(["plot", "model.lua", STARS, "-o", "wedge.svg", "-p", 1.001, 0.56,
                           *STREAM], BAD_INPUT, "share outside 0 to 1")
        for terms in ("c = -1e-7", "a = 0.01, b = -0.401, c = 4.0197"):  # the last, only near 20
            aux = model().replace("q = 0.56", f"q = 0.56, {terms}")
            self.assertIn("negative", self.answer("run", aux)["flaw"])

    def test_a_sweep_marks_such_points(self):
        self.write("model.lua", model())
        table = self.starsift("sweep", "model.lua", STARS, "--vary", "epsilon=0.999:1.001:3").stdout
        self.assertEqual([row.split(",")[-1] for row in table.split()], ["sound", "1", "1", "0"])

    def test_a_fit_keeps_out_of_them_whatever_its_bounds(self):
        self.write("halo.lua", model(streams=(), halo=(1, 0.56)))
        self.starsift("simulate", "halo.lua", "--count", 3000, "-o", "halo.txt")
        # With half of the near stars gone, a negative disk would fit best.
        rows = self.read("halo.txt").splitlines()[1:]
        kept = [row for i, row in enumerate(rows) if i % 2 or float(row.split()[2]) > 5]
        text = model(streams=(), head="wedge = 19; modfit = true; "
                                      "max = { background = { epsilon = 1.1 } }")
        fit = self.answer("fit", text, self.write("far.txt", "\n".join(kept)))
        self.assertTrue(0.9999 < fit["parameters"][0] <= 1)

    def test_sound_sets_have_the_integrals_of_a_finer_grid(self):
        draw = random.Random(1).uniform
        sets = [(1 - 10 ** draw(-4, -1), draw(0.1, 1.5), 0, draw(125, 240), 10 ** draw(0.3, 1.9),
                 draw(0, 3.2), draw(0, 6.3), 10 ** draw(-1, 1.3)) for _ in range(150)]
        self.write("sets", sets_text(sets))

        def evaluate(steps):
            self.write("model.lua", model(box(steps=steps)))
            return self.reports("model.lua", STARS, "--sets", "sets", "--tolerance", 1e-4)

        truths, marked = evaluate((2800, 16000, 1000)), 0
        for steps in ((700, 800, 320), (220, 300, 8), (20, 40, 4)):
            for values, report, truth in zip(sets, evaluate(steps), truths):
                if report["search_likelihood"] == -999:
                    continue
                worst = max(abs(truth["background_integral"] / report["background_integral"] - 1),
                            abs(truth["stream_integral"][0] / report["stream_integral"][0] - 1))
                marked += not report["sound"]
                self.assertTrue(worst < 0.018 if report["sound"] else worst > 0.007,
                                (steps, values))
        self.assertGreater(marked, 30)


class Starts(SoundnessTest):
    def test_equal_streams_get_a_search(self):
        text = model(box((140, 220), steps=(40, 60, 8)), streams=[(-2, 150, 15, 1.5, 1.5, 3)] * 3,
                     head="wedge = 10", halo=(0.99, 0.5))
        fit = self.answer("fit", text, SIMULATED / "three-streams.txt")
        self.assertAlmostEqual(fit["search_likelihood"], -2.750265, places=6)
        for found, mu in zip(sorted(fit["parameters"][3::6]), (155, 180, 205)):
            self.assertAlmostEqual(found, mu, delta=1)

    def test_added_streams_are_seeded_even_for_one_start(self):
        fit = self.answer("fit", model(), STARS, "--streams", 3, "--starts", 1)
        self.assertGreater(fit["search_likelihood"],
                           self.answer("fit", model())["search_likelihood"] + 1e-3)

    def test_a_time_limit_that_leaves_no_fit_writes_none(self):
        self.write("model.lua", model())
        self.assert_fails(["fit", "model.lua", STARS, "--start", "random", "--time-limit", 0.001,
                           "--write-params", "best.lua"], STOPPED, "give it longer")
        self.assertNotIn("best.lua", self.files())
