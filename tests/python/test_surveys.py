"""Surveys in the package, against the command."""
import contextlib
import pickle
import signal
import unittest

from package import MODEL, PackageTest
from support import ROOT, parse_json

import astropy.units as u
import matplotlib
import numpy as np
import starsift
from astropy.coordinates import SkyCoord
from astropy.table import Table, vstack

matplotlib.use("agg")


def field(ra_min, ra_max, **more):
    return {"footprint": {"ra": [ra_min, ra_max], "dec": [8, 14]}, "distances": [10, 30], **more}


STREAM = {"name": "Test 1", "width": 1, "density": 5, "fixed": ["offset"],
          "track": [{"ra": 356, "dec": 10, "distance": 18}, {"ra": 4, "dec": 12, "distance": 22}]}
CLOUD = {"ra": 0, "dec": 11, "distance": 13, "size": 1, "density": 9,
         "fixed": ["ra", "dec", "distance", "size"]}
SURVEY = {"tracer": {"distance_error": 0.1}, "fields": [field(355, 361), field(0, 5)],
          "halo": {"powers": np.array([3.0]), "q": 0.7}, "streams": [STREAM], "clouds": [CLOUD]}
BARE = {**SURVEY, "fields": [field(0, 2)], "streams": [], "clouds": []}
STARS = starsift.simulate(SURVEY, 2000, seed=1)


def by_field(stars):
    """The fields share a degree of ra, whose stars are in both tables."""
    ra = SkyCoord(stars["l"], stars["b"], frame="galactic").fk5.ra.wrap_at("180d").deg
    return [stars[ra < 1], stars[ra > 0]]


def interrupt(fraction):
    signal.raise_signal(signal.SIGINT)


class SurveyTest(PackageTest):
    def setUp(self):
        super().setUp()
        self.tables = by_field(STARS)
        self.files = "survey.lua", "one.fits", "two.fits"
        starsift.Workunit(**SURVEY).write(self.folder / self.files[0])
        for table, name in zip(self.tables, self.files[1:]):
            table.write(self.folder / name)
        self.problem = starsift.open(SURVEY, self.tables, backend="cpu")

    def report(self, command, *arguments):
        printed = self.starsift(command, *arguments, "--json", "--backend", "cpu").stdout
        return parse_json(printed)[0]

    def assert_same_report(self, found, expected):
        for key, value in expected.items():
            if isinstance(getattr(found, key), np.ndarray):
                np.testing.assert_array_equal(getattr(found, key), np.array(value, float), key)
            elif key != "seconds":
                self.assertEqual(getattr(found, key), value, key)


class Evaluation(SurveyTest):
    def test_every_form_of_stars_gets_the_commands_values(self):
        report = self.report("run", *self.files)
        self.assertGreater(report["stars_shared"], 100)
        survey, one, two = (self.folder / name for name in self.files)
        arrays = [table["l", "b", "r"].to_pandas().to_numpy() for table in self.tables]
        for stars in (STARS, self.tables, (one, two), [one, self.tables[1]], [self.tables[0], two],
                      arrays, [tuple(rows.T) for rows in arrays]):
            problem = starsift.open(survey, stars)
            self.assertEqual(problem.parameter_names, report["parameter_names"])
            self.assertEqual(list(problem.file_set), report["parameters"])
            self.assertAlmostEqual(problem.fitness(problem.file_set), report["search_likelihood"],
                                   places=12)
        self.assertAlmostEqual(problem.log_likelihood(problem.file_set), report["log_likelihood"])

    def test_the_gradient_is_by_the_values(self):
        problem, values = self.problem, 1.1 * self.problem.file_set
        steps = 1e-5 * np.eye(len(values))
        rises = problem.log_likelihood(values + steps) - problem.log_likelihood(values - steps)
        np.testing.assert_allclose(problem.gradient([values] * 2)[1], rises / 2e-5, rtol=1e-4)

    def test_an_unsound_set_is_warned_of(self):
        sets = np.tile(self.problem.file_set, (2, 1))
        sets[1, self.problem.parameter_names.index("streams[1].width")] = -1
        self.assertEqual(list(self.problem.is_sound(sets)), [True, False])
        with self.assertWarnsRegex(starsift.StarsiftWarning, "no likelihood: .* not positive"):
            self.assertEqual(self.problem.log_likelihood(sets)[1], -np.inf)
        for call in (self.problem.check, self.problem.memberships, self.problem.map,
                     self.problem.fit, self.problem.tracks):
            self.assertRaisesRegex(starsift.Error, "positive", call, sets[1])

    def test_memberships_and_the_map_are_the_commands(self):
        self.starsift("plot", *self.files, "-o", "sky.svg", "--csv", "sky.csv")
        self.starsift("separate", *self.files, "-o", "members.csv")
        members, cells = self.problem.membership_table(), self.problem.map()
        self.assertEqual(members.colnames[3:], ["file", "p_background", "p_stream1", "p_cloud1"])
        for found, name in (members, "members.csv"), (cells, "sky.csv"):
            expected = Table.read(self.folder / name)
            for column in set(expected.colnames) - {"component"}:
                np.testing.assert_allclose(found[column], expected[column], rtol=1e-9)
        self.assertEqual(np.isfinite(members["p_cloud1"]).sum(), len(STARS))
        self.assertEqual((cells["area"].unit, cells["ra1"].unit), (u.deg ** 2, u.deg))
        middles = sum(cells[f"dec{corner}"] for corner in "1234") / 4
        np.testing.assert_allclose(middles, cells["dec"], atol=0.05)

    def test_each_tracer_gets_the_commands_stars(self):
        survey = {**SURVEY, "fields": [field(0, 5), field(0, 3, tracer={"distance_error": 0.2})]}
        starsift.Workunit(**survey).write(self.folder / "two.lua")
        self.starsift("simulate", "two.lua", "--count", 99, "--seed", 4, "-o", "drawn.csv")
        tables = starsift.simulate(survey, 99, seed=4)
        for number in 1, 2:
            expected = Table.read(self.folder / f"drawn-{number}.csv")
            np.testing.assert_allclose(tables[number - 1]["r"], expected["r_kpc"], rtol=1e-10)
        self.assertEqual(len(starsift.open(survey, tables).stars), 2 * 99)

    def test_a_pickle_keeps_each_fields_stars(self):
        copy = pickle.loads(pickle.dumps(self.problem))
        values = 1.1 * self.problem.file_set
        self.assertAlmostEqual(copy.fitness(values), self.problem.fitness(values), places=11)
        np.testing.assert_allclose(copy.memberships(), self.problem.memberships(), atol=1e-11)
        self.assertEqual(copy.stars.pformat(), vstack(self.tables)["l", "b", "r"].pformat())

    def test_a_map_is_found_from_another_folder(self):
        self.write("map.csv", "pixel,completeness\n40,1\n41,0.5\n")
        sky = {"file": "map.csv", "nside": 4, "order": "ring", "frame": "galactic"}
        survey = {**BARE, "fields": [{"map": sky, "distances": [10, 30]}]}
        with contextlib.chdir(self.folder):
            problem = starsift.open(survey, starsift.simulate(survey, 50))
        copy = starsift.open(problem.workunit(), problem.stars)
        self.assertAlmostEqual(copy.fitness(copy.file_set), problem.fitness(copy.file_set), 11)

    def test_a_campaigns_packed_survey_opens(self):
        path = ROOT / "tests/samples/version-1-survey.lua"
        problem = pickle.loads(pickle.dumps(starsift.open(path)))
        self.assertAlmostEqual(problem.fitness(problem.file_set),
                               self.report("run", path)["search_likelihood"], places=11)

    def test_what_makes_no_sense_is_refused(self):
        problem, stripe = self.problem, starsift.open(MODEL, no_stars=True)
        for call, phrase in (
                (lambda: problem.bounds, "survey has no bounds"),
                (lambda: problem.log_posterior(problem.file_set), "survey has no bounds"),
                (lambda: problem.fit(streams=13), "from 0 to 12"),
                (lambda: problem.sample(priors={"q": "uniform"}), "priors does not apply"),
                (lambda: problem.plot(cell_size=2), "cell_size does not apply"),
                (lambda: starsift.open(SURVEY, STARS, method="grid"), "grid does not apply"),
                (lambda: starsift.open(SURVEY, STARS, tolerance=1e-6), "tolerance does not apply"),
                (lambda: starsift.open(SURVEY, [STARS] * 3), "has 2 fields"),
                (lambda: starsift.open(SURVEY, [STARS] * 99), "more than 64"),
                (lambda: starsift.open(SURVEY, [STARS, {"l": [1]}]), r"stars\[1\]: .* l and b"),
                (lambda: starsift.open(SURVEY, self.tables[::-1]), "in the order of the fields"),
                (lambda: starsift.open(SURVEY, no_stars=True).fit(), "without stars"),
                (stripe.tracks, "only a survey")):
            with self.subTest(phrase):
                self.assertRaisesRegex(starsift.InputError, phrase, call)


class Inference(SurveyTest):
    def test_a_fit_and_its_tracks_are_the_commands(self):
        expected = self.report("fit", *self.files, "--table", "tracks.ecsv", "--start", "random",
                               "--seed", 2)
        fit = pickle.loads(pickle.dumps(self.problem.fit(start="random", seed=2)))
        self.assert_same_report(fit, expected)
        self.assertEqual(fit.to_table().colnames, ["parameter", "value", "error"])
        self.assertAlmostEqual(fit.problem.fitness(fit.problem.file_set), fit.search_likelihood,
                               places=11)
        tracks = fit.tracks()
        self.assertEqual(Table(tracks).pformat(), Table.read(self.folder / "tracks.ecsv").pformat())
        self.assertLess(abs(tracks["distance"][0] - 18 * u.kpc), 4 * tracks["distance_error"][0])
        self.assertTrue(np.isnan(fit.problem.tracks()["distance_error"]).all())

    def test_a_sample_is_the_commands(self):
        survey = {**BARE, "halo": {"powers": [3]},
                  "streams": [{**STREAM, "fixed": ["offset", "distance", "width"]}]}
        stars = starsift.simulate(survey, 500, seed=1)
        stars.write(self.folder / "few.fits")
        starsift.Workunit(**survey).write(self.folder / "few.lua")
        sample = starsift.open(survey, stars, backend="cpu").sample(seed=2)
        self.assert_same_report(sample, self.report("sample", "few.lua", "few.fits", "--seed", 2))
        np.testing.assert_allclose(np.median(sample.draws, axis=0), sample.to_table()["median"],
                                   rtol=1e-3)
        self.assertAlmostEqual(sample.tracks()["density_error"][0] / sample.draws[:, 1].std(), 1,
                               delta=0.1)
        self.assertRaisesRegex(starsift.InputError, r"tracks\(\)", sample.stream_table)

    def test_ctrl_c_leaves_the_problem_whole_and_gives_a_fits_best_so_far(self):
        problem, values = self.problem, self.problem.file_set
        expected = problem.fitness(values)
        problem.progress = interrupt
        self.assertRaises(KeyboardInterrupt, problem.fitness, np.tile(values, (100000, 1)))
        problem.progress = lambda fraction: fraction > 0 and interrupt(fraction)
        with self.assertWarnsRegex(starsift.StarsiftWarning, "stopped, .* best so far"):
            fit = problem.fit(starts=20000)
        problem.progress = False
        self.assertEqual(fit.ending, "stopped")
        self.assertGreater(fit.search_likelihood, expected)
        self.assertEqual(problem.fitness(values), expected)

    def test_a_sample_that_is_cut_short_has_no_intervals(self):
        problem = starsift.open(BARE, starsift.simulate(BARE, 300, seed=1),
                                progress=lambda fraction: fraction > 0.9 and interrupt(fraction))
        with self.assertWarnsRegex(starsift.StarsiftWarning, "stopped before"):
            sample = problem.sample(draws=100000)
        self.assertEqual((sample.ending, sample.converged), ("stopped", False))
        self.assertTrue(np.isnan(sample.median).all())
        self.assertRaisesRegex(ValueError, "not converged", sample.tracks)


class Pictures(PackageTest):
    def test_the_maps_cross_ra_0_and_show_the_track(self):
        panels = [axes for axes in starsift.open(SURVEY, STARS).plot().axes if axes.get_title()]
        self.assertEqual(len(panels), 16)
        east, west = panels[0].get_xlim()
        self.assertAlmostEqual(east - west, 12, delta=3)
        drawn = np.concatenate([axes.lines[0].get_xdata() for axes in panels[1::4]])
        self.assertAlmostEqual(np.nanmax(drawn) - np.nanmin(drawn), 8, places=3)

    def test_much_of_the_sky_gets_hammers_projection(self):
        survey = {**BARE, "fields": [{"footprint": {"b": [60, 90]}, "distances": [10, 30]},
                                     {"footprint": {"b": [-90, -60]}, "distances": [10, 30]}]}
        figure = starsift.open(survey, starsift.simulate(survey, 2000)).plot()
        self.assertEqual({axes.name for axes in figure.axes if axes.get_title()}, {"hammer"})


if __name__ == "__main__":
    unittest.main()
