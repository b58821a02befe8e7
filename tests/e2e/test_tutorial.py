"""Runs the commands of docs/shell.md, and checks what its text says of them."""
import os
import re
import subprocess
import unittest

from support import BUILD, PATIENCE, ROOT, StarsiftTest


class Tutorial(StarsiftTest):
    def follow(self):
        """All that the page's commands print."""
        page = (ROOT / "docs/shell.md").read_text()
        script = "".join(re.findall(r"^```sh\n(.*?)^```$", page, re.M | re.S))
        (self.folder / "params").symlink_to(ROOT / "params")
        environment = {**os.environ, "PATH": f"{BUILD}{os.pathsep}{os.environ['PATH']}"}
        done = subprocess.run(["sh", "-ec", script], cwd=self.folder, env=environment, text=True,
                              capture_output=True, timeout=5 * PATIENCE)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertRegex(done.stderr, r"\Astarsift: warning: the model does not describe .*\n\Z")
        return done.stdout

    def residual_rms(self, picture):
        return float(re.search(r"rms ([\d.]+)", self.read(picture))[1])

    def check_narrow_stream(self, report):
        found = {(int(stream), key): (float(value), float(error)) for stream, key, value, error
                 in re.findall(r"^streams\[(\d)\]\.(\w+) +(\S+) +(\d\S*)", report, re.M)}
        narrow = min((stream for stream, key in found if key == "sigma"),
                     key=lambda stream: found[stream, "sigma"])
        for key, truth in (("mu", 151.758), ("r", 21.149), ("sigma", 1.002)):
            value, error = found[narrow, key]
            self.assertLess(error, 0.5, key)
            self.assertAlmostEqual(value, truth, delta=2 * error, msg=key)

    def test_from_stars_to_pictures(self):
        _, one, three = self.follow().split("BIC:")
        self.assertAlmostEqual(float(one.split()[0]) - float(three.split()[0]), 800, delta=50)
        self.check_narrow_stream(three)
        self.assertAlmostEqual(self.residual_rms("one.svg"), 1.5, delta=0.1)
        self.assertAlmostEqual(self.residual_rms("three.svg"), 1, delta=0.1)
        for picture in ("q.svg", "halo.svg"):
            self.assertRegex(self.read(picture), r"at background.q = 0\.5[3-7]")
        self.assertTrue(1000 < len(self.read("stream-stars.csv").splitlines()) < 49000)


if __name__ == "__main__":
    unittest.main()
