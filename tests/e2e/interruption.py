"""Runs that last long enough to interrupt, and ways to interrupt them at a chosen stage."""
import math
import re
import signal
from collections import namedtuple

from support import (STOPPED, StarsiftTest, parameter_sets, parse_json, result_numbers, sets_text,
                     stars_text, workunit_text)

SAVE_OFTEN = ("--checkpoint-interval", 0, "--r-increment", 1)

# As a checkpoint's first lines give it. Later positions compare greater.
Position = namedtuple("Position", "finished_sets area r_step ray")
START = Position(0, 0, 0, 0)


def position_in(path):
    head = path.read_bytes()[:300].decode("latin-1")
    return Position(*(int(re.search(rf"^{name} (\d+)$", head, re.M)[1])
                      for name in Position._fields))


def is_mid_set(position):
    return position.r_step > 0


class InterruptionTest(StarsiftTest):
    """Builds differ ten-thousandfold in speed, so each workload grows until it takes SECONDS."""

    SECONDS = 0.5
    FLAGS = ("--backend", "cpu", "--threads", 1)
    R_STEPS = 40
    CONVOLVE = 20

    sized = {}  # scale and unbroken results, for each class, workload and set of flags

    def write_grid(self, scale, set_count):
        side = math.ceil(math.sqrt(scale))
        self.write_inputs(steps=(self.R_STEPS, 9 * side, 5 * side), convolve=self.CONVOLVE,
                          cut=True)
        return ("--method", "grid", "--sets",
                self.write("sets.txt", sets_text(parameter_sets(set_count))))

    def one_set(self, scale):
        return self.write_grid(scale, 1)

    def bundle(self, scale):
        return self.write_grid(scale, 4)

    def reduced_bundle(self, scale):
        self.write("astronomy_parameters.txt", workunit_text(steps=(20, 20, 8)))
        self.write("stars.txt", stars_text(1000))
        return ("--method", "reduced", "--sets",
                self.write("sets.txt", sets_text(parameter_sets(math.ceil(8 * scale)))))

    def find_scale(self, workload, flags):
        scale = 1
        while True:
            reports = self.reports(*workload(scale), *flags)
            seconds = reports[0]["integral_seconds"] + reports[0]["likelihood_seconds"]
            if seconds >= self.SECONDS:
                return scale, result_numbers(reports)
            scale *= 1.3 * self.SECONDS / max(seconds, self.SECONDS / 100)

    def prepare(self, workload, *flags):
        """Writes the inputs, and sets self.arguments and the self.unbroken results."""
        flags = (*self.FLAGS, *flags)
        key = (type(self), workload.__name__, flags)
        if key not in self.sized:
            self.sized[key] = self.find_scale(workload, flags)
        scale, self.unbroken = self.sized[key]
        self.arguments = (*workload(scale), *flags)

    def checkpoint_files(self, pattern="*"):
        return sorted((self.folder / "checkpoints").glob(pattern))

    def saved_position(self):
        """The farthest that any checkpoint has come."""
        paths = self.checkpoint_files("*.checkpoint") + self.checkpoint_files("*.previous")
        try:
            return max(map(position_in, paths), default=START)
        except FileNotFoundError:  # renamed this instant
            return START

    def interrupt(self, signal_number, when=is_mid_set, flags=()):
        """Runs until a further checkpoint satisfies `when`, then sends the signal."""
        before = self.saved_position()
        process = self.start("run", "--json", *self.arguments, *SAVE_OFTEN, *flags)
        self.wait_until(process, lambda: (now := self.saved_position()) > before and when(now))
        process.send_signal(signal_number)
        done = self.finish(process, -signal.SIGKILL if signal_number == signal.SIGKILL else STOPPED)
        self.assertEqual(done.stdout, "")
        self.assertEqual("resuming" in done.stderr, before > START, done.stderr)
        return done

    def resume(self, *flags):
        """Finishes the work, which must go on from a checkpoint. Returns results and stderr."""
        done = self.starsift("run", "--json", *self.arguments, *flags)
        reports = parse_json(done.stdout)
        self.assertGreater(reports[0]["resumed_fraction"], 0)
        self.assertLess(reports[0]["resumed_fraction"], 1)
        self.assertIn("starsift: resuming from a checkpoint", done.stderr)
        return result_numbers(reports), done.stderr

    def assert_resumes_exactly(self, *flags):
        self.assertEqual(self.resume(*flags)[0], self.unbroken)
        self.assertEqual(self.checkpoint_files(), [])

    def kill_throughout_bundle(self):
        self.interrupt(signal.SIGKILL)
        self.interrupt(signal.SIGKILL, lambda position: position.area == 1)
        self.interrupt(signal.SIGKILL, lambda position: position.finished_sets > 0)
        self.interrupt(signal.SIGKILL)
