"""What a problem computes, against the command; and how it meets threads, processes and Ctrl-C."""
import io
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

from package import MODEL, PackageTest
from support import PATIENCE, parse_json, sets_text

import astropy.units as u
import numpy as np
import pandas
import starsift
from astropy.table import Table

STARS = starsift.simulate(MODEL, 2000, seed=1)
INHERITED = starsift.open(MODEL, STARS, threads=2)
SETS = INHERITED.file_set * np.linspace(0.9, 1, 70)[:, None]
SETS[:, 0] = 0.997


def inherited_fitness(values):
    return INHERITED.fitness(values)


def interrupt(fraction):
    signal.raise_signal(signal.SIGINT)


class ProblemTest(PackageTest):
    def setUp(self):
        super().setUp()
        # One lies outside the area, so a fit leaves it out.
        self.stars = Table(STARS, copy=True)
        self.stars["r"][5] = 1
        self.stars.write(self.folder / "stars.fits")
        starsift.Workunit(**MODEL).write(self.folder / "model.lua")
        self.files = "model.lua", "stars.fits"
        self.problem = starsift.open(*(self.folder / name for name in self.files))


class Evaluation(ProblemTest):
    def test_sets_get_the_commands_fitness(self):
        self.write("sets", sets_text(SETS.tolist()))
        for options in {}, {"method": "grid", "modfit": True}:
            flags = ("--method", "grid", "--modfit") if options else ()
            reports = self.reports(*self.files, "--sets", "sets", *flags)
            found = starsift.open(MODEL, self.stars, **options).fitness(SETS)
            self.assertEqual(list(found), [report["search_likelihood"] for report in reports])

    def test_the_gradient_is_that_of_the_log_likelihood(self):
        problem, steps = self.problem, 1e-6 * np.eye(8)
        np.testing.assert_allclose(problem.log_likelihood(SETS),
                                   2000 * np.log(10) * problem.fitness(SETS), rtol=1e-15)
        rises = problem.log_likelihood(SETS[-1] + steps) - problem.log_likelihood(SETS[-1] - steps)
        np.testing.assert_allclose(problem.gradient(SETS)[-1], rises / 2e-6, rtol=1e-4, atol=1e-3)
        np.testing.assert_array_equal(problem.gradient(SETS)[-1], problem.gradient(SETS[-1]))

    def test_any_layout_of_sets_gives_the_same(self):
        sets, names = SETS[:3], self.problem.parameter_names
        frame = pandas.DataFrame(sets, columns=names)[names[::-1]]
        expected = self.problem.fitness(sets)
        for form in (np.asfortranarray(sets), sets.astype(">f8"), sets.tolist(), frame,
                     sets[::-1, ::-1].copy()[::-1, ::-1], np.repeat(sets, 2, axis=1)[:, ::2],
                     np.frombuffer(b"x" + sets.tobytes(), offset=1).reshape(3, 8),
                     Table.from_pandas(frame), pandas.DataFrame(sets)):
            np.testing.assert_array_equal(self.problem.fitness(form), expected)
        for form in sets[0], frame.iloc[0], dict(zip(names, sets[0])):
            self.assertIsInstance(self.problem.fitness(form), float)
            self.assertEqual(self.problem.fitness(form), expected[0])
        self.assertEqual(self.problem.gradient(sets[:0]).shape, (0, 8))

    def test_wrong_sets_are_refused(self):
        problem = self.problem
        wrong = (SETS.T, SETS[None], SETS.ravel(), SETS[0, 1:], 1.0, "text", SETS[0] + 0j, {"q": 1},
                 [[1], [1, 2]], SETS[0].astype(str), [10 ** 999] * 8, object())
        for sets in wrong:
            for call in (problem.fitness, problem.gradient, problem.log_posterior, problem.check,
                         problem.memberships, problem.fit, problem.map, problem.workunit):
                self.assertRaises(starsift.InputError, call, sets)
        for sets in np.full(8, np.nan), np.ma.array(SETS[0], mask=True):
            for call in problem.fitness, problem.memberships, problem.fit, problem.map:
                self.assertRaisesRegex(starsift.InputError, "not finite", call, sets)
        self.assertRaisesRegex(starsift.InputError, "one set", problem.memberships, SETS)
        for count, seed in (0, 0), (2 ** 64 + 1, 0), (1, -1), (1.5, 0), (1, None):
            self.assertRaises(starsift.InputError, problem.simulate, count, seed=seed)
        self.assertEqual(len(problem.simulate(1e2)), 100)

    def test_no_unit_mask_or_named_value_is_dropped_in_silence(self):
        named = dict(zip(self.problem.parameter_names, SETS[0]))
        for sets, phrase in (({**named, "streams[1].theta": 57 * u.deg}, "theta must be plain"),
                             (SETS * u.kpc, "plain numbers"), ([SETS[0] * u.pc], "plain numbers"),
                             ([SETS[0], np.ma.array(SETS[1], mask=True)], "set 2 is not finite"),
                             ({**named, "streams[2].r": 9}, "no free parameter")):
            self.assertRaisesRegex(starsift.InputError, phrase, self.problem.fitness, sets)
        self.assertEqual(self.problem.map(cell_size=5000 * u.pc).pformat(),
                         self.problem.map(cell_size=5).pformat())
        self.assertRaisesRegex(starsift.InputError, "time_limit is 31557600000",
                               self.problem.fit, time_limit=1000 * u.yr)

    def test_one_named_value_may_vary_among_fixed_ones(self):
        sets = np.tile(SETS[0], (3, 1))
        sets[:, 1] = 0.5, 0.6, 0.7
        named = {**dict(zip(self.problem.parameter_names, SETS[0])), "background.q": sets[:, 1]}
        np.testing.assert_array_equal(self.problem.fitness(named), self.problem.fitness(sets))
        self.assertRaisesRegex(starsift.InputError, "different shapes", self.problem.fitness,
                               {**named, "streams[1].r": [1, 2]})

    def test_an_unsound_set_is_warned_of_and_has_no_posterior(self):
        problem = starsift.open({**MODEL, "area": [{**MODEL["area"][0], "mu_steps": 40}]}, STARS)
        sets = np.tile(problem.file_set, (4, 1))
        sets[1, 7], sets[2, 1], sets[3, 1] = 0.1, 0, 99  # too thin; not finite; out of bounds
        with self.assertWarnsRegex(starsift.StarsiftWarning, "no likelihood: the grid is too"):
            likelihoods = problem.log_likelihood(sets)
        self.assertEqual(list(np.isfinite(likelihoods)), [True, True, False, True])
        self.assertEqual(list(problem.is_sound(sets[:3])), [True, False, False])
        self.assertEqual(list(problem.log_posterior(sets)), [likelihoods[0], *[-np.inf] * 3])
        self.assertEqual(problem.log_posterior(sets[0]), likelihoods[0])
        for call in problem.check, problem.memberships:
            self.assertRaisesRegex(starsift.Error, "too coarse", call, sets[1])

    def test_a_half_empty_area_has_no_posterior(self):
        problem = starsift.open(MODEL, STARS[STARS["b"] < np.median(STARS["b"])])
        self.assertRaises(starsift.InputError, problem.log_posterior, problem.start)

    def test_a_gpu_gives_the_same_or_its_cause(self):
        try:
            problem = starsift.open(MODEL, self.stars, backend="cuda", device=[0])
        except starsift.GPUError as error:
            if os.environ.get("STARSIFT_REQUIRE_GPU") == "1":
                raise
            self.skipTest(str(error))
        np.testing.assert_allclose(problem.fitness(SETS), self.problem.fitness(SETS), atol=1e-12)

    def test_a_long_call_takes_the_processor_that_the_command_takes(self):
        problem = starsift.open(MODEL, self.stars, method="grid", threads=1)
        backends = []
        for sets in SETS, SETS[:1]:
            self.write("sets.txt", sets_text(sets.tolist()))
            reports = self.reports(*self.files, "--sets", "sets.txt", "--method", "grid",
                                   "--threads", 1)
            self.assertEqual(problem.fitness(sets).tolist(),
                             [report["search_likelihood"] for report in reports])
            backends.append(reports[0]["backend"])
        if os.environ.get("STARSIFT_REQUIRE_GPU") == "1":
            self.assertEqual(backends, ["cuda", "cpu"])


class Tasks(ProblemTest):
    def test_a_fit_has_the_commands_keys_and_values(self):
        printed = self.starsift("fit", *self.files, "--json", "--starts", 2, "--seed", 3).stdout
        fit = pickle.loads(pickle.dumps(self.problem.fit(starts=2, seed=3)))
        for key, value in parse_json(printed)[0].items():
            found = getattr(fit, key)
            if isinstance(found, np.ndarray):
                np.testing.assert_array_equal(found, np.array(value, float), key)
            elif "seconds" not in key:
                self.assertEqual(found, value, key)
        self.assertEqual((fit.stars_left_out, fit.covariance.shape), (1, (8, 8)))
        self.assertEqual(fit.problem.fitness(fit.problem.file_set), fit.search_likelihood)
        self.assertRegex(repr(fit), r"streams\[1\]\.mu +1[89]\d\.")
        fit.to_table().write(self.folder / "fit.ecsv")
        self.assertEqual(list(Table.read(self.folder / "fit.ecsv")["value"]), list(fit.parameters))

    def test_a_fit_may_start_elsewhere_or_change_the_streams(self):
        with self.assertWarnsRegex(starsift.StarsiftWarning, "q lies outside its bounds"):
            bounded = starsift.open({**MODEL, "max": {"background": {"q": 1}}}, STARS)
            bounded.fit([0.997, 9, *SETS[0, 2:]], starts=1)
        with self.assertWarnsRegex(starsift.StarsiftWarning, "does not describe these stars"):
            fit = self.problem.fit(streams=0, starts=1)
        self.assertEqual(fit.problem.parameter_names, ["background.epsilon", "background.q"])
        self.assertEqual(len(self.problem.file_set), 8)

    def test_memberships_keep_to_the_given_rows(self):
        expected = Table.read(self.starsift("separate", *self.files).stdout, format="csv")
        found = self.problem.membership_table()
        for name in found.colnames:
            np.testing.assert_allclose(found[name], expected[name], rtol=1e-9)
        inside = starsift.open(MODEL, self.stars, inside_only=True).memberships()
        self.assertEqual(list(np.flatnonzero(np.isnan(inside).any(axis=1))), [5])
        np.testing.assert_array_equal(np.delete(inside, 5, axis=0),
                                      np.delete(self.problem.memberships(), 5, axis=0))

    def test_simulated_stars_and_the_map_are_the_commands(self):
        self.starsift("simulate", "model.lua", "--count", 2000, "--seed", 1, "-o", "drawn")
        np.testing.assert_allclose(STARS["l", "b", "r"].to_pandas(),
                                   np.loadtxt(self.folder / "drawn", skiprows=1), rtol=1e-10)
        self.assertAlmostEqual(np.mean(STARS["component"]), 1 / (1 + np.e), delta=0.04)
        self.starsift("plot", *self.files, "-o", "map.svg", "--csv", "map.csv", "--cell-size", 5)
        np.testing.assert_array_equal(self.problem.map(cell_size=5).to_pandas(),
                                      np.loadtxt(self.folder / "map.csv", delimiter=",",
                                                 skiprows=1))

    def test_the_command_is_installed(self):
        command = [Path(sys.executable).with_name("starsift"), "run", *self.files, "--json"]
        printed = subprocess.check_output(command, cwd=self.folder, text=True)
        self.assertEqual(parse_json(printed)[0]["search_likelihood"],
                         self.problem.fitness(self.problem.file_set))
        self.assertEqual(subprocess.run(command, capture_output=True).returncode, 3)


class Sharing(ProblemTest):
    def test_a_pickle_needs_no_file(self):
        problem = starsift.open(*(self.folder / name for name in self.files), modfit=True,
                                inside_only=True, tolerance=1e-5, progress=lambda fraction: None)
        for name in self.files:
            (self.folder / name).unlink()
        copy = pickle.loads(pickle.dumps(problem))
        np.testing.assert_array_equal(copy.log_likelihood(SETS), problem.log_likelihood(SETS))
        np.testing.assert_array_equal(copy.memberships(), problem.memberships())
        self.assertEqual(repr(copy), repr(problem))

    def test_pools_of_threads_and_processes(self):
        expected = list(INHERITED.fitness(SETS))
        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(pool.map(INHERITED.fitness, SETS)), expected)
        for method, function in ("fork", inherited_fitness), ("spawn", INHERITED.fitness):
            with multiprocessing.get_context(method).Pool(2) as pool:
                self.assertEqual(pool.map_async(function, SETS).get(PATIENCE), expected)


class LongCalls(PackageTest):
    """Each call here would take minutes, were it not stopped."""

    def setUp(self):
        super().setUp()
        self.problem = starsift.open(MODEL, STARS, threads=1, backend="cpu")
        self.many = np.tile(SETS, (14000, 1))

    def test_ctrl_c_ends_an_evaluation_and_leaves_the_problem_whole(self):
        expected = self.problem.fitness(SETS)
        self.problem.progress = interrupt
        self.assertRaises(KeyboardInterrupt, self.problem.fitness, self.many)
        self.assertRaises(KeyboardInterrupt, self.problem.simulate, 20_000_000)
        self.problem.progress = False
        np.testing.assert_array_equal(self.problem.fitness(SETS[::-1]), expected[::-1])

    def test_another_thread_runs_meanwhile_and_its_signal_is_heard(self):
        started = threading.Event()
        self.problem.progress = lambda fraction: started.set()
        thread = threading.Thread(
            target=lambda: started.wait(PATIENCE) and os.kill(os.getpid(), signal.SIGINT))
        thread.start()
        self.assertRaises(KeyboardInterrupt, self.problem.gradient, self.many)
        thread.join()

    def test_ctrl_c_gives_a_fits_best_so_far(self):
        self.problem.progress = lambda fraction: fraction > 0 and interrupt(fraction)
        with self.assertWarnsRegex(starsift.StarsiftWarning, "only its best fit so far"):
            fit = self.problem.fit(starts=20000)
        self.problem.progress = False
        self.assertEqual(fit.ending, "stopped")
        self.assertGreaterEqual(fit.search_likelihood, self.problem.fitness(self.problem.file_set))

    def test_progress_cannot_use_its_problem(self):
        self.problem.progress = lambda fraction: self.problem.fitness(SETS[0])
        self.assertRaisesRegex(RuntimeError, "its own", self.problem.fit, starts=20000)

    def test_a_terminal_shows_progress_and_is_left_clean(self):
        class Terminal(io.StringIO):
            def isatty(self):
                return True

            def write(self, text):
                super().write(text)
                if "%" in text:
                    interrupt(0)

        self.problem.progress = 1
        with mock.patch("sys.stderr", Terminal()) as terminal:
            self.assertRaises(KeyboardInterrupt, self.problem.fitness, self.many)
        self.assertRegex(terminal.getvalue(), r"\A\rstarsift: \d+% after \d+ s\r +\r\Z")


if __name__ == "__main__":
    unittest.main()
