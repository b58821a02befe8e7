"""The fuzz targets' seeds and findings, through the ordinary build."""
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from targets import HERE, ROOT, TARGETS, environment, findings, seeds

REPLAY = Path(os.environ.get("STARSIFT_BUILD", ROOT / "build")).resolve() / "tests/fuzz/replay"


class Replay(unittest.TestCase):
    def replay(self, target, paths):
        """Each file's verdict. A broken promise aborts the program."""
        with tempfile.TemporaryDirectory(prefix="starsift-test-") as scratch:
            done = subprocess.run([REPLAY, *paths], env=environment(target, scratch),
                                  capture_output=True, text=True, errors="replace")
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return dict(line.rsplit(" ", 1) for line in done.stdout.splitlines())

    def test_every_target_has_seeds_and_accepts_them(self):
        for target in TARGETS:
            with self.subTest(target):
                self.assertTrue(seeds(target))
                self.assertEqual(self.replay(target, seeds(target)),
                                 {str(path): "accepted" for path in seeds(target)})

    def test_what_was_found_stays_mended(self):
        for target in filter(findings, TARGETS):
            with self.subTest(target):
                self.assertEqual(len(self.replay(target, findings(target))), len(findings(target)))

    def test_every_input_and_dictionary_has_a_target(self):
        kinds = ("seeds", "findings", "dictionaries")
        self.assertLessEqual({path.stem for kind in kinds for path in HERE.glob(f"{kind}/*")},
                             set(TARGETS))


if __name__ == "__main__":
    unittest.main()
