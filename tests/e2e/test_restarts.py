"""On the CPU, nothing that happens to a run changes a bit of its results."""
import signal
import unittest

from interruption import SAVE_OFTEN, InterruptionTest, position_in
from support import (CANNOT_WRITE, StarsiftTest, parameter_sets, parse_json, result_numbers,
                     sets_text, stars_text)


class SameBits(StarsiftTest):
    def setUp(self):
        super().setUp()
        self.write_inputs(steps=(11, 67, 23), convolve=10, cut=True)
        self.write("stars.txt", stars_text(3000))
        self.write("sets.txt", sets_text(parameter_sets(2)))

    def numbers(self, method, *flags):
        return result_numbers(
            self.reports("--backend", "cpu", "--sets", "sets.txt", "--method", method, *flags))

    def test_for_any_thread_count(self):
        for method in ("grid", "reduced"):
            expected = self.numbers(method, "--threads", 1)
            for threads in (2, 3, 16):
                with self.subTest(method=method, threads=threads):
                    self.assertEqual(self.numbers(method, "--threads", threads), expected)

    def test_for_any_increment(self):
        expected = self.numbers("grid")
        for increment in (1, 4, 11, 1000):
            with self.subTest(increment=increment):
                self.assertEqual(self.numbers("grid", "--r-increment", increment), expected)


class Restarts(InterruptionTest):
    def test_sigint_and_sigterm_save_and_stop(self):
        self.prepare(self.one_set)
        self.assertRegex(self.interrupt(signal.SIGINT).stderr, r"\Astarsift: stopped[^\n]*\n\Z")
        self.interrupt(signal.SIGTERM, flags=("--threads", 3))
        self.assert_resumes_exactly()

    def test_kills_within_a_set(self):
        self.prepare(self.one_set)
        for threads in (1, 2, 5):
            self.interrupt(signal.SIGKILL, flags=("--threads", threads))
        self.assert_resumes_exactly("--threads", 2, "--r-increment", 7)

    def test_kills_throughout_a_bundle(self):
        self.prepare(self.bundle)
        self.kill_throughout_bundle()
        self.assert_resumes_exactly()

    def test_kills_in_a_reduced_bundle(self):
        self.prepare(self.reduced_bundle)
        for _ in range(2):
            self.interrupt(signal.SIGKILL, lambda position: position.finished_sets > 0)
        self.assert_resumes_exactly("--threads", 2)

    def test_a_damaged_checkpoint_gives_way_to_the_previous(self):
        self.prepare(self.one_set)
        self.interrupt(signal.SIGTERM, lambda position: position.r_step > 2)
        (newest,) = self.checkpoint_files("*.checkpoint")
        content = bytearray(newest.read_bytes())
        content[-20] ^= 1
        newest.write_bytes(content)

        numbers, stderr = self.resume()
        self.assertEqual(numbers, self.unbroken)
        self.assertRegex(stderr, rf"starsift: warning: checkpoints/{newest.name}: .*damaged")

    def test_another_workunits_checkpoint_is_left_alone(self):
        self.prepare(self.one_set)
        self.interrupt(signal.SIGTERM)
        saved = {path: path.read_bytes() for path in self.checkpoint_files()}
        self.write("other.txt", stars_text(seed=2))
        (other,) = self.reports(*self.arguments, "-s", "other.txt", "--checkpoint-interval", 0.1)
        self.assertEqual(other["resumed_fraction"], 0)
        self.assertEqual({path: path.read_bytes() for path in self.checkpoint_files()}, saved)
        self.assert_resumes_exactly()

    def test_ignore_checkpoint_starts_afresh(self):
        self.prepare(self.one_set)
        self.interrupt(signal.SIGTERM)
        reports = self.reports(*self.arguments, "-i")
        self.assertEqual(reports[0]["resumed_fraction"], 0)
        self.assertEqual(result_numbers(reports), self.unbroken)


class CheckpointFiles(StarsiftTest):
    def setUp(self):
        super().setUp()
        self.inputs = sorted(self.write_inputs())

    def test_a_short_run_makes_no_directory(self):
        self.starsift("run", "--method", "grid")
        self.assertEqual(self.files(), self.inputs)

    def test_success_empties_the_chosen_directory(self):
        self.starsift("run", "--method", "grid", *SAVE_OFTEN, "--checkpoint-dir", "deep/down")
        self.assertEqual(list((self.folder / "deep/down").iterdir()), [])
        self.assertNotIn("checkpoints", self.files())

    def test_an_unwritable_directory_only_warns(self):
        done = self.starsift("run", "--json", "--method", "grid", *SAVE_OFTEN,
                             "--checkpoint-dir", "stars.txt/saved")
        self.assertRegex(done.stderr, r"\Astarsift: warning: .*stars.txt/saved.*\n\Z")
        self.assertEqual(result_numbers(parse_json(done.stdout)),
                         result_numbers(self.reports("--method", "grid")))

    def test_results_that_cannot_be_delivered_are_kept(self):
        expected = result_numbers(self.reports())
        self.starsift("run", "-o", "/dev/full", status=CANNOT_WRITE)
        (saved,) = (self.folder / "checkpoints").iterdir()
        self.assertEqual(position_in(saved).finished_sets, 1)

        reports = self.reports("-o", "resumed.txt")
        self.assertEqual(reports[0]["resumed_fraction"], 1)
        self.assertEqual(result_numbers(reports), expected)
        self.assertFalse(saved.exists())
        self.starsift("run", "-o", "unbroken.txt")
        self.assertEqual(self.read("resumed.txt"), self.read("unbroken.txt"))


if __name__ == "__main__":
    unittest.main()
