"""A task obeys the client's requests, sent here through the API's own shared memory."""
import re
import signal
import subprocess
import unittest
from pathlib import Path

from jobs import (endless_job, job_lasting, saved_position, wait_for, wait_for_checkpoint,
                  wait_until_idle)
from slot import ABORTED_BY_CLIENT, SlotTest, elements


class Control(SlotTest):
    def running_task(self, **init_data):
        slot = self.slot(endless_job(), ncpus=3, **init_data)
        slot.start()
        slot.wait_for_progress()
        return slot

    def test_checkpoints_only_when_asked(self):
        self.assertIsNone(saved_position(self.running_task().path))
        slot = self.running_task(checkpoint_period=1)
        wait_for_checkpoint(slot.path, after=wait_for_checkpoint(slot.path))
        wait_for(lambda: slot.next_status()["checkpoint_cpu_time"] > 0, "the client to be told")

    def test_suspend_saves_and_stops_every_thread(self):
        slot = self.running_task()
        slot.send("suspend")
        wait_until_idle(slot.process.pid)
        paused_at = saved_position(slot.path)
        self.assertIsNotNone(paused_at)

        slot.send("resume")
        slot.wait_for_progress(beyond=slot.wait_for_progress())
        slot.send("quit")
        self.assert_left_to_restart(slot)
        self.assertGreater(saved_position(slot.path), paused_at)

    def test_suspend_saves_between_two_increments(self):
        slot = self.slot(endless_job())
        slot.start("--r-increment", 30000)
        slot.wait_for_progress()
        slot.send("suspend")
        wait_until_idle(slot.process.pid)
        self.assertIsNotNone(saved_position(slot.path))

    def test_quit_while_suspended(self):
        slot = self.running_task()
        slot.send("suspend")
        wait_until_idle(slot.process.pid)
        slot.send("quit")
        self.assert_left_to_restart(slot)

    def test_throttling_does_not_write_at_each_pause(self):
        for limits in (elements(cpu_usage_limit=50),
                       elements(niu_cpu_usage_limit=50, cpu_usage_limit=100)):
            slot = self.running_task(global_preferences="\n" + limits)
            slot.send("suspend")
            wait_until_idle(slot.process.pid)
            self.assertIsNone(saved_position(slot.path))
            slot.send("quit")
            self.assert_left_to_restart(slot)

    def test_abort(self):
        slot = self.running_task()
        slot.send("abort")
        self.assertEqual(slot.exit_status(), ABORTED_BY_CLIENT)

    def test_system_shutdown(self):
        slot = self.running_task()
        slot.process.send_signal(signal.SIGTERM)
        self.assert_left_to_restart(slot)

    def test_client_dies_while_the_task_is_suspended(self):
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as client:
            slot = self.running_task(client_pid=client.pid)
            slot.send("suspend")
        self.assert_left_to_restart(slot)

    def test_no_other_thread_takes_the_apis_alarm(self):
        pid = self.running_task().process.pid
        others = [path for path in Path(f"/proc/{pid}/task").iterdir() if path.name != str(pid)]
        self.assertGreaterEqual(len(others), 3)  # two workers and the API's timer
        for thread in others:
            blocked = re.search(r"SigBlk:\s*(\w+)", (thread / "status").read_text())
            if not blocked:
                self.skipTest("this kernel does not show signal masks")
            self.assertTrue(int(blocked[1], 16) >> (signal.SIGALRM - 1) & 1)

    def test_progress_rises_and_nothing_is_lost(self):
        self.assert_nothing_is_lost(self.slot(job_lasting(4)))


if __name__ == "__main__":
    unittest.main()
