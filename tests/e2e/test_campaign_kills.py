"""starsift-server's commands, run at once and killed at any moment."""
import random
import subprocess
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

from campaigns import UNDECIDED, CampaignTest
from fitting import ONE_STREAM, SIGMA, changed
from support import PATIENCE, sets_text


class Kills(CampaignTest):
    def hook(self, name, commands):
        self.write(f"project/{name}", commands)

    def persist(self, *arguments):
        """Kills the command later and later, until it ends by itself. Returns how often."""
        delay, kills = random.uniform(0.0005, 0.002), 0
        while True:
            with subprocess.Popen(["bin/starsift-server", *map(str, arguments)], text=True,
                                  cwd=self.project.folder, stdout=subprocess.DEVNULL,
                                  stderr=subprocess.PIPE) as process:
                time.sleep(delay)
                process.kill()
                _, stderr = process.communicate(timeout=PATIENCE)
            if process.returncode >= 0:
                self.assertEqual(process.returncode, 0, stderr)
                return kills
            delay, kills = 1.4 * delay, kills + 1

    def test_a_submit_that_dies_just_after_making_a_job_makes_it_once(self):
        self.searches(1)
        self.hook("after", 'rm after; kill -9 "$PARENT"')
        self.server("submit", "one", "--searches", 3, status=-9)
        self.assert_counts(out=1, unsent=3)
        self.assertEqual(len(self.project.jobs()), 2)
        self.submit("--queue", 1)
        self.assert_counts(out=4)
        self.assertEqual([job.number for job in self.project.jobs()], [1, 2, 3, 4])

    def test_the_result_of_a_job_that_was_never_recorded_as_sent_counts(self):
        self.searches(1)
        self.hook("after", 'kill -9 "$PARENT"')
        self.server("submit", "one", "--searches", 2, "--starts", 2, status=-9)
        job = self.project.jobs()[1]
        self.server("stop", "one", "--cancel")
        self.assertIn(job.name, self.read("project/cancelled"))
        self.project.deliver(job, self.project.compute(job))
        self.assert_counts(out=1, unsent=1, valid=1)

    def test_tasks_wait_while_boinc_is_down(self):
        self.searches(1)
        self.hook("before", "echo 'cannot connect' >&2; exit 1")
        self.assert_says(self.server("submit", "one", "--queue", 3, "--app", "own",
                                     status=UNDECIDED),
                         "create_work failed: cannot connect", "--searches 0")
        self.assert_counts(out=1, unsent=2)
        self.hook("before", "")
        self.assertEqual([job.options["appname"] for job in self.submit("--queue", 4)],
                         ["own", "own", "starsift"])

    def test_tasks_for_a_misspelt_application_can_be_redirected(self):
        self.searches(1)
        self.hook("before", "rm before; exit 1")
        self.server("submit", "one", "--searches", 1, "--app", "onw", status=UNDECIDED)
        (job,) = self.submit("--searches", 0, "--app", "own")
        self.assertEqual(job.options["appname"], "own")

    def test_a_stop_ends_a_submit(self):
        self.searches(1)
        self.hook("after", "bin/starsift-server stop one")
        self.assertEqual(len(self.searches(5)), 1)
        self.assert_counts(out=2, unsent=4)

    def test_a_killed_validator_is_run_again_and_one_that_keeps_dying_is_undecided(self):
        server = self.project.folder / "bin/starsift-server"
        server.unlink()
        server.write_text('#!/bin/sh\n[ "$1" = --version ] || [ -e spared ] || '
                          '{ eval "$(cat mercy)"; kill -9 $$; }\n')
        server.chmod(0o755)
        self.write("project/tmp_host/mercy", "")
        self.project.script("compare", "a", "b", status=UNDECIDED)
        self.write("project/tmp_host/mercy", "touch spared")
        self.project.script("check", "a")

    def test_nothing_is_lost_or_counted_twice(self):
        sets = [changed(ONE_STREAM, SIGMA, 1 + index / 8) for index in range(24)]
        path = self.folder / self.write("sets", sets_text(sets))
        with ThreadPoolExecutor(max_workers=6) as pool:
            call = ("submit", "one", "--sets", path, "--bundle-size", 3)
            submits = [pool.submit(self.persist, *call) for _ in range(3)]
            kills = sum(submit.result() for submit in submits)
            jobs = self.project.jobs()
            self.assertEqual([job.number for job in jobs], list(range(1, 9)))

            def collect(upload):
                return self.persist("check", upload) + self.persist("assimilate", 1, upload)

            uploads = [self.project.upload(job, text, replica)
                       for job, text in zip(jobs, map(self.project.compute, jobs))
                       for replica in (0, 1)]
            kills += sum(pool.map(collect, sorted(2 * uploads)))

        self.assertGreater(kills, 0)
        self.assert_counts(valid=8)
        self.assertEqual(self.project.sql("PRAGMA integrity_check"), [("ok",)])
        rows = [line.split(",") for line in self.server("results", "one").stdout.splitlines()[1:]]
        reports = self.reports("truth", "--sets", path)
        self.assertEqual([float(row[3]) for row in rows],
                         [report["search_likelihood"] for report in reports])


if __name__ == "__main__":
    unittest.main()
