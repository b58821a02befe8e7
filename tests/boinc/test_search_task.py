"""A search as a task, in a slot written by hand."""
import re
import signal
import unittest

from e2e import support
from jobs import (ALARMING, RESULT_NAME, Job, cpu_seconds, run_standalone, saved_position,
                  search_job, search_lasting, wait_for, wait_for_checkpoint, wait_until_idle)
from slot import ABORTED_BY_CLIENT, SlotTest

ENDLESS = 10000  # starts


class Control(SlotTest):
    def running_search(self, **init_data):
        slot = self.slot(search_job(ENDLESS), ncpus=3, **init_data)
        slot.start()
        slot.wait_for_progress()
        return slot

    def assert_stopped(self, slot, status=0):
        self.assert_left_to_restart(slot, status)
        self.assertEqual(sorted(slot.project.iterdir()), sorted(map(slot.real, slot.job.inputs)))
        self.assertNotRegex(slot.log(), ALARMING)

    def quit(self, slot):
        """While suspended."""
        slot.send("suspend")
        wait_until_idle(slot.process.pid)
        slot.send("quit")
        self.assert_stopped(slot)

    def test_checkpoints_when_asked(self):
        slot = self.running_search(checkpoint_period=1)
        wait_for_checkpoint(slot.path, after=wait_for_checkpoint(slot.path))
        wait_for(lambda: slot.next_status()["checkpoint_cpu_time"] > 0, "the client to be told")

    def test_suspend_saves_and_stops_every_thread(self):
        slot = self.running_search()
        self.assertIsNone(saved_position(slot.path))
        slot.send("suspend")
        wait_until_idle(slot.process.pid)
        paused_at = saved_position(slot.path)
        self.assertIsNotNone(paused_at)

        slot.send("resume")
        slot.wait_for_progress(beyond=slot.wait_for_progress(beyond=slot.wait_for_progress()))
        slot.send("quit")
        self.assert_stopped(slot)
        self.assertGreater(saved_position(slot.path), paused_at)

    def test_suspend_while_the_best_fit_is_confirmed_on_the_grid(self):
        slot = self.slot(search_job(2, steps=(2000, 20000, 2000)))
        slot.start("--method", "grid")
        slot.wait_for_progress(beyond=0.97)
        slot.next_status()  # by now, the errors are measured too
        self.quit(slot)

    def test_abort(self):
        slot = self.running_search()
        slot.send("abort")
        self.assert_stopped(slot, ABORTED_BY_CLIENT)

    def test_system_shutdown(self):
        slot = self.running_search()
        slot.process.send_signal(signal.SIGTERM)
        self.assert_stopped(slot)

    def test_progress_rises_and_nothing_is_lost(self):
        self.assert_nothing_is_lost(self.slot(search_lasting(6)), ncpus=2)

    def test_a_surveys_search_finds_its_pack_and_resumes(self):
        samples = support.ROOT / "tests/samples"
        script = (samples / "version-1-survey.lua").read_text()
        job = Job({"astronomy_parameters.txt": script.replace("version-1.pack", "stars.txt"),
                   "stars.txt": (samples / "version-1.pack").read_text()},
                  ("fit", "--start", "random", "--starts", "100"))
        job.arguments = (*job.arguments[:-1], str(round(100 * 4 / cpu_seconds(job))))
        slot = self.slot(job)
        slot.start()
        slot.wait_for_progress(beyond=0.1)
        slot.send("quit")
        self.assertEqual(slot.process.wait(support.PATIENCE), 0)
        self.assertFalse(slot.real(RESULT_NAME).exists())
        slot.start()
        self.assertEqual(slot.finish_status(), support.OK)
        self.assertIn("resum", slot.log())
        self.assertEqual(slot.real(RESULT_NAME).read_text(), run_standalone(job)[1])


class Stars(SlotTest):
    def test_a_campaigns_job_counts_every_star_unless_its_workunit_says_otherwise(self):
        """Those that release 0.1.0 sent are silent, and the server expects them all."""
        def counted(name, extra=""):
            job = search_job(1)
            text = job.inputs["astronomy_parameters.txt"]
            job.inputs["astronomy_parameters.txt"] = text.replace("= 135", "= 142") + extra
            result = self.run_task(job, result_name=name).real(RESULT_NAME).read_text()
            return int(re.search(r"^star_count (.*)$", result, re.M)[1])
        name, every = "sift_7a2ee1818337_1_0", int(support.stars_text().split()[0])
        self.assertEqual(counted(name), every)
        self.assertLess(counted(name, "\ninside_only = true\n"), every)
        self.assertLess(counted("job_0001_0"), every)


class Log(SlotTest):
    def test_a_fit_that_the_grid_bars_is_handed_in_without_advice(self):
        stars = support.ROOT / "tests/samples/simulated/thin-stream.txt"
        coarse = support.workunit_text((0.997, 0.56, -2, 172.9, 20, 1.0, 2.0, 0.15), (70, 20, 4),
                                       extra="modfit = true")
        job = Job({"astronomy_parameters.txt": coarse, "stars.txt": stars.read_text()},
                  ("fit", "--starts", "2"))
        with self.assertRaisesRegex(AssertionError, "too coarse"):
            run_standalone(job)
        log = self.run_task(job).log()
        self.assertNotRegex(log, ALARMING)
        self.assertRegex(log, r"the best of 2 starts has the fitness -\d")

    def test_a_search_that_finds_no_sound_set_is_handed_in_too(self):
        job = search_job(2, steps=(2, 2, 1))
        with self.assertRaisesRegex(AssertionError, "grid"):
            run_standalone(job)
        self.assertRegex(self.run_task(job).real(RESULT_NAME).read_text(),
                         "\nfitness -999\nclimb_version ")

    def test_bad_input(self):
        for name, text, cause in (("stars.txt", "2\n210 40 10\n210 forty 10\n", "stars.txt:3: "),
                                  ("sets.txt", "0.997 0.6\n", "sets.txt:1: ")):
            job = search_job(2)
            job.inputs[name] = text
            slot = self.run_task(job, status=support.BAD_INPUT)
            self.assertIn(cause, slot.log())
            self.assertFalse(slot.real(RESULT_NAME).exists())

    def test_time_limit(self):
        slot = self.run_task(search_job(2), "--time-limit", 1, status=support.BAD_CALL)
        self.assertIn("give --starts, not --time-limit", slot.log())


if __name__ == "__main__":
    unittest.main()
