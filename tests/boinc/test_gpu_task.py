"""Tasks on a real GPU. Skipped without one, unless STARSIFT_REQUIRE_GPU=1."""
import unittest

from e2e import full_gpu, support
from jobs import (ALARMING, RESULT_NAME, endless_job, gpu_search_lasting, gpu_seconds, job_lasting,
                  library_folders, saved_position, search_job, small_job, standalone,
                  wait_for_checkpoint, wait_until_idle)
from slot import SlotTest, elements

GPU_0 = {"gpu_type": "NVIDIA", "gpu_device_num": 0, "ncpus": 0.2}


class GpuTask(SlotTest):
    def setUp(self):
        super().setUp()
        self.write_inputs()
        done = self.starsift("run", "--json", "--backend", "cuda", status=None)
        self.skip_without_gpu(done)
        self.assertEqual(done.returncode, support.OK, done.stderr)
        self.gpu_name = support.parse_json(done.stdout)[0]["device_name"]

    def test_assigned_gpu_is_used_and_named_whatever_the_flags(self):
        for flags in ((), ("--gpu-likelihood",), ("--method", "grid")):
            with self.subTest(flags=flags):
                slot = self.run_task(small_job(), "--device", 63, "--backend", "cpu", *flags,
                                     **GPU_0)
                self.assertIn(f"on GPU 0 ({self.gpu_name})", slot.log())
                self.assertNotRegex(slot.log(), ALARMING)
                self.assertEqual(slot.outputs(), standalone(slot.job, "--backend", "cuda", *flags))

    def test_assigned_gpu_that_does_not_exist(self):
        slot = self.run_task(small_job(), "--device", 0, status=support.GPU_FAILED,
                             **{**GPU_0, "gpu_device_num": 63})
        self.assertIn("starsift: there is no GPU 63", slot.log())

    def test_only_a_gpu_task_opens_the_gpu(self):
        for grant, flags in ((GPU_0, ()), ({}, ()), ({}, ("--backend", "cuda"))):
            with self.subTest(grant=grant, flags=flags):
                slot = self.slot(endless_job(), **grant)
                slot.start(*flags)
                slot.wait_for_progress()
                self.assertEqual(bool(library_folders(slot.process.pid, "libcuda")), bool(grant))
                slot.kill()

    def test_same_digits_after_a_kill_a_suspension_and_a_quit(self):
        slot = self.slot(job_lasting(8, gpu_seconds), checkpoint_period=1, **GPU_0)
        slot.start()
        wait_for_checkpoint(slot.path)
        slot.start()  # after a kill
        slot.wait_for_progress()
        slot.send("suspend")
        wait_until_idle(slot.process.pid)
        slot.send("quit")
        self.assertEqual(slot.exit_status(), 0)
        slot.start()
        self.assertEqual(slot.finish_status(), 0)
        self.assertEqual(slot.log().count("resuming from a checkpoint"), 2, slot.log())
        self.assertEqual(slot.outputs(), standalone(slot.job, "--backend", "cuda"))

    def test_preference_for_no_checkpoints(self):
        slot = self.slot(endless_job(), project_preferences="\n" + elements(no_gpu_checkpoint=1),
                         **GPU_0)
        slot.start()
        slot.wait_for_progress()
        slot.send("quit")
        self.assertEqual(slot.exit_status(), 0)
        self.assertIsNone(saved_position(slot.path))

    def test_a_search_loses_nothing(self):
        self.assert_nothing_is_lost(self.slot(gpu_search_lasting(6), **GPU_0), "--backend", "cuda")

    def test_a_search_holds_on_a_cpu(self):
        slot = self.run_task(search_job(4), **GPU_0)
        self.assertIn("backend cuda", slot.outputs().result)
        self.starsift("verify", slot.real("astronomy_parameters.txt"), slot.real("stars.txt"),
                      slot.real(RESULT_NAME), "--backend", "cpu")

    def test_full_gpu_means_a_later_try(self):
        for job in (small_job(), search_job(2)):
            with self.subTest(arguments=job.arguments):
                slot = self.slot(job, **GPU_0)
                with full_gpu.gpu_memory_taken():
                    slot.start()
                    self.assertEqual(slot.exit_status(), 0, slot.log())
                self.assertNotIn("boinc_finish", slot.log())
                self.assertRegex((slot.path / "boinc_temporary_exit").read_text(),
                                 r"\A300\nGPU 0: .*(memory|busy).*\n\Z")
                self.assertFalse(slot.real(RESULT_NAME).exists())
                slot.start()
                self.assertEqual(slot.finish_status(), 0, slot.log())


if __name__ == "__main__":
    unittest.main()
