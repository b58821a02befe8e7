"""A campaign on a survey, from its files to the best fit."""
import re

from campaigns import INVALID, ProjectFolder
from support import BAD_CALL, BAD_INPUT, ROOT
from surveys import SurveyTest, curved_stream

SURVEY = {"tracer": {"distance_error": 0.2}, "columns": "l,b,r",
          "fields": [{"footprint": {"ra": [170, 180], "dec": [8, 16]}, "distances": [10, 30],
                      "map": {"file": "map.txt", "nside": 4, "order": "nested",
                              "frame": "galactic"}},
                     {"footprint": {"ra": 183, "dec": 12, "radius": 4}, "distances": [10, 30],
                      "tracer": "sdss-turnoff"}],
          "halo": {"powers": [3], "q": 0.7},
          "streams": [curved_stream([172, 184], [11, 13], [18, 22], width=[1], density=[5])]}


class SurveyCampaign(SurveyTest):
    def setUp(self):
        super().setUp()
        self.write("map.txt", "".join(f"{0.5 + pixel % 3 / 4}\n" for pixel in range(192)))
        self.simulate(SURVEY, 2000)
        self.files = [self.folder / name for name in ("truth.lua", "stars-1.csv", "stars-2.csv")]
        self.project = ProjectFolder(self.folder / "project")
        self.project.server("create", "sky", *self.files)

    def submit(self, count):
        before = len(self.project.jobs())
        self.project.server("submit", "sky", "--searches", count, "--starts", 1)
        return self.project.jobs()[before:]

    def test_its_best_fit_is_that_of_a_local_one(self):
        local = self.report("fit", *self.files)
        for name in ("map.txt", "stars-1.csv", "stars-2.csv"):
            (self.folder / name).unlink()
        for _ in range(2):
            job, = self.submit(1)
            self.assertNotIn(str(self.folder), job.inputs["astronomy_parameters.txt"].read_text())
            self.project.deliver(job, self.project.compute(job))
        status = self.project.status("sky")
        self.assertEqual((status["searches"], status["follow_ups"]), (1, 1))
        self.assertEqual(status["parameter_names"], local["parameter_names"])
        for value, due, error in zip(status["parameters"], local["parameters"], local["errors"]):
            self.assertAlmostEqual(value, due, delta=0.1 * error)
        self.assertEqual(len(self.project.server("results", "sky").stdout.splitlines()), 3)

        self.project.server("export", "sky", "-o", self.folder / "best.lua")
        self.starsift("fit", "best.lua", "--write-params", "again.lua")
        for name in ("best.lua", "again.lua"):
            self.assertAlmostEqual(self.report("run", name)["search_likelihood"],
                                   status["search_likelihood"], places=5)
        self.write("best.lua.pack", self.read("best.lua.pack")[:-100])
        self.assert_fails(("run", "best.lua"), BAD_INPUT, "best.lua.pack", "cut short")

    def test_false_results_are_refused(self):
        first, second = self.submit(2)
        text = self.project.compute(first)
        self.project.deliver(first, text)
        copy = text.replace(f"seed {first.number}", f"seed {second.number}")
        for replica, (false, phrase) in enumerate((
                (text, "another job"), (copy, "is a copy"), (copy[:-4], "cut short"),
                (re.sub("fitness .*", "fitness -1", copy), "claims the fitness"),
                (re.sub(r"(values \d+\n).*", r"\g<1>1e9", copy), "outside the priors"),
                ("\0\1", ""))):
            with self.subTest(phrase):
                done = self.project.server("check", self.project.upload(second, false, replica),
                                           status=INVALID)
                self.assertIn(phrase, done.stderr)

    def test_a_result_of_version_1_holds(self):
        samples = ROOT / "tests/samples"
        self.project.server("create", "old", samples / "version-1-survey.lua")
        self.project.server("submit", "old", "--searches", 1, "--starts", 2)
        self.project.deliver(self.project.jobs()[0],
                             (samples / "version-1-survey.result").read_text())
        self.assertEqual(self.project.status("old")["valid"], 1)

    def test_it_has_only_searches(self):
        self.assertIn("only be searches", self.project.server("submit", "sky", "--samples", 1,
                                                              status=BAD_CALL).stderr)
