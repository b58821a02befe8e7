"""Every output of every command, on a full disk, in a read-only folder and into a closed pipe."""
import os
import resource
import shutil
import unittest

from support import (BAD_CALL, CANNOT_WRITE, STARSIFT, VALUES, StarsiftTest, parameter_sets,
                     sets_text)

NOBODY = 65534
FIT = "fit --streams 0 --starts 1"
SAMPLE = "sample --streams 0 --draws 100"
SWEEP = "sweep --vary q=0.5:0.6:3"

# Each is followed by the name of a file.
FILE_OPTIONS = ("-o", "--result", "run -o", "run --result", "simulate --count 500 -o",
                f"{FIT} --write-params", f"{FIT} --result", f"{FIT} --table", f"{SAMPLE} -o",
                f"{SAMPLE} --table", "separate -o", f"{SWEEP} -o", f"{SWEEP} --svg", "plot -o",
                "plot -o /dev/null --csv")
FILE_OUTPUTS = (*((f"{call} file", "file") for call in FILE_OPTIONS),
                ("-t", "results.txt"), ("--search-parameters search", "out"))

PRINTING_CALLS = ("--help", "--version", "--json", "run", "run --json", "info", "info --json",
                  "verify result", "verify result --json", FIT, f"{FIT} --json", SAMPLE,
                  f"{SAMPLE} --json", "separate", SWEEP)


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))


class WriteFailureTest(StarsiftTest):
    def setUp(self):
        super().setUp()
        self.write_inputs()
        self.write("search", f"name\nparameters [14]: {sets_text([VALUES])}")

    def assert_cannot_write(self, call, name, cause, **popen):
        """Warnings may come first. A validator must find no result tags."""
        shutil.rmtree(self.folder / "checkpoints", ignore_errors=True)
        done = self.starsift(*call.split(), status=CANNOT_WRITE, **popen)
        *warnings, last = done.stderr.splitlines()
        self.assertEqual(last, f"starsift: {name}: cannot write: {cause}")
        for line in warnings:
            self.assertRegex(line, r"\Astarsift: warning: ")

    def all_files(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

    def closed_pipe(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        return writer


class Files(WriteFailureTest):
    def test_a_write_that_fails_midway_leaves_what_was_there(self):
        for has_old_file in (False, True):
            for call, name in FILE_OUTPUTS:
                with self.subTest(call, has_old_file=has_old_file):
                    if has_old_file:
                        self.write(name, "old")
                    before = self.all_files()
                    self.assert_cannot_write(call, name, "File too large",
                                             preexec_fn=limit_file_size)
                    self.assertEqual(self.all_files(), before)

    def test_a_full_disk(self):
        for call in FILE_OPTIONS:
            with self.subTest(call):
                self.assert_cannot_write(f"{call} /dev/full", "/dev/full",
                                         "No space left on device")

    def test_a_closed_pipe(self):
        for call in FILE_OPTIONS:
            with self.subTest(call):
                pipe = self.closed_pipe()
                self.assert_cannot_write(f"{call} /dev/fd/{pipe}", f"/dev/fd/{pipe}", "Broken pipe",
                                         pass_fds=[pipe])

    def test_an_unwritable_path_is_noticed_before_computing(self):
        self.write_inputs(steps=(10000, 30000, 30000))  # would outlast the test's patience
        (self.folder / "results.txt").mkdir()
        before = self.files()
        for flags, path in ((("-o", "gone/labels.txt"), "gone/labels.txt"),
                            (("-o", "stars.txt/labels.txt"), "stars.txt/labels.txt"),
                            (("-o", "labels.txt", "-t"), "results.txt")):
            self.assert_fails(["--method", "grid", "--backend", "cpu", *flags], CANNOT_WRITE, path)
        self.assertEqual(self.files(), before)

    def test_links_to_one_file_that_is_yet_to_be_made(self):
        for name in ("one", "other"):
            (self.folder / name).symlink_to("file")
        for second in ("other", "file"):
            self.assert_fails(["-o", "one", "--result", second], BAD_CALL, "two outputs")


class ReadOnlyFolder(WriteFailureTest):
    def setUp(self):
        super().setUp()
        # Permissions do not stop root, and another user may not reach the build folder.
        self.as_user = {"executable": shutil.copy(STARSIFT, self.folder),
                        "user": NOBODY if os.geteuid() == 0 else None}
        for path in (*self.folder.iterdir(), self.folder):
            path.chmod(0o555)

    def test_no_file_can_be_written(self):
        before = self.files()
        for call, name in FILE_OUTPUTS:
            with self.subTest(call):
                self.assert_fails(call.split(), CANNOT_WRITE,
                                  f"{name}: cannot write: Permission denied", **self.as_user)
        self.assertEqual(self.files(), before)

    def test_checkpoints_are_done_without(self):
        sets = [value for values in parameter_sets(3) for value in values]
        for call in (("run", "--method", "grid", "-p", *sets), FIT.split()):
            with self.subTest(call[0]):
                done = self.starsift(*call, "--checkpoint-interval", 0, **self.as_user)
                self.assertRegex(done.stderr, r"\Astarsift: warning: [^\n]*Permission denied\n\Z")
                self.assertIn("fitness", done.stdout.lower())


class StandardStreams(WriteFailureTest):
    def assert_nothing_can_be_printed(self, cause, **popen):
        self.starsift("--result", "result")
        for call in PRINTING_CALLS:
            with self.subTest(call):
                self.assert_cannot_write(call, "standard output", cause, **popen)

    def test_a_full_disk(self):
        with open("/dev/full", "w") as full:
            self.assert_nothing_can_be_printed("No space left on device", stdout=full)
            self.starsift(status=CANNOT_WRITE, stderr=full)  # the result tags

    def test_a_closed_pipe(self):
        self.assert_nothing_can_be_printed("Broken pipe", stdout=self.closed_pipe())
        self.starsift(status=CANNOT_WRITE, stderr=self.closed_pipe())

    def test_what_could_not_be_printed_is_not_computed_again(self):
        sets = "--sets", self.write("sets.txt", sets_text(parameter_sets(20)))
        self.assert_fails(["run", "--json", *sets], CANNOT_WRITE, "Broken pipe",
                          stdout=self.closed_pipe())
        self.assertEqual(self.reports(*sets)[0]["resumed_fraction"], 1)

    def test_a_closed_stream_is_not_taken_over_by_an_output(self):
        call = "sweep", "--vary", "background.r0=9:10:2"  # earns a warning
        table = self.starsift(*call)
        self.assertIn("warning", table.stderr)
        done = self.starsift(*call, "-o", "/dev/stdout", preexec_fn=lambda: os.close(2))
        self.assertEqual(done.stdout, table.stdout)
        self.assert_cannot_write("run", "standard output", "Bad file descriptor",
                                 preexec_fn=lambda: os.close(1))


if __name__ == "__main__":
    unittest.main()
