"""A sample as a task, in a slot written by hand."""
import re
import unittest

from e2e import fitting, support
from jobs import ALARMING, RESULT_NAME, Job, run_standalone, saved_position, wait_until_idle
from slot import SlotTest


def sample_job(draws):
    stars = support.ROOT / "tests/samples/simulated/one-stream.txt"
    return Job({"astronomy_parameters.txt": fitting.lua_text(fitting.TRUTH[:2]),
                "stars.txt": stars.read_text()}, ("sample", "--draws", str(draws), "--seed", "7"))


class Control(SlotTest):
    def test_a_kill_and_a_quit_change_no_bit(self):
        slot = self.slot(sample_job(6000))
        slot.start()
        slot.wait_for_progress(beyond=0.1)
        slot.send("suspend")
        wait_until_idle(slot.process.pid)
        slot.start()  # after a kill
        slot.wait_for_progress()
        self.quit(slot)
        self.assertFalse(slot.real(RESULT_NAME).exists())

        slot.write_init_data(ncpus=2)
        slot.start()
        fractions = slot.progress_to_the_end()
        self.assertEqual((fractions, fractions[-1]), (sorted(fractions), 1))
        self.assertIsNone(saved_position(slot.path))
        self.assertEqual(slot.log().count("resuming from a checkpoint"), 2)
        self.assertNotRegex(slot.log(), ALARMING)
        # Each start evaluates its walkers anew.
        resumed, unbroken = (re.sub(r"\n(evaluations|end) .*", "", text) for text in (
            slot.real(RESULT_NAME).read_text(), run_standalone(slot.job)[1]))
        self.assertTrue(resumed == unbroken)

    def test_time_limit(self):
        slot = self.run_task(sample_job(100), "--time-limit", 1, status=support.BAD_CALL)
        self.assertIn("no --time-limit", slot.log())


if __name__ == "__main__":
    unittest.main()
