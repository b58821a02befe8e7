"""Surveys through every command: fits, samples, their files, restarts and refusals."""
import math
import re
import xml.etree.ElementTree as ElementTree

from support import BAD_CALL, BAD_INPUT, ROOT, parse_json
from surveys import SurveyTest, curved_stream, place, survey_text

STREAM = curved_stream([172, 178, 184], [11, 14, 12], [18, 20, 23], width=[0.8], density=[5])
TRUTH = {"tracer": {"distance_error": 0.2},
         "fields": [{"footprint": {"ra": [170, 186], "dec": [7, 18]}, "distances": [10, 30]}],
         "halo": {"powers": [3], "q": 0.7}, "streams": [{**STREAM, "name": "Test 1"}]}
ROUGH = {**TRUTH, "halo": {"powers": [2.5], "q": 0.9},
         "streams": [{"name": "Test 1", "pole": STREAM["pole"], "knots": {"track": 3},
                      "track": [place(172, 12, 21), place(184, 13, 21)]}]}
CPU = ("--backend", "cpu")


class Fits(SurveyTest):
    def setUp(self):
        super().setUp()
        self.simulate(TRUTH, 10000)
        self.write_survey(ROUGH)

    def test_a_fit_finds_the_truth_and_writes_it_back(self):
        fit = self.report("fit", "survey.lua", "stars.csv", "--write-params", "best.lua",
                          "--tracks", "tracks.csv")
        truth = self.report("info", "truth.lua")
        self.assertEqual(fit["parameter_names"], truth["parameter_names"])
        for name, value, error, due in zip(fit["parameter_names"], fit["parameters"],
                                           fit["errors"], truth["parameters"]):
            self.assertLess(abs(value - due), 4 * error, name)
            self.assertLess(error, due / 2, name)
        self.assertGreater(fit["goodness"]["p_value"], 0.001)
        self.assertEqual(fit["warnings"], [])
        self.assertAlmostEqual(self.report("run", "best.lua")["search_likelihood"],
                               fit["search_likelihood"], places=9)

        rows = self.rows("tracks.csv")
        places = [(float(row["ra"]), float(row["dec"])) for row in rows]
        self.assertLess(max(map(math.dist, places, places[1:])), 1)
        for key, slot in (("dec", "offset[1]"), ("distance", "distance[1]"), ("width", "width")):
            index = fit["parameter_names"].index(f"streams[1].{slot}")
            self.assertAlmostEqual(float(rows[0][key]), fit["parameters"][index], places=4)
            self.assertAlmostEqual(float(rows[0][key.replace("dec", "phi2") + "_error"])
                                   / fit["errors"][index], 1, places=2)
        self.assertEqual({rows[0]["name"], rows[-1]["name"]}, {"Test 1"})

    def test_the_residuals_lead_to_a_stream_that_was_left_out(self):
        self.write_survey({**ROUGH, "streams": []})
        bare = self.report("fit", "survey.lua", "stars.csv")
        self.assertLess(bare["goodness"]["p_value"], 1e-9)
        self.assertIn("does not describe", bare["warnings"][0])
        found = self.report("fit", "survey.lua", "stars.csv", "--streams", 1, "--tracks", "t.csv")
        self.assertGreater(found["log_likelihood"],
                           self.report("run", "truth.lua", "stars.csv")["log_likelihood"] - 50)
        middle = min(self.rows("t.csv"), key=lambda row: abs(float(row["ra"]) - 178))
        self.assertLess(math.dist([float(middle["dec"]), float(middle["distance"])], [14, 20]), 1)

    def test_a_stream_starts_from_the_part_of_a_galstreams_track_in_the_footprint(self):
        far = {**TRUTH, "streams": [{"name": "Long", "fixed": ["offset", "distance", "width"],
                                     "track": [place(150, 12, 20), place(210, 12, 20)]}]}
        self.starsift("fit", self.write_survey(far), "stars.csv", "--galstreams", "tracks")
        self.write_survey({**TRUTH, "streams": [{"track": "tracks/track.st.Long.starsift.ecsv"}]})
        text = self.starsift("info", "survey.lua").stdout
        self.assertRegex(text, r"(?s)track = \{\{ra = 170\.[01].*ra = 185\.[89]")

    def test_a_stopped_fit_ends_as_an_unbroken_one(self):
        command = ("fit", self.write_survey({**ROUGH, "streams": []}), "stars.csv", "--streams", 1,
                   "--starts", 4, *CPU)
        unbroken = self.report(*command)
        self.stop(command, b"streams 1")
        resumed = self.report(*command)
        self.assertGreater(resumed["resumed_fraction"], 0)
        for key in ("parameters", "errors", "search_likelihood"):
            self.assertEqual(resumed[key], unbroken[key])
        self.assertEqual(list(self.folder.glob("checkpoints/*")), [])

    def test_a_stopped_run_keeps_its_finished_sets(self):
        values = self.report("info", "truth.lua")["parameters"][1:]
        sets = "".join(" ".join(map(str, [3 + i / 100, *values])) + "\n" for i in range(20))
        command = ("run", "truth.lua", "stars.csv", "--json", "--sets", self.write("sets", sets))
        unbroken = self.starsift(*command).stdout
        self.stop(command, b"finished_sets [1-9]")
        resumed = self.starsift(*command)
        self.assertIn("resum", resumed.stderr)
        self.assertEqual(resumed.stdout, unbroken)
        self.assertEqual(len({each["search_likelihood"] for each in parse_json(unbroken)}), 20)

    def test_the_picture_and_its_table_hold_every_star(self):
        self.starsift("plot", "truth.lua", "stars.csv", "-o", "sky.svg", "--csv", "sky.csv",
                      "--title", "<a & b>")
        texts = [each.text for each in ElementTree.parse(self.folder / "sky.svg").iter()]
        self.assertIn("<a & b>", texts)
        rows = self.rows("sky.csv")
        self.assertEqual(sum(float(row["observed"]) for row in rows), 10000)
        self.assertAlmostEqual(sum(float(row["expected"]) for row in rows), 10000, places=1)
        residuals = [float(row["residual"]) ** 2 for row in rows if float(row["expected"]) > 3]
        self.assertAlmostEqual(sum(residuals) / len(residuals), 1, delta=0.25)


class Manual(SurveyTest):
    def test_its_example_runs(self):
        script, commands = re.findall(r"(?ms)^```(?:lua|sh)\n(.*?)^```",
                                      (ROOT / "docs/surveys.md").read_text())
        self.write("survey.lua", script)
        for command in commands.splitlines():
            self.assertEqual(self.starsift(*command.split()[1:]).stderr, "")
        self.assertLess({"sky.svg", "tracks.csv"}, set(self.files()))


class Version1(SurveyTest):
    SAMPLES = ROOT / "tests/samples"

    def test_its_checkpoints_are_resumed(self):
        survey = self.SAMPLES / "version-1-survey.lua"
        sets = self.write("sets", "".join(f"{3 + i / 100} 0.7\n" for i in range(40)))
        for command, key, *flags in (("fit", "log_likelihood", "--streams", 1),
                                     ("run", "search_likelihood", "--sets", sets),
                                     ("sample", "log_evidence")):
            with self.subTest(command):
                fresh = self.report(command, survey, *flags)
                stored = (self.SAMPLES / f"version-1.survey-{command}-checkpoint").read_bytes()
                (self.folder / "checkpoints").mkdir(exist_ok=True)
                name = stored.split()[4].decode()
                (self.folder / f"checkpoints/{name}.checkpoint").write_bytes(stored)
                done = self.starsift(command, survey, *flags, "--json")
                self.assertNotIn("checkpoint", "".join(parse_json(done.stdout)[0]["warnings"]))
                self.assertEqual(list(self.folder.glob("checkpoints/*")), [])
                resumed = parse_json(done.stdout)[0]
                if command == "run":
                    self.assertIn("resum", done.stderr)
                else:
                    self.assertLess(resumed["evaluations"], fresh["evaluations"])
                self.assertAlmostEqual(resumed[key], fresh[key], delta=0.1)


class Refusals(SurveyTest):
    def refused(self, text, *phrases):
        self.assert_fails(("info", self.write("bad.lua", text)), BAD_INPUT, *phrases)

    def test_a_script_is_refused_with_the_line_and_the_cause(self):
        good = survey_text(TRUTH)
        for old, new, *phrases in (
                ("tracer = {distance_error = 0.2}", "", "tracer is missing"),
                ("distance_error = 0.2", "magnitude = 1", "bad.lua:1:", "spread"),
                ("distance_error = 0.2", "distance_error = 20", "bad.lua:1:", "0.005 to 0.5"),
                ("distances = {10, 30}", "magnitudes = {16, 20}", "bad.lua:2:", "absolute magn"),
                ("{10, 30}", "{30, 10}", "bad.lua:2:", "rising"),
                ("{170, 186}", "{350, 10}", "bad.lua:2:", "add 360"),
                ("footprint", "footpint", "bad.lua:2:", "expected footprint"),
                ("powers = {3}", "powers = {3, 4}", "bad.lua:3:", "must have 1 value"),
                ("q = 0.7", "q = -1", "bad.lua:3:", "positive"),
                ("q = 0.7", "fixed = {'z'}", "bad.lua:3:", '"powers" or'),
                ("ra = 184", "ra = 173", "bad.lua:4:", "turns back"),
                ("'Test 1'", "'../x'", "bad.lua:4:", "plain letters"),
                ("streams", "stream", "bad.lua:4:", "was streams meant")):
            with self.subTest(new):
                self.refused(good.replace(old, new), *phrases)

    def test_a_map_is_refused_with_the_line_and_the_cause(self):
        text = survey_text({**TRUTH, "fields": [{"distances": [10, 30], "map": {
            "file": "map.csv", "nside": 1, "order": "ring", "frame": "galactic"}}]})
        for table, *phrases in (("pixel,completeness\n1,1\n12,1\n", "map.csv:3:", "0 to 11"),
                                ("pixel,completeness\n1,80\n", "map.csv:2:", "share"),
                                ("pixel,l,b\n0,45,42\n1,0,0\n", "map.csv:3:", "nside, order"),
                                ("pixel,near,far\n1,5,20\n1,10,30\n", "two rows"),
                                ("pixel,depth\n1,21\n", "absolute magnitude"),
                                ("1\n" * 48, "48 rows", "12 pixels")):
            with self.subTest(phrases):
                self.write("map.csv", table)
                self.refused(text, *phrases)

    def test_stars_and_flags_that_do_not_suit(self):
        second = {"footprint": {"ra": [200, 210], "dec": [0, 9]}, "distances": [10, 30]}
        self.simulate({**TRUTH, "fields": [second]}, 50, "other.csv")
        self.simulate(TRUTH, 50)
        two = self.write_survey({**TRUTH, "fields": [*TRUTH["fields"], second]})
        self.write("g.csv", "ra,dec,g0\n175,10,20\n")
        for arguments, status, phrase in (
                (("run", two, "other.csv", "stars.csv"), BAD_INPUT, "in the order of the fields"),
                (("run", two, *["stars.csv"] * 3), BAD_CALL, "2 fields"),
                (("run", "truth.lua"), BAD_CALL, "no star file"),
                (("run", "truth.lua", "other.csv"), BAD_INPUT, "none of its stars"),
                (("run", "truth.lua", "g.csv"), BAD_INPUT, "no absolute magnitude"),
                (("run", "truth.lua", "stars.csv", "-f"), BAD_CALL, "--modfit"),
                (("fit", two, "stars.csv", "other.csv", "--tracks", "other.csv"), BAD_CALL,
                 "is an input"),
                (("sweep", "truth.lua", "stars.csv", "--vary", "q"), BAD_INPUT, "is a survey"),
                (("fit", *self.write_inputs(), "--tracks", "t.csv"), BAD_CALL, "one stripe")):
            with self.subTest(arguments):
                self.assert_fails(arguments, status, phrase)

    def test_a_stream_too_thin_to_integrate_is_no_likelihood(self):
        self.simulate(TRUTH, 50)
        thin = {**STREAM, "width": [0.02], "track": [place(172, 11, 20), place(173, 11, 20)]}
        report = self.report("run", self.write_survey({**TRUTH, "streams": [thin]}), "stars.csv")
        self.assertFalse(report["sound"])
        self.assertIn("stream 1 is too thin", report["warnings"][0])

    def test_the_shipped_surveys_read_back_as_they_are_written(self):
        for name in ("sdss-north.lua", "rr-lyrae.lua"):
            path = ROOT / "params" / name
            self.write("copy.lua", self.starsift("info", path).stdout.split("\n\n", 1)[1])
            own, copy = self.report("info", path), self.report("info", "copy.lua")
            self.assertEqual(copy["parameter_names"], own["parameter_names"])
            for value, due in zip(copy["parameters"], own["parameters"]):
                self.assertAlmostEqual(value, due, places=6)
