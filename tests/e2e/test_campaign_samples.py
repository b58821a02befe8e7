"""Samples as a campaign's tasks: their validation, and their merger."""
import csv
import functools
import re
import statistics
import unittest

from campaigns import INVALID, CampaignTest
from fitting import TWINS, TWINS_PRIORS, SampleTest, lua_text
from results import resealed
from support import BAD_CALL, REFUSED, ROOT, parse_json

MUS = (3, 9)  # their places in a set
RESULTS = {}  # by a job's arguments; every test has the same stars


def with_draws(text, change):
    """A sealed result in which each draw, a list with its ln L last, is change(number, draw)."""
    numbers = iter(range(len(text)))
    return resealed(re.sub(r"(?<=^draw ).*$", flags=re.M, string=text, repl=lambda line: " ".join(
        map(repr, change(next(numbers), list(map(float, line[0].split())))))))


def draws_in(text):
    return [list(map(float, line.split())) for line in re.findall(r"^draw (.*)$", text, re.M)]


def with_evidence(text, shift):
    return resealed(re.sub(r"(?<=^log_evidence ).*$", flags=re.M, string=text,
                           repl=lambda line: repr(float(line[0]) + shift)))


def swapped(values):
    return [*values[:2], *values[8:14], *values[2:8], *values[14:]]


class Samples(CampaignTest, SampleTest):
    def setUp(self):
        super().setUp()
        self.simulate(lua_text(TWINS), count=400)
        self.create("two", "--priors", TWINS_PRIORS.replace(",", ", "))
        self.project.sql("UPDATE campaign SET scout_seconds = 0.01, finalist_seconds = 0.1")
        self.jobs = self.submit("--samples", 3, "--draws", 1000, name="two")

    def result(self, index):
        job = self.jobs[index]
        key = job.options["command_line"]
        if key not in RESULTS:
            RESULTS[key] = self.project.compute(job, "--threads", 1)
        return RESULTS[key]

    def deliver(self, *changes):
        for index, change in enumerate(changes):
            self.project.deliver(self.jobs[index], (change or str)(self.result(index)))

    def posterior(self, *flags, **expected):
        (merged,) = parse_json(self.server("posterior", "two", "--json", *flags, **expected).stdout)
        return merged

    def assert_no_intervals(self, phrase, *flags):
        merged = self.posterior("-o", "no.csv", "--table", "no.ecsv", *flags, status=INVALID)
        self.assertEqual([merged[key] for key in ("converged", "ending", "log_evidence")],
                         [False, "unconverged", None])
        self.assertEqual({*merged["median"], *merged["lower"], *merged["upper_95"]}, {None})
        self.assertRegex(merged["warnings"][-1], phrase)
        self.assertEqual(list(self.project.folder.glob("no.*")), [])
        return merged

    def test_the_merger_is_a_local_sample_in_form_and_in_substance(self):
        def in_another_order(text):
            return with_draws(text, lambda _, draw: swapped(draw))
        self.deliver(None, in_another_order, None)
        merged = self.posterior("-o", "draws.csv", "--table", "streams.ecsv")
        local = self.sample("truth", "--priors", TWINS_PRIORS, "--seed", 99, "-o", "draws.csv",
                            "--table", "streams.ecsv")
        self.assertEqual(list(merged), list(local))
        self.assertEqual((merged["converged"], merged["priors"]), (True, local["priors"]))
        self.assertAlmostEqual(merged["log_evidence"], local["log_evidence"], delta=0.1)
        self.assertTrue(0 < merged["log_evidence_error"] < 0.05)
        for place in MUS:
            self.assertLess(merged["r_hat"][place], 1.01)
            self.assertGreater(merged["effective_draws"][place], 2500)
            for key in ("lower", "median", "upper"):
                self.assertAlmostEqual(merged[key][place], local[key][place],
                                       delta=(local["upper"][place] - local["lower"][place]) / 8)

        ours, theirs = self.read("project/streams.ecsv"), self.read("streams.ecsv")
        self.assertEqual(ours.splitlines()[:-2], theirs.splitlines()[:-2])
        names, *rows = csv.reader(self.read("project/draws.csv").splitlines())
        self.assertEqual(",".join(names), self.read("draws.csv").splitlines()[0])
        self.assertEqual((len(rows), rows[-1][-1]), (merged["draw_count"], "24"))
        self.assertEqual(statistics.median(float(row[3]) for row in rows), merged["median"][3])
        self.assertEqual([float(row[-2]) for row in rows],
                         [draw[-1] for index in range(3) for draw in draws_in(self.result(index))])
        status = self.project.status("two")
        self.assertEqual((status["samples"], status["searches"]), (3, 0))
        self.assertGreater(status["search_likelihood"], -4)

    def test_too_little_gives_no_intervals(self):
        self.assert_no_intervals("two samples.*not 0")
        self.deliver(None)
        self.project.script("check", self.project.upload(self.jobs[1], self.result(1)))
        self.assert_no_intervals("two samples.*not 1")
        self.deliver(None, None)
        self.project.deliver(self.jobs[1], self.result(1))  # a late replica
        self.assertEqual(self.posterior()["draw_count"], 2 * 2048)
        self.assert_no_intervals("only \\d+ effective draws", "--draws", 50000)

    def test_true_likelihoods_of_the_wrong_draws_pass_but_do_not_converge(self):
        def one_sided(text):
            high = sorted(draws_in(text), key=lambda draw: draw[3])[1024:]
            return with_draws(text, lambda number, _: high[number * 389 % 1024])
        self.deliver(None, one_sided, None)
        merged = self.assert_no_intervals("disagree on the draws; that of task 2 is")
        self.assertGreater(merged["r_hat"][3], 1.01)
        merged = self.posterior("--leave-out", 2, "-o", "draws.csv", "--table", "streams.ecsv")
        self.assertIn("left out: 2", merged["warnings"][0])
        self.assertIn("left out: 2", self.read("project/streams.ecsv"))
        rows = list(csv.DictReader(self.read("project/draws.csv").splitlines()))
        self.assertEqual(len(rows), merged["draw_count"])
        self.assert_says(self.server("posterior", "two", "--leave-out", "1,7", status=BAD_CALL),
                         "'7'")

    def test_nor_does_another_evidence(self):
        self.deliver(None, None, functools.partial(with_evidence, shift=-2))
        self.assert_no_intervals("disagree on the evidence; that of task 3 is")

    def test_false_and_foreign_samples_are_refused(self):
        good, draws = self.result(1), draws_in(self.result(1))
        self.deliver(None)
        cases = (
            (with_draws(good, lambda n, draw: [*draw[:-1], draw[-1] - n % 2]), "is given as"),
            (with_draws(good, lambda n, draw: [*draw[:-1], draw[-1] + 50 * (n == 9)]), "draw 10 "),
            (with_draws(good, lambda n, draw: [draw[0], 0.7, *draw[2:]] if n == 5 else draw),
             "q is 0.7, outside its prior"),
            (with_draws(good, lambda n, _: draws[n // 100]), "move only"),
            (with_evidence(good, 30), "evidence is above"),
            (resealed(good.replace("\ndraw ", "\nend ", 1)), "expected 'draw'"),
            (resealed(good.replace("q=uniform", "q=log-uniform")), "another job: priors"),
            (resealed(good.replace("q=uniform", "q=\x1b")), "no list of priors"),
            (resealed(good.replace("draws 1000", "draws 100")), "draws is 100, not 1000"),
            (self.result(0), "another job: seed is 1, not 2"),
            (resealed(self.result(0).replace("seed 1\n", "seed 2\n")), "the result of task 1"))
        for text, phrase in cases:
            path = self.project.upload(self.jobs[1], text)
            self.assert_says(self.project.script("check", path, status=INVALID), phrase)
        self.assert_counts("two", valid=1, out=2, invalid=len(cases))
        self.starsift("verify", "truth", self.write("good", good))
        self.assert_fails(("verify", "truth", self.write("bad", cases[0][0])), REFUSED, "given as")

    def test_priors_are_checked_at_once_and_stay_out_of_boincs_xml(self):
        for priors, phrase in (("q=flat", "must be NAME="), ("q=uniform</command_line>", "signs")):
            self.assert_says(self.create("three", "--priors", priors, status=BAD_CALL), phrase)
        self.assertEqual(self.jobs[0].arguments[-2:], ["--priors", TWINS_PRIORS])
        self.assert_says(self.server("submit", "two", "--draws", 100, status=BAD_CALL), "--samples")

    def test_the_frozen_sample_still_holds(self):
        self.write("smooth", lua_text(TWINS[:2]))
        self.starsift("verify", "smooth", ROOT / "tests/samples/simulated/one-stream.txt",
                      ROOT / "tests/samples/version-2-sample.result")


if __name__ == "__main__":
    unittest.main()
