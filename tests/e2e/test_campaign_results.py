"""A campaign's validator and assimilator, called as BOINC's daemons call them."""
import re
import subprocess
import unittest

from campaigns import INVALID, UNDECIDED, CampaignTest
from fitting import EPSILON, GRID, ONE_STREAM, SIGMA, changed
from results import failing_file, resealed, upstream_log, with_fitness, with_found, with_marks
from support import BAD_CALL, OK, PATIENCE, parse_json, sets_text, workunit_text


def fitnesses_in(text):
    return [float(word) for word in re.findall(r"^fitness (.*)$", text, re.M)]


class ResultsTest(CampaignTest):
    def assert_invalid(self, job, text, *phrases):
        done = self.project.script("check", self.project.upload(job, text), status=INVALID)
        self.assert_says(done, *phrases)


class Searches(ResultsTest):
    def setUp(self):
        super().setUp()
        self.job, self.other = self.searches(2)
        self.good = self.project.compute(self.job)
        (self.best,) = fitnesses_in(self.good)

    def test_false_and_foreign_results_are_refused_and_counted(self):
        bundle = self.project.compute(self.submit("--sets", self.job.inputs["sets.txt"])[0])
        self.create("two", "-f")
        (modified,) = self.searches(1, "two")
        relabelled = resealed(self.project.compute(modified).replace(
            f"seed {modified.number}", f"seed {self.job.number}"))
        cases = ((with_fitness(self.good, 0, self.best + 2e-7), "is given as"),
                 (self.project.compute(self.other), "another job: seed is 2, not 1"),
                 (self.project.compute(self.job, "--starts", 1), "starts is 1, not 2"),
                 (with_found(self.good, ONE_STREAM, self.fitness("truth")), "a step away"),
                 (bundle, "kind is bundle"), (relabelled, "modfit is on"),
                 (self.good[:-30], "cut short"), ("", "empty"),
                 (upstream_log([self.best]), "is a log"),
                 (self.good + "\n" * 30000, "limit"),
                 (resealed(self.good.replace("kind search", "kind '); DROP TABLE task; \x1b[2J")),
                  "unknown kind"))
        for text, phrase in cases:
            self.assert_invalid(self.job, text, phrase)
        self.assert_counts(out=3, invalid=len(cases))
        self.assertIn("DROP TABLE task; ?[2J", self.project.status("one")["last_refusal"])
        self.project.deliver(self.job, self.good)
        self.assert_counts(out=2, valid=1, invalid=len(cases))

    def test_a_search_must_show_that_it_climbed_unless_an_older_server_sent_it(self):
        (job,) = self.submit("--searches", 1, "--starts", 100)
        honest = self.project.compute(job, "--simd", "portable")
        self.assert_invalid(job, with_marks(honest, lambda n, word: word if n < 20 else "A"),
                            "not all climbed")
        old = honest[:honest.index("climb_version")].replace("result 2", "result 1") + "end "
        for text in (old, honest.replace("climb_version ", "climb_version 9")):
            self.assert_invalid(job, resealed(text), "no trail of version")
        self.project.script("check", self.project.upload(job, honest))
        self.project.sql("UPDATE task SET climb_version = NULL")
        self.assert_invalid(job, with_fitness(old, 0, -2), "is given as")
        self.project.deliver(job, resealed(old))

    def test_a_host_with_other_climbs_wastes_no_work(self):
        self.assert_fails(("fit", "truth", "--climb-version", 999), BAD_CALL, "not 999")

    def test_a_search_that_found_no_sound_set_earns_credit_and_a_warning(self):
        self.project.deliver(self.job, with_found(self.good, ONE_STREAM, -999))
        status = self.project.status("one")
        self.assertEqual((status["valid"], status["search_likelihood"]), (1, None))
        self.assertIn("found no sound set", status["warnings"][0])
        self.project.deliver(self.other, self.project.compute(self.other))
        (job,) = [job for job in self.searches(2) if "file" in job.arguments]
        start = map(float, job.inputs["sets.txt"].read_text().split())
        self.assert_invalid(job, with_found(self.project.compute(job), start, -999),
                            "has a finite fitness")

    def relabelled(self, text, job):
        """As a forger would make it over for another search."""
        own = self.project.compute(job)
        values = map(float, re.search(r"^parameters (.*)$", text, re.M)[1].split())
        return with_found(own, values, fitnesses_in(text)[0])

    def test_one_tasks_result_does_not_pass_for_another(self):
        self.project.deliver(self.job, self.good)
        self.create("twin")
        for job in (self.other, *self.searches(1, "twin")):
            self.assert_invalid(job, self.relabelled(self.good, job), "the result of task 1")
            self.project.deliver(job, self.project.compute(job))

    def test_a_late_replica_is_no_copy_of_a_follow_up_that_returned_its_start(self):
        self.project.deliver(self.job, self.good)
        (job,) = [job for job in self.searches(2) if "file" in job.arguments]
        self.project.deliver(job, self.relabelled(self.good, job))
        self.project.script("check", self.project.upload(self.job, self.good, 1))

    def test_honest_searches_that_end_at_one_optimum_all_count(self):
        self.create("fine", workunit=self.write_fine("fine"))
        for _ in range(2):
            for job in self.searches(6, "fine"):
                simd = ("--simd", "portable") if job.number % 3 else ()
                self.project.deliver(job, self.project.compute(job, *simd))
        self.assert_counts("fine", valid=12)
        ((most,),) = self.project.sql("SELECT count(*) FROM task WHERE kind = 'search'"
                                      " GROUP BY round(fitness, 9) ORDER BY 1 DESC LIMIT 1")
        self.assertGreater(most, 4)

    def test_a_follow_up_ends_no_lower_than_it_began(self):
        self.project.deliver(self.job, self.good)
        (job,) = [job for job in self.searches(2) if "file" in job.arguments]
        background = self.fit("truth", "--streams", 0)["parameters"]
        poor = (*background, *changed(ONE_STREAM, EPSILON, -20)[2:])  # an optimum, on that bound
        fitness = self.fitness("truth", "--sets", self.write("sets", sets_text([poor])))
        self.assert_invalid(job, with_found(self.project.compute(job), poor, fitness),
                            "at its start")

    def test_a_missing_upload_is_invalid(self):
        path = self.project.upload(self.job, "")
        path.unlink()
        for _ in range(2):
            self.project.script("check", path, status=INVALID)
        self.assert_counts(out=2, invalid=1)

    def test_an_upload_that_the_disk_fails_to_give_is_not_the_hosts_fault(self):
        self.write("project/stop_daemons", "")
        path = self.project.upload(self.job, "")
        path.unlink()
        self.project.script("check", failing_file(path), status=UNDECIDED)
        for upload in (path, failing_file(self.folder / "by_hand_0_r1_0")):
            self.project.script("assimilate", 1, upload, status=UNDECIDED)
        self.assert_counts(out=2)

    def test_the_servers_own_figure_is_kept(self):
        self.project.deliver(self.job, with_fitness(self.good, 0, self.best + 9e-8))
        self.assertEqual(self.project.status("one")["search_likelihood"], self.best)

    def test_what_counts_is_what_was_validated_and_only_once(self):
        path = self.project.upload(self.job, self.good)
        self.project.script("check", path)
        self.assert_counts(out=2)
        path.write_text(with_fitness(self.good, 0, -1))
        self.project.script("check", path)
        self.project.script("assimilate", 1, path)
        expected = self.project.status("one")
        self.assertEqual((expected["valid"], expected["search_likelihood"]), (1, self.best))

        path.unlink()
        self.project.script("assimilate", 1, path)
        self.project.script("check", path)
        self.project.script("assimilate", "--error", 16, self.job.name, 1, 0)
        self.project.deliver(self.job, self.good)
        self.assertEqual(self.project.status("one"), expected)

    def test_a_late_replica_matches_if_it_is_true_wherever_it_ended(self):
        first = self.project.deliver(self.job, self.good)
        elsewhere = self.project.compute(self.job, "--simd", "portable")
        self.project.script("compare", self.project.upload(self.job, elsewhere, 1), first)
        made_up = with_found(self.good, ONE_STREAM, self.fitness("truth"))
        self.project.script("compare", self.project.upload(self.job, made_up, 2), first,
                            status=INVALID)
        self.project.script("compare", self.project.deliver(
            self.other, self.project.compute(self.other)), first, status=INVALID)

    def test_the_assimilator_judges_what_no_validator_has_and_goes_on(self):
        self.project.script("assimilate", 1, self.project.upload(self.job, self.good))
        done = self.project.script("assimilate", 2, self.project.upload(self.other, self.good))
        self.assert_says(done, "another job")
        self.assert_counts(valid=1, failed=1, invalid=1)

    def test_a_failed_job(self):
        for name in (self.job.name, self.job.name, "by_hand", "--help", "sift_0123456789ab_2"):
            self.project.script("assimilate", "--error", 6, name, 17, 0)
        self.assert_counts(out=1, failed=1)
        self.assertEqual(self.project.sql("SELECT error_mask FROM task"), [(6,), (None,)])

    def test_a_failed_job_does_not_stop_an_old_releases_assimilator(self):
        self.assert_says(self.project.script("assimilate", "--error", 2, 17), "17", "release 1.6")

    def test_wrong_calls_leave_the_job_pending(self):
        for arguments in ((), (1,), (1, "a", "b"), ("--error",), ("--error", 2, self.job.name)):
            self.project.script("assimilate", *arguments, status=BAD_CALL)

    def test_a_result_of_no_campaign_is_kept(self):
        for name in ("by_hand_0_r1_0", "sift_0123456789ab_1_0_r1_0"):
            self.project.script("assimilate", 1, self.folder / self.write(name, self.good))
            self.assertEqual(self.read(f"project/starsift_results/{name}"), self.good)
        self.assert_says(self.project.script("assimilate", 1, "missing"), "missing")
        self.assert_counts(out=2)

    def test_after_a_backup_is_restored_no_job_is_mistaken_for_another(self):
        database = self.project.folder / "starsift.sqlite"
        backup = database.read_bytes()
        (forgotten,) = self.searches(1)
        database.write_bytes(backup)
        (new,) = self.submit("--searches", 1, "--starts", 3)
        self.assertEqual(new.number, forgotten.number)
        path = self.project.upload(forgotten, self.project.compute(forgotten))
        self.assert_says(self.project.script("check", path), "no such task")
        self.project.script("assimilate", 1, path)
        self.assertEqual(self.read(f"project/starsift_results/{path.name}"), path.read_text())
        self.project.deliver(new, self.project.compute(new))
        self.assert_counts(out=2, valid=1)

    def test_the_validator_waits_for_a_fault_to_be_mended(self):
        database = self.project.folder / "starsift.sqlite"
        moved = database.rename(self.folder / "moved")
        with subprocess.Popen(["../bin/starsift_check", self.project.upload(self.job, self.good)],
                              cwd=self.project.folder / "tmp_host", text=True,
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as check:
            complaint = check.stderr.readline()
            moved.rename(database)
            self.assertEqual(check.wait(PATIENCE), OK)
        self.assertIn("starsift.sqlite is missing", complaint)

    def test_without_the_database_a_result_is_undecided(self):
        self.write("project/stop_daemons", "")  # as bin/stop does, which ends all waiting
        path = self.project.upload(self.job, self.good)
        database = self.project.folder / "starsift.sqlite"
        kept = database.read_bytes()
        for damage in (database.unlink, database.touch, lambda: database.write_text("junk" * 999)):
            damage()
            self.project.script("check", path, status=UNDECIDED)
            self.project.script("assimilate", 1, path, status=UNDECIDED)
            self.project.script("assimilate", "--error", 2, self.job.name, 1, 0, status=UNDECIDED)
        database.write_bytes(kept)
        on_a_full_disk = f"ulimit -f 1; bin/starsift_check {path}"
        self.project.run(["sh", "-c", on_a_full_disk], self.project.folder, UNDECIDED)
        self.project.deliver(self.job, self.good)
        self.assert_counts(out=1, valid=1)


class Bundles(ResultsTest):
    def setUp(self):
        super().setUp()
        sets = [changed(ONE_STREAM, SIGMA, 1 + index / 100) for index in range(400)]
        (self.job,) = self.submit("--sets", self.folder / self.write("sets", sets_text(sets)))
        self.good = self.project.compute(self.job)
        self.fitnesses = fitnesses_in(self.good)
        self.best = max(self.fitnesses)

    def test_a_false_best_is_always_caught(self):
        for index in (0, 7, 399):
            forged = with_fitness(self.good, index, self.best + 1e-3)
            self.assert_invalid(self.job, forged, f"set {index + 1} is given as")

    def test_a_host_that_computes_only_the_best_sets_is_caught(self):
        kept = sorted(self.fitnesses)[-40]  # so it passes less than once in 1e20 tries
        lazy = re.sub(r"^fitness (.*)$", flags=re.M, string=self.good,
                      repl=lambda line: line[0] if float(line[1]) >= kept else "fitness -9")
        self.assert_invalid(self.job, resealed(lazy), "is given as -9")

    def test_the_best_set_counts_as_a_fit(self):
        self.project.deliver(self.job, self.good)
        status = self.project.status("one")
        self.assertEqual((status["search_likelihood"], status["searches"]), (self.best, 0))
        self.assertEqual(status["parameters"][SIGMA], 1 + self.fitnesses.index(self.best) / 100)


class Artefacts(ResultsTest):
    """Sets whose fitness says more of the grid than of the stars."""
    IN_THE_CUT = (0.997, 0.6, -2, 182.51, 44.2, 1.41, 2.24, 0.253)  # its integral is mere rounding
    BETWEEN_CELLS = (0.997, 0.6, -1.2, 170.1, 68, 1.07, 1.24, 0.075)  # and under sigma's bound
    # Within the bounds, and where release 0.1.0's search ends with the seed 5.
    THIN = (0.99813007506796925, 0.6117736925442141, -4.9170104703124364, 177.36663970204552,
            81.970094891976899, 1.8318138403294886, 2.6122673353067971, 0.1)
    POOR = changed(ONE_STREAM, SIGMA, 9)

    def setUp(self):
        super().setUp()
        self.write("cut", workunit_text(ONE_STREAM, GRID, convolve=10, cut=True))
        self.create("cut", workunit="cut")

    def bundle(self, name, *sets):
        (job,) = self.submit("--sets", self.folder / self.write("sets", sets_text(sets)), name=name)
        return job, self.project.compute(job)

    def test_a_search_cannot_end_in_a_cut(self):
        (job,) = self.searches(1, "cut")
        fitness = self.fitness("cut", "--sets", self.write("sets", sets_text([self.IN_THE_CUT])))
        self.assert_invalid(job, with_found(self.project.compute(job), self.IN_THE_CUT, fitness),
                            "search", "ends")

    def test_rounding_neither_spoils_a_bundle_nor_becomes_its_best(self):
        job, result = self.bundle("cut", self.IN_THE_CUT, ONE_STREAM)
        self.project.deliver(job, result)
        self.assertEqual(self.project.status("cut")["parameters"], list(ONE_STREAM))

    def test_nor_does_a_true_fitness_above_zero(self):
        job, result = self.bundle("one", self.BETWEEN_CELLS, ONE_STREAM)
        self.assertGreater(fitnesses_in(result)[0], 0)
        self.project.deliver(job, result)
        self.assertEqual(self.project.status("one")["parameters"], list(ONE_STREAM))

    def test_an_unsound_set_is_passed_over_and_the_status_says_so(self):
        for values in (self.THIN, changed(ONE_STREAM, 0, 1.001)):
            job, result = self.bundle("one", values, self.POOR)
            self.assertGreater(*fitnesses_in(result))
            self.project.deliver(job, result)
            status = self.project.status("one")
            self.assertEqual(status["parameters"], list(self.POOR))
            self.assertIn("too coarse", status["warnings"][0])
            self.assertRegex(self.server("results", "one").stdout, r",ruled-out\n.*,sound\n\Z")

    def test_an_old_hosts_search_that_ends_on_an_unsound_optimum_is_valid_but_never_the_best(self):
        (job,) = self.searches(1)
        fitness = self.fitness("truth", "--sets", self.write("sets", sets_text([self.THIN])))
        self.project.deliver(job, with_found(self.project.compute(job), self.THIN, fitness))
        self.assert_counts(valid=1)
        self.assertIsNone(self.project.status("one")["search_likelihood"])

    def test_verify_holds_such_a_result_and_says_that_it_is_unsound(self):
        self.fit("truth", "--start", "random", "--starts", 2, "--result", "result")
        fitness = self.fitness("truth", "--sets", self.write("sets", sets_text([self.THIN])))
        self.write("old", with_found(self.read("result"), self.THIN, fitness))
        (verdict,) = parse_json(self.starsift("verify", "truth", "old", "--json").stdout)
        self.assertRegex(verdict["warnings"][0], "unsound: the grid is too coarse")


if __name__ == "__main__":
    unittest.main()
