"""Fits on CUDA and on OpenCL. Skipped without them, unless the environment requires them."""
import os
import unittest

from fitting import TRUTH, SampleTest, fit_numbers, lua_text
from full_gpu import gpu_memory_taken
from support import GPU_BUSY, OK, parse_json, workunit_text

SEARCH = ("--start", "random", "--starts", 8)


class OpenClFit(SampleTest):
    BACKEND = "opencl"

    def setUp(self):
        super().setUp()
        self.simulate(lua_text(TRUTH), count=5000)
        done = self.starsift("run", "truth", "stars.txt", "--backend", self.BACKEND, status=None)
        self.skip_without_gpu(done)
        self.assertEqual(done.returncode, OK, done.stderr)

    def skip_on_pocl(self):
        if self.BACKEND == "opencl" and os.environ.get("STARSIFT_REQUIRE_GPU") != "1":
            self.skipTest("it takes minutes without a real GPU")

    def test_it_finds_what_a_cpu_finds(self):
        cpu, gpu = (self.fit("truth", "--backend", backend) for backend in ("cpu", self.BACKEND))
        self.assertEqual((cpu["backend"], gpu["backend"]), ("cpu", self.BACKEND))
        self.assertAlmostEqual(gpu["search_likelihood"], cpu["search_likelihood"], delta=1e-9)
        self.assertEqual(gpu["parameter_status"], cpu["parameter_status"])
        for place, name in enumerate(cpu["parameter_names"]):
            error, gpu_error = (fit["covariance"][place][place] ** 0.5 for fit in (cpu, gpu))
            with self.subTest(name):
                self.assertAlmostEqual(gpu["parameters"][place], cpu["parameters"][place],
                                       delta=error / 100)
                self.assertAlmostEqual(gpu_error, error, delta=error / 100)

    def test_a_cpu_retraces_its_climbs(self):
        self.skip_on_pocl()
        self.fit("truth", "--start", "random", "--starts", 1000, "--backend", self.BACKEND,
                 "--result", "result")
        for _ in range(5):
            self.starsift("verify", "truth", "result", "--backend", "cpu")

    def test_it_samples_what_a_cpu_samples(self):
        self.skip_on_pocl()
        # On a coarse grid the lattices mislead, and a sample does without them.
        self.simulate(workunit_text(TRUTH, (140, 160, 32), convolve=30), count=5000)
        cpu, gpu = (self.sample("truth", "--backend", backend) for backend in ("cpu", self.BACKEND))
        self.assertEqual((cpu["backend"], gpu["backend"]), ("cpu", self.BACKEND))
        self.assertAlmostEqual(gpu["log_evidence"], cpu["log_evidence"], delta=0.2)
        for ours, median, lower, upper in zip(gpu["median"], cpu["median"],
                                              cpu["lower"], cpu["upper"]):
            self.assertAlmostEqual(ours, median, delta=(upper - lower) / 5)

    def test_same_bits_with_any_threads_cards_and_launches(self):
        one, many = (self.fit("truth", *SEARCH, "--backend", self.BACKEND, *flags) for flags in (
            ("--threads", 1), ("--threads", 8, "--device", "0,0", "-q", 100000)))
        self.assertEqual(fit_numbers(one), fit_numbers(many))


class CudaFit(OpenClFit):
    BACKEND = "cuda"

    def test_a_full_gpu_stops_only_a_fit_that_insists_on_it(self):
        arguments = ("fit", "truth", "stars.txt", "--json", "--gpu-likelihood")
        self.assertEqual(self.fit("truth", "--gpu-likelihood")["backend"], "cuda")
        with gpu_memory_taken():
            done = self.starsift(*arguments)
            self.starsift(*arguments, "--backend", "cuda", status=GPU_BUSY)
        self.assertIn("using the CPU", done.stderr)
        (fit,) = parse_json(done.stdout)
        self.assertEqual(fit["backend"], "cpu")
        self.assertEqual(fit_numbers(fit), fit_numbers(self.fit("truth", "--backend", "cpu")))


if __name__ == "__main__":
    unittest.main()
