"""Restarts on CUDA and on OpenCL. Skipped without them, unless the environment requires them."""
import os
import signal
import unittest

from interruption import SAVE_OFTEN, InterruptionTest
from support import OK, RESULT_KEYS, parameter_sets, parse_json, result_numbers, sets_text

PRECISIONS = ("double", "single")


def flattened(numbers):
    values = [report[key] for report in numbers for key in RESULT_KEYS]
    return [item for value in values for item in (value if isinstance(value, list) else [value])]


class Gpu(InterruptionTest):
    FLAGS = ("--backend", "cuda")
    R_STEPS = 1000
    CONVOLVE = 120
    BUNDLE_GRIDS = ((200, 400, 80), (5, 7, 3))

    def setUp(self):
        super().setUp()
        self.write_inputs()
        done = self.starsift("run", "--json", "--method", "grid", *self.FLAGS, status=None)
        self.skip_without_gpu(done)
        self.assertEqual(done.returncode, OK, done.stderr)
        (self.report,) = parse_json(done.stdout)

    def test_reports_name_the_gpu(self):
        self.assertEqual((self.report["backend"], self.report["device"]), (self.FLAGS[1], 0))
        self.assertGreater(self.report["longest_launch_seconds"], 0)
        log = self.starsift("--method", "grid", "--precision", "single", *self.FLAGS).stderr
        self.assertIn(f"GPU 0 ({self.report['device_name']})", log)
        self.assertIn(" single </search_application>", log)

    def test_same_bits_for_any_increment(self):
        self.write_inputs(steps=(23, 211, 37), convolve=self.CONVOLVE, cut=True)
        for precision in PRECISIONS:
            flags = ("--method", "grid", "--precision", precision, *self.FLAGS)
            expected = self.reports(*flags)
            self.assertEqual(expected[0]["precision"], precision)
            for pace in (("--r-increment", 1), ("--r-increment", 5), ("--r-increment", 1000),
                         ("-q", 100000), ("-r",)):
                with self.subTest(precision=precision, pace=pace):
                    self.assertEqual(result_numbers(self.reports(*flags, *pace)),
                                     result_numbers(expected))

    def test_same_bits_on_several_cards(self):
        self.write_inputs(steps=(23, 211, 37), convolve=self.CONVOLVE, cut=True)
        for method in (("reduced",), ("grid",), ("grid", "--precision", "single")):
            expected = result_numbers(self.reports("--method", *method, *self.FLAGS))
            for cards in ("0,0", "0,0,0", "all"):
                with self.subTest(method=method, cards=cards):
                    reports = self.reports("--method", *method, *self.FLAGS, "--device", cards)
                    self.assertEqual(result_numbers(reports), expected)

    # A long bundle is shared among threads, until they meet a set that needs the grid.
    def test_same_bits_for_a_long_bundle_on_any_threads(self):
        sets = self.write("many.txt", sets_text(parameter_sets(21) * 100))
        for steps in self.BUNDLE_GRIDS:
            with self.subTest(steps=steps):
                self.write_inputs(steps=steps, convolve=self.CONVOLVE)
                one, many = (self.reports(*self.FLAGS, "--sets", sets, "--threads", threads)
                             for threads in (1, 8))
                self.assertEqual(len(many), 2100)
                self.assertEqual(result_numbers(many), result_numbers(one))

    def test_same_bits_after_signals_and_kills(self):
        for precision in PRECISIONS:
            with self.subTest(precision=precision):
                self.prepare(self.bundle, "--precision", precision)
                self.interrupt(signal.SIGINT)
                self.interrupt(signal.SIGTERM)
                self.kill_throughout_bundle()
                self.assert_resumes_exactly()

    # The work is too large for the CPU to finish, so it takes turns with the GPU.
    def test_cpu_and_gpu_resume_each_other(self):
        self.prepare(self.one_set)
        for backend in ("cpu", self.FLAGS[1], "cpu"):
            goal = self.saved_position().r_step + 3
            self.interrupt(signal.SIGKILL, lambda position: position.r_step >= goal,
                           flags=("--backend", backend))
        numbers, _ = self.resume()
        for value, expected in zip(flattened(numbers), flattened(self.unbroken), strict=True):
            self.assertLessEqual(abs(value - expected), 1e-12 * abs(expected))

    def test_checkpoints_can_be_turned_off(self):
        arguments = ("run", "--method", "grid", *self.FLAGS, *SAVE_OFTEN)
        self.starsift(*arguments, "-k")
        self.assertNotIn("checkpoints", self.files())
        self.starsift(*arguments)
        self.assertIn("checkpoints", self.files())


class OpenCl(Gpu):
    FLAGS = ("--backend", "opencl")
    if os.environ.get("STARSIFT_REQUIRE_GPU") != "1":  # PoCL is a thousand times slower than a GPU
        R_STEPS = 100
        CONVOLVE = 10
        BUNDLE_GRIDS = ((5, 7, 3),)


if __name__ == "__main__":
    unittest.main()
