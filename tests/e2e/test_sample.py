"""`sample`: its outputs, refusals and restarts."""
import csv
import math
import shutil
import signal
import statistics
import unittest

from fitting import TRUTH, SampleTest, lua_text
from support import BAD_CALL, ROOT, STOPPED, parse_json, sets_text

FEW = ("--draws", 100)
ANSWERS = ("median", "lower", "upper", "r_hat", "effective_draws", "log_evidence")


def answers(sample):
    return {key: sample[key] for key in ANSWERS}


class Smooth(SampleTest):
    def setUp(self):
        super().setUp()
        self.write("truth", lua_text(TRUTH[:2]))
        shutil.copy(ROOT / "tests/samples/simulated/one-stream.txt", self.folder / "stars.txt")

    def checkpoints(self, pattern="*"):
        return list((self.folder / "checkpoints").glob(pattern))


class Outputs(Smooth):
    def test_the_draws_are_what_is_summarised_and_have_the_exact_likelihood(self):
        sample = self.sample("truth", *FEW, "-o", "draws.csv")
        self.assertTrue(sample["warnings"])  # none of which may become a row
        names, *rows = csv.reader(self.read("draws.csv").splitlines())
        self.assertEqual(names, [*sample["parameter_names"], "log_likelihood", "chain"])
        self.assertEqual(len(rows), sample["draw_count"])
        self.assertEqual(statistics.median(float(row[1]) for row in rows), sample["median"][1])
        self.assertTrue(max(sample["r_hat"]) < 1.01 and min(sample["effective_draws"]) >= 100)
        sets = self.write("sets", sets_text([map(float, row[:2]) for row in rows[::100]]))
        for row, report in zip(rows[::100], self.reports("truth", "stars.txt", "--sets", sets)):
            self.assertAlmostEqual(sample["stars"] * math.log(10) * report["search_likelihood"],
                                   float(row[2]), delta=1e-6)

    def test_it_states_its_priors(self):
        table = self.starsift("sample", "truth", "stars.txt", *FEW, "--priors",
                              "q=uniform:0.7:0.75,epsilon=normal:0.99:0.01").stdout
        self.assertRegex(table, r"background.q( +0\.7\d*){3} .* uniform from 0.7 to 0.75\n")
        self.assertIn("normal (0.99 +/- 0.01) from 0 to 1", table)

    def test_bad_priors(self):
        self.write("one", lua_text())
        for prior, cause in (("q", "must be NAME="), ("q=normal", "must be NAME="),
                             ("q=normal:1:0", "SD above 0"), ("q=uniform:2:1", "must be NAME="),
                             ("q=uniform:1", "must be NAME="), ("q=flat", "must be NAME="),
                             ("s2.mu=uniform", "there is no streams[2].mu"),
                             ("streams.width=uniform", "unknown parameter"),
                             ("r0=uniform", "is not free"),
                             ("streams.epsilon=log-uniform", "give it other bounds"),
                             ("q=normal:50:0.1", "give it other bounds")):
            self.assert_fails(["sample", "one", "stars.txt", "--priors", prior], BAD_CALL, cause)

    def test_a_time_limit_gives_no_intervals_and_no_files(self):
        sample = self.sample("truth", "--draws", 100000, "--time-limit", 0.5, "-o", "draws.csv",
                             "--table", "streams.ecsv", status=STOPPED)
        self.assertEqual([sample[key] for key in ("converged", "ending", "log_evidence")],
                         [False, "time_limit", None])
        self.assertEqual(sample["median"] + sample["lower"] + sample["upper"], [None] * 6)
        self.assertFalse({"draws.csv", "streams.ecsv"} & set(self.files()))


class Restarts(Smooth):
    def interrupt(self, signal_number, status, *flags):
        before = [path.read_bytes() for path in self.checkpoints("*-sample*.checkpoint")]

        def has_saved():
            try:
                now = [path.read_bytes() for path in self.checkpoints("*-sample*.checkpoint")]
                return now and now != before
            except FileNotFoundError:  # renamed this instant
                return False

        process = self.start("sample", "truth", "stars.txt", "--json", "--checkpoint-interval", 0,
                             "--threads", 1, *flags)
        self.wait_until(process, has_saved)
        process.send_signal(signal_number)
        return self.finish(process, status)

    def test_kills_and_threads_change_no_bit(self):
        unbroken = answers(self.sample("truth"))
        for _ in range(3):
            self.interrupt(signal.SIGKILL, -signal.SIGKILL)
        (stopped,) = parse_json(self.interrupt(signal.SIGINT, STOPPED).stdout)
        self.assertEqual((stopped["ending"], stopped["median"]), ("stopped", [None, None]))
        resumed = self.sample("truth", "--threads", 3)
        self.assertGreater(resumed["resumed_fraction"], 0)
        self.assertEqual(answers(resumed), unbroken)
        self.assertEqual(self.checkpoints("*-sample*"), [])

    def test_other_priors_or_seeds_do_not_take_its_checkpoint(self):
        self.interrupt(signal.SIGINT, STOPPED, *FEW)
        for flags in (("--seed", 1), ("--priors", "q=log-uniform")):
            self.assertEqual(self.sample("truth", *FEW, *flags)["resumed_fraction"], 0)

    def test_version_1_opens(self):
        frozen = (ROOT / "tests/samples/version-1.sample-checkpoint").read_bytes()
        (self.folder / "checkpoints").mkdir()
        key = frozen.split(b"\n")[1].split()[1].decode()
        (self.folder / f"checkpoints/{key}.checkpoint").write_bytes(frozen)
        resumed, fresh = self.sample("truth", *FEW), self.sample("truth", *FEW)
        self.assertEqual((resumed["resumed_fraction"] > 0, fresh["resumed_fraction"]), (True, 0))
        self.assertAlmostEqual(resumed["log_evidence"], fresh["log_evidence"], delta=0.1)


class Streams(SampleTest):
    def test_the_table_has_the_samples_intervals(self):
        self.simulate(lua_text(), count=300)
        priors = "streams.sigma=uniform:2:2,streams.theta=uniform:0.8:0.8,s1.phi=uniform:1:1"
        sample = self.sample("truth", *FEW, "--priors", priors, "--table", "streams.ecsv")
        (row,) = csv.DictReader(line for line in self.read("streams.ecsv").splitlines()
                                if not line.startswith("#"))
        for column, key in (("distance", "median"), ("distance_lower", "lower"),
                            ("distance_upper", "upper")):
            self.assertAlmostEqual(float(row[column]), sample[key][4], delta=1e-4)
        self.assertEqual((sample["priors"][7], sample["r_hat"][7], row["width_error"]),
                         ("fixed", None, "0"))


if __name__ == "__main__":
    unittest.main()
