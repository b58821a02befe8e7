"""Two real BOINC clients work through a campaign on a simulated stripe, and some results lie.

The clients' own polling takes most of the time, so there is one campaign, which all tests look at.
"""
import csv
import unittest
from concurrent.futures import ThreadPoolExecutor

from client import attached_client, needs_client
from daemons import CampaignProject, install_project
from e2e import fitting, results, support
from jobs import ALARMING, search_fitness, wait_for

NAME = "stripe"
HOSTS = FIRST, SECOND = "first", "second"
INTERRUPTED_MINUTES = 0.2  # of CPU time; the interruptions are over in about a third of that
SETS = [fitting.changed(fitting.TRUTH, fitting.MU, mu) for mu in range(150, 175)]
FREE_PLACES = (fitting.MU, fitting.MU + 6)  # under the priors
PRIORS = ",".join(
    f"{name}=uniform:{value}:{value}" for place, (name, value) in enumerate(zip(
        ("epsilon", "q", *(f"s{stream}.{key}" for stream in (1, 2)
                           for key in ("epsilon", "mu", "r", "theta", "phi", "sigma"))),
        fitting.TRUTH)) if place not in FREE_PLACES)


def forge_fitness(text):
    """Enough to be the best fit of all."""
    return results.with_fitness(text, 0, search_fitness(text) + 0.01)


def cut_off(text):
    return text[:text.index("\nfitness ") + 15]


class Campaign(fitting.FitTest):
    """Its methods are the steps, and leave behind what the tests need."""

    def submit(self, *flags):
        before = self.operator.jobs()
        self.operator.server("submit", NAME, *flags)
        return [job for job in self.operator.jobs() if job not in before]

    def create(self):
        self.simulate(support.workunit_text(fitting.TRUTH, (100, 400, 20), convolve=10))
        self.write("sets.txt", support.sets_text(SETS))
        self.operator = install_project(self.folder / "project")
        self.operator.server("create", NAME, self.folder / "truth", self.folder / "stars.txt",
                             "--task-minutes", INTERRUPTED_MINUTES, "--priors", PRIORS)

    def send_first_round(self):
        send, uploads = self.project.send, self.project.uploads
        (long_search,) = self.submit("--searches", 1)
        self.interrupted = send(long_search, FIRST)

        honest, forged, copied, cut = self.submit("--searches", 4, "--starts", 6)
        self.original = send(honest, SECOND)
        self.forged = send(forged, SECOND, forge_fitness)
        self.cut = send(cut, SECOND, cut_off)
        self.copied = send(copied, FIRST, lambda _: wait_for(
            lambda: uploads.get(self.original.name), "a result to copy"))

    def send_second_round(self):
        self.best_at_first = self.operator.status(NAME)["parameters"]
        jobs = self.submit("--searches", 2, "--starts", 2)
        (self.follow_up,) = (job for job in jobs if "random" not in job.arguments)
        for job in jobs:
            self.project.send(job, SECOND)
        self.project.send(self.follow_up, FIRST)  # as after a missed deadline

        (bundle,) = self.submit("--sets", self.folder / "sets.txt")
        self.project.send(bundle, SECOND)

        for job, host in zip(self.submit("--samples", 2, "--draws", 1000), HOSTS):
            self.project.send(job, host)

    def work(self):
        project = self.project
        with (attached_client(project, account=FIRST) as first,
              attached_client(project, account=SECOND) as second, ThreadPoolExecutor() as pool):
            first.start()
            second.start()
            interruption = pool.submit(first.interrupt, self.interrupted.name, "libboinc")
            project.work_until(lambda: self.original.valid, "the first fit")
            self.send_second_round()
            project.work_until(interruption.done, "the interruptions")
            interruption.result()
            project.work_until(lambda: all(each.valid is not None for each in project.replicas),
                               "the last result")

    def stop(self):
        self.submit("--searches", 1, "--starts", 4)
        self.operator.server("stop", NAME, "--cancel")
        self.project.run_daemons()

    def perform(self):
        self.create()
        with CampaignProject(self.operator, HOSTS) as self.project:
            self.send_first_round()
            self.work()
            self.stop()


@needs_client
class TwoClients(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.campaign = campaign = Campaign()
        cls.addClassCleanup(campaign.doCleanups)
        campaign.setUp()
        campaign.perform()
        cls.project, cls.status = campaign.project, campaign.operator.status(NAME)

    def assert_refused_and_replaced(self, replica, cause):
        self.assertRegex(replica.refusal, cause)
        self.assertEqual([each.valid for each in self.project.replicas_of(replica.job)],
                         [False, True])

    def test_best_fitness_is_that_of_a_local_fit(self):
        local = self.campaign.fit("truth", "--start", "random", "--starts", 16, "--seed", 1000)
        self.assertAlmostEqual(self.status["search_likelihood"], local["search_likelihood"],
                               delta=1e-7)

    def test_exported_workunit_has_the_best_fitness(self):
        self.campaign.operator.server("export", NAME, "-o", self.campaign.folder / "best.lua")
        self.assertEqual(self.campaign.fitness("best.lua"), self.status["search_likelihood"])

    def test_forged_fitness(self):
        self.assert_refused_and_replaced(self.campaign.forged, "the fitness of set 1 is given as")

    def test_valid_result_of_another_job(self):
        self.assertTrue(self.campaign.original.valid)
        self.assert_refused_and_replaced(self.campaign.copied, "is for another job: .*seed")

    def test_file_that_is_cut_off(self):
        self.assert_refused_and_replaced(self.campaign.cut, "cut")

    def test_status_counts_each_task_once(self):
        expected = {"state": "stopped", "tasks": 11, "unsent": 0, "out": 0, "valid": 10,
                    "failed": 1, "invalid": 3, "searches": 6, "follow_ups": 1, "samples": 2}
        self.assertEqual({key: self.status[key] for key in expected}, expected)
        self.assertEqual(self.project.comparisons, 1)

    def test_both_hosts_did_work_that_counts(self):
        self.assertEqual({replica.host for replica in self.project.canonical.values() if replica},
                         set(HOSTS))

    def test_follow_up_starts_from_the_best_fit_so_far(self):
        result = self.project.uploads[self.project.canonical[self.campaign.follow_up.name].name]
        (start,) = (line.split()[1:] for line in result.splitlines() if line.startswith("from "))
        self.assertEqual(list(map(float, start)), self.campaign.best_at_first)

    def test_bundle_has_the_fitnesses_of_a_local_run(self):
        rows = csv.DictReader(self.campaign.operator.server("results", NAME).stdout.splitlines())
        local = self.campaign.reports("truth", "stars.txt", "--sets", "sets.txt")
        self.assertEqual([float(row["search_likelihood"]) for row in rows
                          if row["kind"] == "bundle"],
                         [report["search_likelihood"] for report in local])

    def test_the_hosts_samples_merge_into_intervals_round_the_truth(self):
        (merged,) = support.parse_json(
            self.campaign.operator.server("posterior", NAME, "--json").stdout)
        for place in FREE_PLACES:
            width = merged["upper"][place] - merged["lower"][place]
            self.assertLess(width, 9.5)  # a tenth of the prior's
            self.assertAlmostEqual(merged["median"][place], fitting.TRUTH[place], delta=2 * width)

    def test_interrupted_search_went_on_from_its_checkpoint(self):
        self.assertTrue(self.campaign.interrupted.valid)
        self.assertRegex(self.project.reports[self.campaign.interrupted.name].stderr,
                         "resuming from a checkpoint")

    def test_no_log_looks_like_an_error(self):
        for report in self.project.reports.values():
            self.assertNotRegex(report.stderr, ALARMING)


if __name__ == "__main__":
    unittest.main()
