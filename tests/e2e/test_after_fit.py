"""separate, sweep and plot."""
import csv
import math
import os
import re
import signal
import unittest
from xml.etree import ElementTree

from support import (BAD_CALL, BAD_INPUT, CANNOT_WRITE, STOPPED, VALUES, StarsiftTest,
                     parameter_sets, sets_text, workunit_text)

SVG = "{http://www.w3.org/2000/svg}"
FINE_STEPS = (100, 120, 10)
COUNT = 4000


def table(text):
    return [{key: float(value) for key, value in row.items()}
            for row in csv.DictReader(text.splitlines())]


def with_value(position, value):
    return (*VALUES[:position], value, *VALUES[position + 1:])


class AfterFit(StarsiftTest):
    def setUp(self):
        super().setUp()
        self.simulate()

    def simulate(self, **workunit):
        self.write("astronomy_parameters.txt", workunit_text(steps=FINE_STEPS, **workunit))
        self.starsift("simulate", "--count", COUNT, "-o", "stars.txt")

    def table(self, *arguments):
        return table(self.starsift(*arguments).stdout)

    def labels(self, name):
        """The words in a picture, which must be sound XML without a stray number."""
        root = ElementTree.parse(self.folder / name).getroot()
        for element in root.iter():
            self.assertNotRegex(" ".join(element.attrib.values()), r"nan|inf|\d{9}")
        return [text.text for text in root.iter(SVG + "text")]


class Separate(AfterFit):
    def test_rows_are_the_files_stars_in_order(self):
        rows = self.table("separate")
        self.assertEqual(list(rows[0]),
                         ["l", "b", "r", "mu", "nu", "p_background", "p_stream1", "p_stream2"])
        self.assertEqual([[row["l"], row["b"], row["r"]] for row in rows],
                         [list(map(float, line.split()))
                          for line in self.read("stars.txt").splitlines()[1:]])
        for row in rows:
            self.assertTrue(135 <= row["mu"] <= 230 and abs(row["nu"]) <= 1.25, row)
            self.assertAlmostEqual(sum(list(row.values())[5:]), 1, delta=1e-9)

    def test_probabilities_agree_with_the_likelihoods(self):
        rows, (report,) = self.table("separate"), self.reports()
        for key, alone in (("p_background", report["background_likelihood"]),
                           ("p_stream2", report["stream_only_likelihood"][1])):
            self.assertAlmostEqual(sum(math.log10(row[key]) for row in rows) / COUNT,
                                   alone - report["search_likelihood"], delta=1e-8)

    def test_a_streams_members_lie_where_it_does(self):
        members = [row for row in self.table("separate") if row["p_stream1"] > 0.5]
        self.assertGreater(len(members), 100)
        self.assertAlmostEqual(sum(row["mu"] for row in members) / len(members), 151, delta=3)

    def test_any_number_of_streams(self):
        for count in (0, 9):
            self.write("w.lua", workunit_text(VALUES[:2] + VALUES[8:] * count))
            self.starsift("separate", "w.lua", "-o", "members.csv")
            self.assertEqual(len(table(self.read("members.csv"))[0]), 6 + count)


class Sweep(AfterFit):
    def test_two_parameters_give_what_run_gives(self):
        rows = self.table("sweep", "--vary", "stream2.r=40:50:3", "--vary", "q=0.5:0.75:2")
        points = [(r, q) for r in (40, 45, 50) for q in (0.5, 0.75)]
        self.assertEqual([(row["streams[2].r"], row["background.q"]) for row in rows], points)
        sets = [(VALUES[0], q, *with_value(10, r)[2:]) for r, q in points]
        reports = self.reports("--sets", self.write("sets.txt", sets_text(sets)))
        self.assertEqual([row["search_likelihood"] for row in rows],
                         [report["search_likelihood"] for report in reports])

    def test_a_parameter_that_is_not_free_about_a_given_set(self):
        values = parameter_sets(2)[1]
        rows = self.table("sweep", "--vary", "innerPower=1:2:2", "-p", *values)
        self.write("w.lua", workunit_text(values, FINE_STEPS, extra="background.innerPower = 2"))
        self.assertEqual(rows[1]["search_likelihood"],
                         self.reports("w.lua")[0]["search_likelihood"])

    def test_ways_to_write_a_request(self):
        outputs = {self.starsift("sweep", "--vary", request).stdout for request in (
            "streams[1].sigma=0.75:1.25:3", "stream1.sigma=::3", "S1.Sigma:.75:1.25:3",
            "1.sigma=1.25:0.75:3", "sigma_1=0.75::3")}
        self.assertEqual(len(outputs), 1)
        self.assertEqual([row["streams[1].sigma"] for row in table(outputs.pop())], [0.75, 1, 1.25])

    def test_default_ranges(self):
        values = [row["streams[1].mu"] for row in self.table("sweep", "--vary", "mu1")]
        self.assertEqual((len(values), values[0], values[50], values[100]), (101, 141, 151, 161))
        rows = self.table("sweep", "--vary", "epsilon=::2", "-p", *with_value(0, 0.999))
        self.assertEqual(rows[1]["background.epsilon"], 1)

    def test_failed_points_leave_the_scale_alone(self):
        for more in ((), ("--vary", "q=::3")):
            rows = self.table("sweep", "--vary", "sigma1=0:2:5", *more, "--svg", "sweep.svg")
            self.assertEqual(rows[0]["search_likelihood"], -999)
            labels = self.labels("sweep.svg")
            self.assertLessEqual({"streams[1].sigma (kpc)", "no likelihood"}, set(labels))
            ticks = [float(label[1:]) for label in labels if re.fullmatch(r"−[\d.]+", label)]
            self.assertTrue(1 < max(ticks) < 999, ticks)

    def test_a_sweep_without_features_is_drawn_with_a_warning(self):
        for request, phrase in (("r0=::3", "never changes"),
                                ("sigma1=0:1e-5:3", "sets is no likelihood")):
            for more in ((), ("--vary", "a=::2")):
                done = self.starsift("sweep", "--vary", request, *more, "--svg", "sweep.svg")
                self.assertIn(phrase, done.stderr)
                self.assertTrue(self.labels("sweep.svg"))

    def test_a_stopped_sweep_resumes(self):
        call = ("sweep", "--vary", "q=::400", "--threads", 1)
        process = self.start(*call, "--checkpoint-interval", 0)
        self.wait_until(process, lambda: list(self.folder.glob("checkpoints/[0-9a-f]*")))
        process.send_signal(signal.SIGINT)
        self.finish(process, STOPPED)
        resumed = self.starsift(*call)
        self.assertIn("resuming", resumed.stderr)
        self.assertEqual(resumed.stdout, self.starsift(*call).stdout)


class Plot(AfterFit):
    def plot(self, *arguments):
        self.starsift("plot", "-o", "wedge.svg", "--csv", "cells.csv", *arguments)
        return self.labels("wedge.svg"), table(self.read("cells.csv"))

    def test_the_worst_scale_shows_what_small_cells_hide(self):
        labels, _ = self.plot("--cell-size", 1, "-p", *with_value(1, 0.72))
        rms = {label[:8]: float(re.search(r"rms (\S+)", label)[1]) for label in labels
               if "rms" in label}
        self.assertLess(rms["Residual"], 1.2)
        self.assertGreater(rms["Worst at"], 1.5)

    def test_panels_axes_and_counts(self):
        labels, cells = self.plot()
        for label in ("μ", "180°", "distance (kpc)", "g (mag)"):
            self.assertEqual(labels.count(label), 7, label)
        self.assertEqual(labels.count("stars per kpc²"), 5)
        share = math.exp(VALUES[2]) / (1 + math.exp(VALUES[2]) + math.exp(VALUES[8]))
        self.assertLessEqual({"Data", "Model", f"Stream 1 ({share:.1%})"}, set(labels))
        for key, total in (("observed", COUNT), ("expected", COUNT),
                           ("expected_stream1", share * COUNT)):
            self.assertAlmostEqual(sum(cell[key] for cell in cells), total, delta=1e-4)

    def test_a_wrong_model_shows_in_the_residual(self):
        _, cells = self.plot("-p", *with_value(3, 190))
        for pick, mu, sign in ((max, 151, 1), (min, 190, -1)):
            cell = pick(cells, key=lambda cell: cell["residual"])
            self.assertGreater(sign * cell["residual"], 4)
            self.assertAlmostEqual((cell["mu_min"] + cell["mu_max"]) / 2, mu, delta=10)

    def test_stars_in_a_cut_are_left_out(self):
        cut = sum(180 < row["mu"] < 185 for row in self.table("separate"))
        self.write("cut.lua", workunit_text(cut=True))
        labels, cells = self.plot("cut.lua", "--cell-size", 1)
        self.assertIn(f"{COUNT - cut} stars ({cut} more", labels[1])
        inside = [cell for cell in cells if cell["mu_min"] >= 180 and cell["mu_max"] <= 185]
        self.assertEqual({(cell["area"], cell["observed"], cell["expected"]) for cell in inside},
                         {(0, 0, 0)})

    def test_a_title_stays_text(self):
        title = "</text><b> & 'M 53' \"%s%n\" ]]> μ 🌌"
        raw = os.fsdecode(title.encode() + b"\x01\xff\xed\xa0\x80\xc3")
        self.assertEqual(self.plot("--title", raw)[0][0], title + "??????")
        self.starsift("sweep", "--vary", "q=::2", "--svg", "s.svg", "--title", "μ" * 1000)
        self.assertRegex(self.labels("s.svg")[0], r"^μ{200}")


class Mistakes(AfterFit):
    def test_wrong_calls(self):
        self.write("sets.txt", sets_text(parameter_sets(2)))
        before = self.files()
        for call, phrase in (
                ("separate --sets sets.txt", "separate takes one parameter set, not 2"),
                ("separate -o stars.txt", "is an input"),
                ("sweep", "--vary is missing"),
                ("sweep --vary sigma", "unknown parameter 'sigma'"),
                ("sweep --vary mu3", "no streams[3].mu"),
                ("sweep --vary q --vary background.q", "twice"),
                ("sweep --vary q --vary mu1 --vary r1", "one or two"),
                ("sweep --vary q=1", "FROM:TO"),
                ("sweep --vary q=0,5:1", "FROM:TO"),
                ("sweep --vary q=0:1:2:3", "FROM:TO"),
                ("sweep --vary q=1:1", "two different limits"),
                ("sweep --vary q=0:1:0.1", "whole number of points"),
                ("sweep --vary q=::2000 --vary r1=::2000", "the limit is 1000000"),
                ("sweep --vary q -o q.svg", "--svg names the picture"),
                ("plot", "-o is missing"),
                ("plot -o w.png", "would hold SVG"),
                ("plot -o w --csv w", "two outputs"),
                ("plot -o w.svg --csv stars.txt", "is an input"),
                ("plot -o w.svg --cell-size 0.01", "more than 100000")):
            with self.subTest(call):
                self.assert_fails(call.split(), BAD_CALL, phrase)
        self.assertEqual(self.files(), before)

    def test_a_vanishing_stream(self):
        values = ("-p", *with_value(7, 0))
        self.assert_fails(["separate", *values], BAD_INPUT, "does a stream vanish")
        self.assert_fails(["plot", "-o", "w.svg", *values], BAD_INPUT, "stream 1 vanishes")

    def test_outputs_that_cannot_be_written(self):
        for call in ("separate -o", "sweep --vary q=::2 --svg", "plot -o", "plot -o w.svg --csv"):
            for path in ("missing/file", "/dev/full"):
                with self.subTest(call=call, path=path):
                    self.assert_fails([*call.split(), path], CANNOT_WRITE, path)


if __name__ == "__main__":
    unittest.main()
