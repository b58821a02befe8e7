"""A campaign as its operator sees it: create, submit, status, export, results and stop."""
import csv
import io
import os
import unittest

from campaigns import INVALID, UNDECIDED, CampaignTest
from fitting import ONE_STREAM, SIGMA, changed, classic_text, lua_text
from support import BAD_CALL, ROOT, parse_json, sets_text, workunit_text

SETS = [changed(ONE_STREAM, SIGMA, 1 + index / 8) for index in range(10)]


class Creating(CampaignTest):
    def test_hosts_get_the_workunit_with_its_flags_and_need_none_of_the_operators_files(self):
        self.write("text", classic_text("1, 0, 1, 0", stream_flags="1, 0, 1, 1, 1"))
        sets = self.write("sets", "1.1 11 -1 161 0.7 1.1 2.5\n")
        expected = self.reports("text", "stars.txt", "-f", "--sets", sets)[0]["search_likelihood"]
        self.create("two", "-f", workunit="text")
        for name in ("text", "stars.txt"):
            (self.folder / name).unlink()
        (job,) = self.submit("--sets", self.folder / sets, name="two")
        self.project.deliver(job, self.project.compute(job))
        status = self.project.status("two")
        self.assertEqual((status["search_likelihood"], status["modfit"]), (expected, True))

    def test_hosts_get_distances_whatever_the_columns_were(self):
        rows = [row.split() for row in self.read("stars.txt").splitlines()[1:]]
        sets = self.write("sets", "0.99 0.6 -1 170 20 1 2 4\n")
        [expected] = self.reports("truth", "stars.txt", "--inside-only", "--sets", sets)
        self.write("stars.txt", "".join(" ".join(reversed(row)) + "\n" for row in rows))
        self.create("two", "--columns", "r,b,l")
        (job,) = self.submit("--sets", self.folder / sets, name="two")
        self.project.deliver(job, self.project.compute(job))
        self.assertEqual(self.project.status("two")["search_likelihood"],
                         expected["search_likelihood"])

    def test_another_number_of_streams(self):
        self.create("two", "--streams", 2)
        self.assertEqual(len(self.project.status("two")["parameter_names"]), 14)

    def test_a_name_stays_text(self):
        name = "-x'); DROP TABLE task; --\"$(touch hit)` ../<&>é"
        self.create(name)
        (job,) = self.searches(1, name)
        self.assertRegex(job.name, r"\Asift_[0-9a-f]{12}_1\Z")
        self.assertNotIn("DROP", str(job) + "".join(path.read_text()
                         for path in job.inputs.values()))
        self.assertEqual([status["name"] for status in parse_json(
            self.server("status", "--json").stdout)], ["one", name])
        self.assertIn(name, self.server("status").stdout)

    def test_what_is_refused_leaves_no_campaign(self):
        self.write("fixed", lua_text(extra="min = { background = { q = 2 } }\n"
                                           "max = { background = { q = 1 } }"))
        self.write("wide", lua_text().replace("mu_min = 135", "mu_min = 60"))
        self.write("elsewhere", lua_text(extra="wedge = 21"))
        self.write("coarse", workunit_text(ONE_STREAM, (1, 1, 1), convolve=10))
        for name, workunit, status, phrase in (
                ("two", "coarse", INVALID, "too coarse to normalise the background"),
                ("two", "wide", INVALID, "mu_min"), ("two", "elsewhere", INVALID, "stripe 19"),
                ("one", "truth", INVALID, "already"), ("", "truth", BAD_CALL, "name"),
                ("a\nb", "truth", BAD_CALL, "name"), ("x" * 101, "truth", BAD_CALL, "100 bytes"),
                ("two", "missing", INVALID, "missing"), ("two", "fixed", INVALID, "background.q")):
            self.assert_says(self.create(name, workunit=workunit, status=status), phrase)
        self.assertEqual(self.project.sql("SELECT name FROM campaign"), [("one",)])

    def test_the_project_is_found_as_boinc_finds_it(self):
        server = self.project.folder / "bin/starsift-server"
        self.assert_says(self.project.run([server, "status"], self.folder, BAD_CALL), "--project")
        for words in ([server, "status", "--project", "project"],
                      ["env", "BOINC_PROJECT_DIR=project", server, "status"]):
            self.assertIn("one", self.project.run(words, self.folder, 0).stdout)

    def test_boincs_programs_get_the_same_project(self):
        self.project.run(["env", "BOINC_PROJECT_DIR=elsewhere", "project/bin/starsift-server",
                          "submit", "one", "--project", "project", "--sets",
                          self.write("sets", sets_text(SETS))], self.folder, 0)
        (job,) = self.project.jobs()
        self.assertTrue(all(path.exists() for path in job.inputs.values()))

    def test_wrong_calls(self):
        for arguments, phrase in ((("submit",), "missing"), (("stauts",), "'status'"),
                                  (("submit", "one", "--searches", 1, "--queue", 1), "only one"),
                                  (("submit", "one", "--bundle-size", 1), "--sets"),
                                  (("submit", "one", "--sets", "x", "--starts", 1), "--starts"),
                                  (("submit", "one", "--app", "a'b"), "--app"),
                                  (("status", "one", "--cancel"), "starsift-server stop")):
            self.assert_says(self.server(*arguments, status=BAD_CALL), phrase)
        self.assert_says(self.server("stop", "won", status=INVALID), "'won'")


class Submitting(CampaignTest):
    def test_size_estimate_and_credit_follow_from_the_timing(self):
        self.create("two", "--task-minutes", 2, "--core-gflops", 4)
        self.project.sql("UPDATE campaign SET scout_seconds = 0.5, finalist_seconds = 2")
        (job,) = self.submit("--searches", 1, "--app", "sift.2", name="two")
        self.assertIn("--start random --starts 208 --seed 1", job.options["command_line"])
        self.assertEqual(float(job.options["rsc_fpops_est"]), 120 * 4e9)
        self.assertEqual(float(job.options["rsc_fpops_bound"]), 120 * 4e12)
        self.assertAlmostEqual(float(job.options["credit"]), 200 * 4 * 120 / 86400, places=3)
        self.assertEqual((job.options["min_quorum"], job.options["appname"]), ("1", "sift.2"))

    def test_a_gpu_has_its_own_queue_and_longer_tasks_for_credit_at_the_same_rate(self):
        self.project.sql("UPDATE campaign SET scout_seconds = 0.05, finalist_seconds = 0.001")
        (small,), (large,) = self.submit("--queue", 1), self.submit("--queue", 1, "--gpu")
        self.assertEqual(self.submit("--queue", 1) + self.submit("--queue", 1, "--gpu"), [])
        self.assertEqual([job.options["appname"] for job in (small, large)],
                         ["starsift", "starsift_gpu"])
        starts = [int(job.arguments[job.arguments.index("--starts") + 1]) for job in (small, large)]
        credits = [float(job.options["credit"]) for job in (small, large)]
        self.assertAlmostEqual(starts[1] / starts[0], 150, delta=0.1)
        self.assertAlmostEqual(credits[1] / credits[0], 150, delta=0.2)
        (same,) = self.submit("--searches", 1, "--gpu", "--starts", starts[0])
        self.assertEqual(same.options["credit"], small.options["credit"])

    def test_a_gpus_search_is_shorter_if_it_cannot_leap_or_its_result_would_not_fit(self):
        self.create("broken", "-y")
        self.create("crowded", "--streams", 20)
        self.project.sql("UPDATE campaign SET scout_seconds = 0.01, finalist_seconds = 0.001")
        starts = {}
        for name in ("one", "broken", "crowded"):
            (job,) = self.submit("--searches", 1, "--gpu", name=name)
            starts[name] = int(job.arguments[job.arguments.index("--starts") + 1])
        self.assertEqual(starts["one"], 4000000)
        self.assertAlmostEqual(starts["broken"], 16 * 600 / 0.01, delta=10)
        self.assertTrue(1000000 < starts["crowded"] < 3000000)

    def test_a_gpus_bundle_that_goes_out_again_is_in_the_gpus_queue(self):
        flags = ("--sets", self.folder / self.write("sets", sets_text(SETS)), "--gpu")
        (lost,) = self.submit(*flags)
        self.project.script("assimilate", "--error", 2, lost.name, 1, 0)
        (again,) = self.submit(*flags)
        self.assertEqual(again.options["appname"], "starsift_gpu")
        self.assertEqual(self.submit("--queue", 1, "--gpu"), [])

    def test_searches_are_timed_once(self):
        self.assertIn("Timing", self.server("submit", "one", "--searches", 1).stdout)
        self.assertNotIn("Timing", self.server("submit", "one", "--searches", 1).stdout)
        first, second = self.project.jobs()
        self.assertGreater(float(first.options["rsc_fpops_est"]), 0)
        self.assertEqual(first.options["rsc_fpops_est"], second.options["rsc_fpops_est"])

    def test_the_queue_is_topped_up_within_the_budget(self):
        (job,) = self.searches(1)
        self.assertEqual(len(self.submit("--queue", 3, "--budget", 5)), 2)
        self.assertEqual(self.submit("--queue", 3), [])
        self.project.script("assimilate", "--error", 2, job.name, 1, 0)
        self.assertEqual(len(self.submit("--queue", 3)), 1)
        self.assertEqual(len(self.submit()), 1)
        self.assertIn("spent", self.server("submit", "one").stdout)
        for job in self.project.jobs():
            self.assertEqual(self.project.status("one")["state"], "running")
            self.project.script("assimilate", "--error", 2, job.name, 1, 0)
        self.assertEqual(self.project.status("one")["state"], "finished")

    def test_later_searches_also_start_from_the_best_distinct_fits(self):
        sets = self.folder / self.write("sets", sets_text(SETS[-3:] + SETS[-3:]))
        for job in self.submit("--sets", sets, "--bundle-size", 1):
            self.project.deliver(job, self.project.compute(job))
        ranked = sorted(SETS[-3:], reverse=True, key=lambda values: self.fitness(
            "truth", "--sets", self.write("one", sets_text([values]))))
        starts = [tuple(map(float, job.inputs["sets.txt"].read_text().split()))
                  for job in self.searches(16) if "file" in job.arguments]
        self.assertEqual([starts.count(values) for values in ranked], [4, 2, 2])

    def test_bundles_hold_each_set_once_and_only_failed_ones_go_out_again(self):
        sets = self.folder / self.write("sets", sets_text(SETS))
        self.assert_says(self.server("submit", "one", "--sets", sets, "--bundle-size", 1,
                                     "--budget", 9, status=INVALID), "--budget 10")
        status = self.project.status("one")
        self.assertEqual((status["budget"], status["state"]), (1000, "idle"))
        lost, *others = self.submit("--sets", sets, "--bundle-size", 4)
        self.assertEqual(self.submit("--sets", sets), [])
        self.project.script("assimilate", "--error", 2, lost.name, 1, 0)
        (again,) = self.submit("--sets", sets)
        self.assertEqual(self.submit("--sets", sets), [])
        for job in (*others, again):
            self.project.deliver(job, self.project.compute(job))

        heading, *rows = csv.reader(io.StringIO(self.server("results", "one").stdout))
        self.assertEqual(heading[:5],
                         ["task", "kind", "set", "search_likelihood", "background.epsilon"])
        fitnesses = [report["search_likelihood"]
                     for report in self.reports("truth", "--sets", sets)]
        self.assertEqual(sorted(tuple(map(float, row[2:-1])) for row in rows),
                         [(1 + index, fitnesses[index], *SETS[index]) for index in range(10)])
        self.assertEqual(sorted(row[-1] for row in rows), ["sound"] * 3 + ["unjudged"] * 7)

    def test_a_bad_set_is_named(self):
        sets = self.folder / self.write("sets", sets_text(SETS) + "1 2 3\n")
        self.assert_says(self.server("submit", "one", "--sets", sets, status=INVALID), "sets:11:")
        self.assert_counts()

    def test_campaigns_share_their_stars(self):
        self.create("two", "-f")
        (first,), (second,) = self.searches(1), self.searches(1, "two")
        self.assertEqual([first.inputs[name] == second.inputs[name] for name in first.inputs],
                         [False, True, False])

    def test_stopping(self):
        first, second = self.searches(2)
        self.server("stop", "one")
        self.assert_says(self.server("submit", "one", status=INVALID), "stopped")
        self.project.deliver(first, self.project.compute(first))
        self.assertEqual(self.project.status("one")["state"], "stopped")
        self.assertFalse((self.project.folder / "cancelled").exists())
        self.server("stop", "one", "--cancel")
        self.assertEqual(self.read("project/cancelled"), second.name + "\n")
        self.server("resume", "one")
        self.searches(1)
        self.assert_counts(valid=1, out=2)

    def test_a_job_that_boinc_does_not_find_is_not_cancelled(self):
        lost, other = self.searches(2)
        (self.project.folder / "jobs" / lost.name).unlink()
        self.assert_says(self.server("stop", "one", "--cancel", status=UNDECIDED),
                         "1 job is not cancelled", lost.name)
        self.assertEqual(self.read("project/cancelled"), other.name + "\n")

        self.project.sql("UPDATE task SET state = 'unsent'")  # so it may never have been a job
        self.server("stop", "one", "--cancel")
        self.write("project/database_is_down", "")
        self.assert_says(self.server("stop", "one", "--cancel", status=UNDECIDED),
                         "2 jobs are not cancelled", "Database error")


class Finishing(CampaignTest):
    def test_an_export_leaves_out_the_stars_that_the_campaign_did(self):
        self.write_fine("short", mu_min=142)
        self.assertEqual(self.create("all", "--all-stars", workunit="short").stderr, "")
        self.project.deliver(job := self.searches(1, "all")[0], self.project.compute(job))
        self.assert_says(self.create("two", workunit="short"), "in a cut are left out")
        (job,) = self.searches(1, "two")
        self.project.deliver(job, self.project.compute(job))
        self.server("export", "two", "-o", "best")
        self.assertEqual(self.reports("project/best")[0]["search_likelihood"],
                         self.project.status("two")["search_likelihood"])

    def test_warnings_reach_whoever_reads_the_results(self):
        self.write("short", self.read("truth").replace("mu_min = 135", "mu_min = 142"))
        warnings = self.create("two", workunit="short").stderr
        (job,) = self.submit("--sets", self.folder / self.write("sets", sets_text([ONE_STREAM])),
                             name="two")
        self.project.deliver(job, self.project.compute(job))
        expected = [line.replace("starsift-server: warning:", "two:")
                    for line in warnings.splitlines()]
        self.assertEqual(len(expected), 1)
        self.create("three")
        self.assertEqual([status["warnings"] for status in parse_json(
            self.server("status", "--json").stdout)], [[], expected, []])
        for warning in expected:
            self.assertIn(warning, self.server("status", "two").stderr)
            self.assertIn(warning, self.server("results", "two").stderr)
            self.assertIn(warning, self.server("export", "two").stdout)

    def test_the_best_fit_is_a_local_fits_and_exports_as_a_workunit(self):
        self.assert_says(self.server("export", "one", "-o", "best", status=INVALID), "no valid fit")
        self.assertIsNone(self.project.status("one")["search_likelihood"])
        for job in self.searches(3):
            self.project.deliver(job, self.project.compute(job))
        fits = [self.fit("truth", "--start", "random", "--starts", 2, "--seed", seed)
                for seed in (1, 2, 3)]
        best = max(fit["search_likelihood"] for fit in fits)
        status = self.project.status("one")
        self.assertEqual(status["search_likelihood"], best)
        self.assertIn(status["parameters"], [fit["parameters"] for fit in fits])
        self.assertEqual((status["searches"], status["searches_at_best"]),
                         (3, sum(best - fit["search_likelihood"] <= 1e-7 for fit in fits)))
        self.assertIn(f"{best:.12f}", self.server("status", "one").stdout)
        self.server("export", "one", "-o", "best")
        self.assertEqual(self.reports("project/best")[0]["search_likelihood"], best)
        rows = csv.DictReader(io.StringIO(self.server("results", "one").stdout))
        self.assertEqual([float(row["search_likelihood"]) for row in rows],
                         [fit["search_likelihood"] for fit in fits])

    def test_an_output_spares_the_campaign_and_ends_clearly(self):
        for path in ("starsift.sqlite", "starsift.sqlite-wal", "../stars.txt"):
            self.assert_says(self.server("results", "one", "-o", path, status=BAD_CALL), path)
        self.assert_says(self.server("results", "one", "-o", "/dev/full", status=UNDECIDED),
                         "cannot write")
        done = self.project.run(["sh", "-c", "bin/starsift-server status >/dev/full"],
                                self.project.folder, UNDECIDED)
        self.assert_says(done, "standard output")
        self.assert_counts()


class Format(CampaignTest):
    def restore(self, version):
        os.remove(self.project.folder / "starsift.sqlite")
        with self.project.database() as database:
            database.executescript(
                (ROOT / f"tests/samples/version-{version}.campaigns.sql").read_text())

    def test_an_upgraded_database_is_like_a_new_one(self):
        schema = self.project.sql("SELECT name FROM sqlite_schema ORDER BY name")
        self.restore(1)
        self.assertRegex(self.project.status("sample")["warnings"][0], "counts any stars outside")
        self.assertEqual(self.project.sql("SELECT name FROM sqlite_schema ORDER BY name"), schema)
        self.assertEqual(self.project.sql("PRAGMA user_version"), [(3,)])

    def test_a_campaign_of_version_1_goes_on_counting_every_star(self):
        self.restore(1)
        self.project.sql("UPDATE file SET content = replace(content, ?, ?)", "mu_min = 135",
                         "mu_min = 139")
        (job,) = self.submit("--queue", 1, name="sample")
        result = self.project.compute(job)
        self.assertIn("star_count 60\n", result)
        self.assertNotIn("star_count 60\n", self.project.compute(job, "--inside-only"))
        self.project.deliver(job, result)

    def test_starts_are_timed_anew_as_those_of_version_1_cost_far_more(self):
        self.restore(1)
        self.assertIn("Timing", self.server("submit", "sample", "--searches", 1).stdout)

    def test_an_unsound_best_of_version_1_is_ruled_out(self):
        thin = sets_text([changed(ONE_STREAM, SIGMA, 0.1)])
        for command in ("status", "export"):
            self.restore(1)
            self.project.sql("UPDATE result SET parameters = ? WHERE task < 3", thin)
            self.assertIn("are never its best", self.server(command, "sample").stderr)
            self.assertRegex(self.project.status("sample")["best_job"], "_5$")

    def test_a_campaign_of_version_1_that_is_now_refused_stays_readable(self):
        self.restore(1)
        self.project.sql("UPDATE file SET content = replace(replace(content, ?, ?), ?, ?)",
                         "r_max = 22.5", "r_max = 24.5", "modfit = false", "modfit = true")
        self.assertEqual(len(self.server("results", "sample").stdout.splitlines()), 1 + 2 + 3)
        status = self.project.status("sample")
        self.assertEqual(status["search_likelihood"], -2.670585491505285)
        self.assertRegex(status["warnings"][-1], "now refused.*by magnitude 23.88")
        self.assertRegex(self.server("export", "sample").stdout, "(?s)now refused.*r_max = 24.5")

    def test_version_1_opens_whole_and_goes_on(self):
        self.restore(1)
        self.assert_sample_goes_on()

    def test_version_2_opens_whole_and_goes_on(self):
        self.restore(2)
        self.assert_sample_goes_on()

    def test_version_3_opens_whole_and_goes_on(self):
        self.restore(3)
        self.assert_sample_goes_on()
        done = self.server("posterior", "smooth", "--json", status=INVALID)
        self.assertEqual(parse_json(done.stdout)[0]["priors"][1], "log-uniform from 0.1 to 2")
        self.assertLess(max(parse_json(done.stdout)[0]["r_hat"]), 1.05)

    def test_an_upgraded_database_takes_samples(self):
        self.restore(2)
        self.assertIn("sample", self.submit("--samples", 1, name="sample")[-1].arguments)
        self.assertEqual(self.project.sql("PRAGMA integrity_check"), [("ok",)])

    def assert_sample_goes_on(self):
        self.assert_counts("sample", unsent=1, out=1, valid=3, failed=1, invalid=1)
        status = self.project.status("sample")
        self.assertEqual((status["searches"], status["follow_ups"], status["budget"]), (1, 1, 9))
        results = self.server("results", "sample").stdout
        self.assertEqual(len(results.splitlines()), 1 + 2 + 3)
        self.assertIn("1,search,,-2.670585491505285,", results)
        self.assertEqual(status["search_likelihood"], -2.670585491505285)
        self.assertRegex(" ".join(status["warnings"]), "stars outside")

        (job,) = self.submit("--queue", 1, name="sample")
        self.write("best", self.server("export", "sample").stdout)
        (report,) = self.reports("best", job.inputs["stars.txt"])
        self.assertAlmostEqual(report["search_likelihood"], status["search_likelihood"], delta=1e-9)
        self.project.deliver(job, self.project.compute(job))
        self.assert_counts("sample", out=1, valid=4, failed=1, invalid=1)

    def test_a_newer_or_foreign_database_is_left_alone(self):
        database = self.project.folder / "starsift.sqlite"
        for pragma, phrase in (("user_version = 4", "format 4"),
                               ("application_id = 1", "not starsift")):
            self.project.sql(f"PRAGMA {pragma}")
            before = database.read_bytes()
            self.assert_says(self.server("status", status=UNDECIDED), phrase)
            self.assert_says(self.create("two", status=UNDECIDED), phrase)
            self.assertEqual(database.read_bytes(), before)


if __name__ == "__main__":
    unittest.main()
