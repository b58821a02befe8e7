"""What `starsift fit` finds and reports."""
import math

from fitting import (EPSILON, MU, ONE_STREAM, PHI, SIGMA, THETA, TRUTH, FitTest, changed,
                     classic_text, fit_numbers, lua_text)
from support import (BAD_CALL, BAD_INPUT, CANNOT_WRITE, parse_json, sets_text,
                     workunit_text)


class Recovery(FitTest):
    def test_random_starts_recover_the_truth(self):
        self.simulate(workunit_text(TRUTH, (100, 120, 20), convolve=60), count=10000)
        fit = self.fit("truth", "--start", "random", "--starts", 8)
        self.assertGreater(fit["search_likelihood"], self.fitness("truth"))
        self.assertGreater(fit["starts_at_optimum"], 1)
        self.assertEqual(fit["hessian"], "definite")

        values, errors = fit["parameters"], fit["errors"]
        order = [0, 1, *(range(2, 14) if values[MU] < values[MU + 6] else
                         (*range(8, 14), *range(2, 8)))]
        pulls = [(values[i] - true) / errors[i] for i, true in zip(order, TRUTH)]
        self.assertLess(max(map(abs, pulls)), 3.5, pulls)
        self.assertGreater(sum(pull * pull for pull in pulls), 3, "the errors are far too large")

    def test_a_step_along_the_covariance_costs_half_a_unit_of_log_likelihood(self):
        self.simulate(lua_text())
        fit = self.fit("truth")
        sigmas = 0.05
        sets = [[value + sign * sigmas * covariance / math.sqrt(row[i])
                 for value, covariance in zip(fit["parameters"], row)]
                for i, row in enumerate(fit["covariance"]) for sign in (1, -1)]
        reports = self.reports("truth", "stars.txt", "--sets", self.write("sets", sets_text(sets)))
        for report in reports:
            loss = 2000 * math.log(10) * (fit["search_likelihood"] - report["search_likelihood"])
            self.assertAlmostEqual(loss / sigmas ** 2, 0.5, delta=0.03)

    def test_star_counts_and_bic(self):
        self.simulate(lua_text())
        fit = self.fit("truth")
        weight = math.exp(fit["parameters"][EPSILON])
        self.assertAlmostEqual(fit["stream_stars"][0], 2000 * weight / (1 + weight))
        self.assertAlmostEqual(fit["background_stars"] + fit["stream_stars"][0], 2000)
        self.assertAlmostEqual(fit["bic"], 8 * math.log(2000)
                               - 2 * 2000 * math.log(10) * fit["search_likelihood"], places=6)

    def test_bic_prefers_the_true_number_of_streams(self):
        self.simulate(workunit_text(ONE_STREAM, (100, 800, 32), convolve=10))  # for thin clumps
        fits = [self.fit("truth", "--streams", count, "--starts", 3) for count in range(3)]
        self.assertEqual([len(fit["parameters"]) for fit in fits], [2, 8, 14])
        self.assertGreater(fits[2]["search_likelihood"], fits[1]["search_likelihood"] - 1e-9)
        self.assertIs(min(fits, key=lambda fit: fit["bic"]), fits[1])

    def test_only_the_seed_decides_a_random_start(self):
        wide = "min = { streams = { { sigma = 4 } } }"  # which is quick to integrate
        self.simulate(lua_text(extra=wide), count=300)
        other_values = self.write("other", lua_text((0.5, 1.5, 0, 400, -7, 9, 9, 0), wide))
        flags = ("--start", "random", "--starts", 16)  # most build on others
        fit = fit_numbers(self.fit("truth", *flags, "--threads", 1))
        self.assertEqual(fit_numbers(self.fit(other_values, *flags, "--threads", 5)), fit)
        self.assertNotEqual(fit_numbers(self.fit("truth", *flags, "--seed", 1)), fit)

    def test_one_start_is_told_how_to_look_further(self):
        self.simulate(lua_text(), count=300)
        for start, advice in (("file", "--start random looks"), ("random", "More --starts look")):
            done = self.starsift("fit", "truth", "stars.txt", "--start", start, "--starts", 1)
            self.assertIn(advice, done.stdout)

    def test_many_stars_are_searched_on_a_lattice_and_finished_exactly(self):
        self.simulate(lua_text(), count=26000)
        fit = self.fit("truth", "--start", "random", "--starts", 3)
        self.assertAlmostEqual(fit["search_likelihood"], self.fit("truth")["search_likelihood"],
                               delta=1e-9)

    def test_a_broken_power_law_fits_without_a_gradient(self):
        model = "model = 'classic'; broken_power_law = true; background = "
        model += "{ innerPower = 2, outerPower = 4, "
        self.simulate(lua_text(ONE_STREAM, model + "q = 0.6, r0 = 20 }"))
        far = self.write("far", lua_text(ONE_STREAM, model + "q = 0.9, r0 = 9 }"))
        fit = self.fit(far)
        self.assertGreater(fit["search_likelihood"], self.fitness("truth"))
        self.assertEqual(fit["parameter_status"],
                         ["not_smooth"] * 2 + ["inside"] * 4 + ["rivalled", "inside"])
        self.assertEqual(fit["errors"][:2], [None] * 2)


class Bounds(FitTest):
    def test_a_parameter_on_a_bound_is_named_and_has_no_error(self):
        self.simulate(lua_text())
        tight = self.write("tight", lua_text(extra="max = { streams = { { sigma = 1.5 } } }"))
        fit = self.fit(tight)
        self.assertEqual(fit["parameters"][SIGMA], 1.5)
        self.assertEqual(fit["parameter_status"][SIGMA], "upper_bound")
        self.assertEqual([error is None for error in fit["errors"]], [False] * 2 + [True] * 6)
        self.assertEqual(fit["parameter_status"][MU], "bounded")
        done = self.starsift("fit", tight, "stars.txt")
        self.assertRegex(done.stdout, r"streams\[1\].sigma +1.5 +- +on its upper bound")
        self.assertIn("streams[1].sigma lies outside its bounds", done.stderr)

    def test_a_parameter_whose_min_is_its_max_is_called_fixed(self):
        self.simulate(lua_text(extra="min = { streams = { { sigma = 2 } } }; max = min"),
                      count=10000)  # enough to rule out the mirror image
        self.assertEqual(self.fit("truth")["parameter_status"], ["inside"] * 7 + ["fixed"])
        table = self.starsift("fit", "truth", "stars.txt").stdout
        self.assertRegex(table, r"streams\[1\].sigma +2 +- +fixed by its bounds")
        self.assertNotIn("may be too small", table)

    def test_the_axis_wraps_unless_the_bounds_leave_orientations_out(self):
        truth = changed(ONE_STREAM, PHI, 3.6)
        self.simulate(lua_text(truth), count=8000)
        bounds = ("min = {{ streams = {{ {{ theta = 0, phi = 0 }} }} }}\n"
                  "max = {{ streams = {{ {{ theta = 3.14, phi = {} }} }} }}")
        start = changed(truth, PHI, 2.9)
        free = self.fit(self.write("free", lua_text(start, bounds.format(3.14))))["parameters"]
        self.assertTrue(0 <= free[THETA] <= math.pi and 0 <= free[PHI] <= math.pi, free)
        for ours, from_truth in zip(free, self.fit("truth")["parameters"]):
            self.assertAlmostEqual(ours, from_truth, delta=0.01)
        self.assertLess(free[PHI], 1)  # it has passed pi
        walled = self.fit(self.write("walled", lua_text(start, bounds.format(3))))
        self.assertEqual(walled["parameters"][PHI], 3)

    def test_phi_has_a_whole_turn_by_default_where_theta_is_confined(self):
        truth = changed(ONE_STREAM, PHI, 4.5)
        self.simulate(lua_text(truth))
        for confinement in ("max = { streams = { { theta = 1.2 } } }",
                            "optimize = { streams = { { phi = 1 } } }"):
            confined = self.write("confined", lua_text(truth, confinement))
            done = self.starsift("fit", confined, "stars.txt", "--json")
            (fit,) = parse_json(done.stdout)
            self.assertEqual(done.stderr, "")
            phi = fit["parameters"][fit["parameter_names"].index("streams[1].phi")]
            self.assertAlmostEqual(phi, 4.5, delta=0.5)

    def test_mu_bounds_may_wrap(self):
        self.simulate(classic_text())
        wrapped = self.fit(self.write("wrapped", classic_text(mu=(350, 160, 170))))
        self.assertAlmostEqual(wrapped["parameters"][MU] - 360, self.fit("truth")["parameters"][MU],
                               delta=0.01)

    def test_only_flagged_parameters_move(self):
        self.simulate(classic_text("0, 1, 0, 0", "1, 0, 0, 0, 1"))
        fit = self.fit("truth", "--start", "random", "--starts", 4)
        self.assertEqual(fit["parameter_names"], ["background.q", "streams[1].epsilon",
                                                  "streams[1].mu", "streams[1].sigma"])
        self.assertEqual(self.fitness("truth", "-p", *map(repr, fit["parameters"])),
                         fit["search_likelihood"])

    def test_twin_streams_have_a_hessian_that_is_not_definite(self):
        self.simulate(lua_text())
        place = f"{{ mu = {ONE_STREAM[MU]}, r = {ONE_STREAM[MU + 1]} }}"  # a saddle
        held = f"min = {{ streams = {{ {place}, {place} }} }}; max = min"
        twins = self.write("twins", lua_text(ONE_STREAM + ONE_STREAM[2:], held))
        fit = self.fit(twins)
        self.assertEqual(fit["hessian"], "indefinite")
        self.assertEqual(fit["errors"], [None] * 14)
        self.assertRegex(self.starsift("fit", twins, "stars.txt").stdout,
                         r"Hessian is not definite[^.]*streams\[\d\]")


class WrittenWorkunit(FitTest):
    def assert_describes_the_same(self, *flags):
        fit = self.fit("truth", *flags, "--write-params", "best.lua")
        self.assertEqual(self.fitness("best.lua"), fit["search_likelihood"])
        given, written = (parse_json(self.starsift("info", "--json", *arguments).stdout)[0]
                          for arguments in (("truth", "stars.txt", *flags), ("best.lua",)))
        for key in ("model", "modfit", "broken_power_law", "wedge", "convolve", "areas"):
            self.assertEqual(written[key], given[key], key)
        self.assertEqual(*([{**each, "value": None} for each in info["parameters"]]
                           for info in (written, given)))

    def test_it_keeps_the_model_and_bounds(self):
        self.simulate(classic_text(), "-f")
        self.assert_describes_the_same("-f")

    def test_it_keeps_the_optimise_flags(self):
        self.simulate(classic_text("1, 1, 0, 0", "1, 0, 1, 1, 0"), "-f")
        self.assert_describes_the_same("-f")

    def test_the_name_of_the_star_file_stays_text(self):
        self.simulate(lua_text(), count=300)
        name = 'x" error() --\\\n7é]].txt'
        (self.folder / "stars.txt").rename(self.folder / name)
        (self.folder / "elsewhere").mkdir()
        done = self.starsift("fit", "truth", name, "--json", "--write-params", "elsewhere/best.lua")
        self.assertEqual(self.reports("elsewhere/best.lua")[0]["search_likelihood"],
                         parse_json(done.stdout)[0]["search_likelihood"])


class Refusals(FitTest):
    def test_what_cannot_be_fitted(self):
        self.simulate(lua_text(), count=50)
        crossed = "min = { background = { q = 0.9 } }; max = { background = { q = 0.5 } }"
        frozen = classic_text("0, 0, 0, 0", "0, 0, 0, 0, 0").replace("e_weight: 1", "e_weight: 0")
        for text, phrase in ((lua_text(extra=crossed), "background.q has no room"),
                             (lua_text(extra="min = { background = { epsilon = 1.5 } }"),
                              "no room between 0 and 1: its min is 1.5"),
                             (frozen, "no free parameter"),
                             (lua_text(changed(ONE_STREAM, SIGMA, 0)), "try --start random")):
            self.assert_fails(("fit", self.write("bad", text), "stars.txt"), BAD_INPUT, phrase)
        self.assert_fails(("fit", "truth", "-p", *ONE_STREAM, *ONE_STREAM), BAD_CALL, "not 2")
        self.assert_fails(("fit", "truth", "--write-params", "truth"), BAD_CALL, "is an input")
        self.assert_fails(("fit", "truth", "--write-params", "no/best.lua"), CANNOT_WRITE)
