"""A fit that is stopped gives its best so far, and goes on to the same end."""
import signal

from fitting import ONE_STREAM, FitTest, fit_numbers, lua_text
from support import STOPPED, parse_json, workunit_text

ENDLESS = ("--start", "random", "--starts", 100000)


class Restarts(FitTest):
    def setUp(self):
        super().setUp()
        self.simulate(lua_text(), count=500)

    def checkpoints(self, pattern="*"):
        return list((self.folder / "checkpoints").glob(pattern))

    def interrupt(self, signal_number, status, *flags):
        process = self.start("fit", "truth", "stars.txt", "--json", "--checkpoint-interval", 0,
                             "--threads", 1, *flags)
        self.wait_until(process, lambda: self.checkpoints("*.checkpoint"))
        process.send_signal(signal_number)
        return self.finish(process, status)

    def lasting_search(self):
        """Flags for a search that outlasts several checkpoints, and its unbroken result."""
        starts = 4
        while True:
            flags = ("--start", "random", "--starts", starts)
            fit = self.fit("truth", *flags, "--threads", 1)
            if fit["seconds"] > 0.6:
                return flags, fit_numbers(fit)
            starts *= 2

    def test_a_killed_fit_resumes_exactly(self):
        flags, unbroken = self.lasting_search()
        self.interrupt(signal.SIGKILL, -signal.SIGKILL, *flags)
        self.assertEqual(self.fit("truth", *flags[:2], "--starts", 2)["resumed_fraction"], 0)
        resumed = self.fit("truth", *flags, "--threads", 3)
        self.assertGreater(resumed["resumed_fraction"], 0)
        self.assertEqual(fit_numbers(resumed), unbroken)
        self.assertEqual(self.checkpoints(), [])

    def test_ctrl_c_gives_the_best_so_far(self):
        done = self.interrupt(signal.SIGINT, STOPPED, *ENDLESS, "--write-params", "best.lua")
        (fit,) = parse_json(done.stdout)
        self.assertEqual((fit["ending"], fit["hessian"]), ("stopped", "skipped"))
        self.assertEqual(self.fitness("best.lua"), fit["search_likelihood"])
        self.assertIn("the same command goes on", done.stderr)

    def test_the_best_so_far_is_never_worse_than_the_start(self):
        polished = self.fit("truth", "--write-params", "best.lua")["search_likelihood"]
        self.write("truth", self.read("best.lua"))
        (fit,) = parse_json(self.interrupt(signal.SIGINT, STOPPED, "--starts", 100000).stdout)
        self.assertGreaterEqual(fit["search_likelihood"], polished)

    def test_a_damaged_checkpoint_is_set_aside(self):
        self.interrupt(signal.SIGINT, STOPPED, *ENDLESS)
        for path in self.checkpoints():
            path.write_bytes(path.read_bytes()[:-9] + b"x" * 9)
        done = self.starsift("fit", "truth", "stars.txt", *ENDLESS, "--time-limit", 0.001,
                             status=STOPPED)
        self.assertIn("the checkpoint is damaged", done.stderr)
        self.assertIn("before it had a fit to show", done.stderr)

    def test_a_fit_is_complete_only_with_its_rivals(self):
        seconds, fit = 0.001, {}
        while fit.get("ending") != "complete":
            done = self.starsift("fit", "truth", "stars.txt", "--json", "--time-limit", seconds,
                                 status=None)
            (fit,) = ({},) if done.returncode == STOPPED else parse_json(done.stdout)
            seconds *= 1.5
        self.assertEqual(fit["rivals"], self.fit("truth")["rivals"])

    def test_a_time_limit_gives_the_best_so_far_or_nothing(self):
        self.write("truth", workunit_text(ONE_STREAM, (400, 1600, 100), convolve=10))  # for any fit
        seconds = 0.001
        while (done := self.starsift("fit", "truth", "stars.txt", "--json", *ENDLESS, "-i",
                                     "--time-limit", seconds, "--write-params", "best.lua",
                                     status=None)).returncode == STOPPED:
            self.assertNotIn("best.lua", self.files())
            seconds *= 2
        (fit,) = parse_json(done.stdout)
        self.assertEqual((done.returncode, fit["ending"]), (0, "time_limit"))
        self.assertLess(fit["starts"], 100000)
        self.assertTrue(fit["hessian"] != "skipped" or fit["evaluations"] > 1000)  # no mere start
        self.assertEqual(self.fitness("best.lua"), fit["search_likelihood"])
