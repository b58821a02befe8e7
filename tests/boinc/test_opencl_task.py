"""Tasks that the client gives an OpenCL GPU, on a machine with many."""
import unittest

from e2e import mock_opencl, support
from jobs import ALARMING, RESULT_NAME, search_job, small_job
from slot import SlotTest

AMD, INTEL = "Advanced Micro Devices, Inc.", "Intel(R) Corporation"
MACHINE = "|".join([
    "GenuineIntel/Processor/c", f"{INTEL}/UHD/i", "NVIDIA Corporation/GTX+NVIDIA Corporation/RTX",
    f"{AMD}/Ryzen/c+{AMD}/Vega/i+{AMD}/Navi", f"{INTEL}/Arc", "ARM/Mali-A", "ARM/Mali-B"])


def grant(gpu_type, number, index, **more):
    return {"gpu_type": gpu_type, "gpu_device_num": number, "gpu_opencl_dev_index": index,
            "ncpus": 0.2, **more}


class OpenClTask(mock_opencl.MockOpenClTest, SlotTest):
    def test_it_takes_the_device_that_the_client_means(self):
        for name, given in (
                ("Vega", grant("ATI", 0, 0)),
                ("Navi", grant("ATI", 1, 1)),
                ("Navi", grant("ATI", 0, 1)),  # as where the two numbers have come apart
                ("Navi", grant("ATI", 1, -1)),  # from a client that has no index
                ("UHD", grant("intel_gpu", 0, 0)),
                ("Arc", grant("intel_gpu", 1, 0)),  # the same index, on a second platform
                ("RTX", grant("NVIDIA", 1, 1, plan_class="starsift_opencl_nvidia")),
                ("Mali-B", grant("ARM", 0, 1))):
            with self.subTest(given), self.driver(MACHINE):
                slot = self.run_task(small_job(), "--device", 0, "--backend", "cuda", **given)
                self.assertRegex(slot.log(), rf"on GPU \d \({name}\)")
                self.assertNotRegex(slot.log(), ALARMING)

    def test_no_other_device_stands_in(self):
        for given in (grant("ATI", 2, 2), grant("apple_gpu", 0, 0), grant("intel_gpu", 2, 1)):
            with self.subTest(given), self.driver(MACHINE):
                slot = self.run_task(small_job(), status=support.GPU_FAILED, **given)
                self.assertIn(f"of type {given['gpu_type']}, with OpenCL's index", slot.log())
                self.assertFalse(slot.real(RESULT_NAME).exists())

    def test_results_hold_on_a_cpu(self):
        for job, devices, summed_on in ((small_job(1), "AMD/Navi", "opencl"),
                                        (search_job(2), "AMD/Navi", "opencl"),
                                        (search_job(2), "AMD/Floats/f", "cpu")):
            with self.subTest(devices), self.driver(devices):
                slot = self.run_task(job, **grant("ATI", 0, 0))
                self.assertIn(f"backend {summed_on}", slot.outputs().result)
                self.starsift("verify", slot.real("astronomy_parameters.txt"),
                              slot.real("stars.txt"), slot.real(RESULT_NAME), "--backend", "cpu",
                              "--sets", slot.real("sets.txt"))

    def test_a_full_card_means_a_later_try(self):
        slot = self.slot(small_job(), **grant("ATI", 0, 0))
        with self.driver("AMD/Navi", failure="clCreateBuffer 2 -4"):
            slot.start()
        self.assertEqual(slot.exit_status(), 0, slot.log())
        self.assertRegex((slot.path / "boinc_temporary_exit").read_text(),
                         r"\A300\nGPU 0: .*memory.*\n\Z")

    def test_a_driver_that_crashes_is_named(self):
        slot = self.slot(small_job(), **grant("ATI", 0, 0))
        with self.driver("AMD/Navi", failure="clBuildProgram 1 1"):
            slot.start()
        self.assertEqual(slot.exit_status(), support.GPU_FAILED, slot.log())
        self.assertRegex(slot.log(), r"driver crashed.*\n\Z")


if __name__ == "__main__":
    unittest.main()
