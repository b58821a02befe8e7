"""The progress bar and Ctrl-C, seen through a pseudo-terminal."""
import contextlib
import fcntl
import os
import pty
import re
import signal
import struct
import termios
import unittest

from interruption import START, InterruptionTest
from support import STOPPED

ERASE = "\033[K"


class Terminal(InterruptionTest):
    SECONDS = 1.2  # the bar waits 0.3 s before it appears

    def start_on_terminal(self, *arguments, columns=80):
        self.screen, terminal = pty.openpty()
        self.addCleanup(os.close, self.screen)
        os.set_blocking(self.screen, False)
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        self.text = ""
        process = self.start("run", *arguments, stderr=terminal,
                             env={**os.environ, "TERM": "xterm"})
        os.close(terminal)
        return process

    def shown(self):
        with contextlib.suppress(OSError):  # nothing more for now, or for good
            while chunk := os.read(self.screen, 4096):
                self.text += chunk.decode()
        return self.text

    def test_a_resumed_bar_starts_where_the_work_stopped_and_is_cleared(self):
        self.prepare(self.bundle)
        self.interrupt(signal.SIGTERM, lambda position: position.finished_sets > 0)
        process = self.start_on_terminal(*self.arguments, "--r-increment", 1)
        self.finish(process)
        percentages = [int(number) for number in re.findall(r"\] +(\d+)%", self.shown())]
        self.assertGreaterEqual(percentages[0], 25)
        self.assertEqual(percentages, sorted(percentages))
        self.assertTrue(self.shown().endswith("\r" + ERASE))

    def stop_a_long_run(self, signal_number):
        self.write_inputs(steps=(30000, 3000, 100))
        process = self.start_on_terminal("--method", "grid", "--backend", "cpu", columns=50)
        self.wait_until(process, lambda: "left" in self.shown())
        self.assertEqual(self.checkpoint_files(), [])
        process.send_signal(signal_number)
        self.finish(process, STOPPED)

    def test_a_signal_saves_although_no_checkpoint_is_due(self):
        self.stop_a_long_run(signal.SIGTERM)
        self.assertGreater(self.saved_position(), START)

    def test_the_bar_fits_the_terminal_and_gives_way_to_the_message(self):
        self.stop_a_long_run(signal.SIGINT)
        *bars, message = self.shown().split(ERASE)
        self.assertRegex(bars[-2], r"\A\r\[#*-+\] +\d+%  .* left\Z")
        self.assertLess(len(bars[-2]), 50)
        self.assertEqual(bars[-1], "\r")
        self.assertRegex(message, r"\Astarsift: stopped[^\n]*\n\Z")

    def test_a_pipe_gets_no_bar(self):
        self.prepare(self.bundle)
        self.assertEqual(self.starsift("run", *self.arguments).stderr, "")


if __name__ == "__main__":
    unittest.main()
