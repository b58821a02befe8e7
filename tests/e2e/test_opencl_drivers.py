"""OpenCL on machines that are not at hand: other devices, and broken drivers."""
import os
import unittest
from unittest import mock

from fitting import FitTest, lua_text
from mock_opencl import MockOpenClTest
from support import GPU_BUSY, GPU_FAILED, parse_json, result_numbers

OPENCL = ("--backend", "opencl")
RUN = ("run", *OPENCL)
MIXED = "PoCL/Processor/c|Mesa/Ancient/o|Intel/Built-in/i+Intel/Dead/b|AMD/First+AMD/Second"


class Devices(MockOpenClTest):
    def used(self, *flags):
        done = self.starsift("run", "--json", *flags)
        self.assertEqual(done.stderr, "")
        (report,) = parse_json(done.stdout)
        return report["backend"], report["device_name"]

    def test_the_best_kind_comes_first(self):
        with self.driver(MIXED):
            self.assertEqual(self.used(*OPENCL), ("opencl", "First"))
            self.assertEqual(self.used(*OPENCL, "--device", "4,1"), ("opencl", "Processor, Second"))
            self.assertEqual(self.used(*OPENCL, "--device", "all"),
                             ("opencl", "First, Second, Built-in"))
            self.assert_fails((*RUN, "--device", 3), GPU_FAILED, "Ancient lacks OpenCL 1.2")
            self.assert_fails((*RUN, "--device", 5), GPU_FAILED, "no GPU 5: this machine has 0 "
                              "(First), 1 (Second), 2 (Built-in), 3 (Ancient), 4 (Processor)")

    def test_auto_takes_only_a_gpu_that_can_do_the_work(self):
        for devices, expected in ((MIXED, ("opencl", "First")), ("", ("cpu", None)),
                                  ("PoCL/Processor/c|Mesa/Ancient/o", ("cpu", None)),
                                  ("Intel/Floats/f", ("cpu", None)),
                                  ("Intel/Built-in/i", ("cpu", None))):
            with self.subTest(devices), self.driver(devices):
                self.assertEqual(self.used("--gpu-likelihood"), expected)

    def test_a_name_stays_one_plain_line(self):
        with self.driver("Maker/Caf\u00e9\n" + "x" * 500):
            self.assertRegex(self.used(*OPENCL)[1], r"\ACaf\?\?\?x{100,}\Z")


class WithoutDoubles(MockOpenClTest, FitTest):
    def test_the_cpu_does_the_exact_sums(self):
        for flags in ((), ("--method", "grid", "--precision", "single")):
            with self.subTest(flags), self.driver("Intel/Floats/f"):
                (report,) = self.reports(*OPENCL, *flags)
                self.assertEqual((report["backend"], report["precision"]), ("cpu", "double"))
                self.assertIn("Floats has no double precision", " ".join(report["warnings"]))
                self.assertEqual(result_numbers([report]),
                                 result_numbers(self.reports("--backend", "cpu", *flags)))

    def test_it_searches(self):
        self.simulate(lua_text())
        search = ("--start", "random", "--starts", 4, "--seed", 1)
        with self.driver("Intel/Floats/f"):
            fit = self.fit("truth", *search)
        self.assertEqual(fit["backend"], "opencl")
        self.assertAlmostEqual(fit["search_likelihood"], delta=1e-9, second=self.fit(
            "truth", *search, "--backend", "cpu")["search_likelihood"])
        with self.driver("Intel/Floats/f", wrong_sums="1"):
            done = self.starsift("fit", "truth", "stars.txt", *search, status=GPU_FAILED)
        self.assertIn("failed their check", done.stderr)


class BrokenDrivers(MockOpenClTest):
    MAKERS = ("clCreateContext", "clCreateCommandQueue", "clCreateProgramWithSource",
              "clCreateKernel", "clCreateBuffer")
    AT_THE_START = ("clGetPlatformIDs", "clGetDeviceIDs", "clGetDeviceInfo", *MAKERS,
                    "clBuildProgram", "clGetKernelWorkGroupInfo", "clSetKernelArg",
                    "clEnqueueWriteBuffer", "clEnqueueNDRangeKernel", "clFlush", "clGetEventInfo")
    # Each with a call that comes only once the work has begun.
    LATER = ("clEnqueueReadBuffer 1", "clGetEventProfilingInfo 1", "clEnqueueNDRangeKernel 11",
             "clEnqueueWriteBuffer 12", "clFlush 2")

    def test_any_failure_gives_one_line_and_leaks_nothing(self):
        for call in (*(f"{name} 1" for name in self.AT_THE_START), "clCreateKernel 5", *self.LATER):
            with self.subTest(call), self.driver(failure=f"{call} -9999"):
                self.assert_fails(RUN, GPU_FAILED, "cannot", "OpenCL error -9999")

    def test_nothing_made_with_no_error(self):
        for name in (*self.MAKERS, "clEnqueueNDRangeKernel"):
            with self.subTest(name), self.driver(failure=f"{name} 1 0"):
                self.assert_fails(RUN, GPU_BUSY, "GPU 0: cannot")

    def test_a_full_card_or_a_watchdog_may_pass(self):
        for failure in ("clCreateContext 1 -2", "clCreateBuffer 3 -4", "clEnqueueReadBuffer 1 -5"):
            with self.subTest(failure), self.driver(failure=failure):
                self.assert_fails(RUN, GPU_BUSY, "GPU 0: cannot")

    def test_a_crash(self):
        for call in ("clGetPlatformIDs 1", "clBuildProgram 1", "clEnqueueReadBuffer 1"):
            with self.subTest(call), self.driver(failure=f"{call} 1"):
                self.assert_fails(RUN, GPU_FAILED, "driver crashed")

    def test_a_compiler_that_refuses_is_quoted(self):
        with self.driver(bad_compiler="1"):
            self.assertRegex(self.starsift(*RUN, status=GPU_FAILED).stderr,
                             r"starsift: GPU 0: cannot compile .*error.*\n\Z")

    def test_wrong_sums_never_become_a_result(self):
        with self.driver(wrong_sums="1"):
            done = self.starsift(*RUN, status=GPU_FAILED)
        self.assertIn("failed their check", done.stderr)
        self.assertEqual(done.stdout, "")

    def test_no_driver_or_no_library(self):
        with self.driver(""):
            self.assert_fails(RUN, GPU_FAILED, "no OpenCL driver lists one")
        self.write("libOpenCL.so.1", "no library")
        with mock.patch.dict(os.environ, LD_LIBRARY_PATH=str(self.folder)):
            self.assert_fails(RUN, GPU_FAILED, "OpenCL does not load")

    def test_auto_goes_on_with_the_cpu(self):
        with self.driver(failure="clBuildProgram 1 -11"):
            (report,) = self.reports("--gpu-likelihood")
        self.assertIn("using the CPU", " ".join(report["warnings"]))
        self.assertEqual(result_numbers([report]), result_numbers(self.reports("--backend", "cpu")))


if __name__ == "__main__":
    unittest.main()
