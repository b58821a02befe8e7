"""Every form of result."""
import math
import os
import re
import unittest

from support import (RESULT_KEYS, VALUES, StarsiftTest, parameter_sets, parse_json, parse_tags,
                     sets_text, stars_text, workunit_text)

BOINC_KEPT_BYTES = 64512
VANISHED_STREAM = (*VALUES[:-1], 0.0)  # a stream of no width has no finite likelihood


def as_tag_words(value):
    return [f"{number:.15f}" for number in (value if isinstance(value, list) else [value])]


class OutputTest(StarsiftTest):
    def setUp(self):
        super().setUp()
        self.inputs = sorted(self.write_inputs())

    def bundle(self, count):
        return "--sets", self.write("sets.txt", sets_text(parameter_sets(count)))


class Tags(OutputTest):
    def test_each_tag_comes_once_and_last(self):
        done = self.starsift(*self.bundle(3), "-f", "--verbose")
        self.assertEqual(done.stdout, "")
        self.assertTrue(done.stderr.isascii())
        self.assertIn("thick-disk, modified fit", done.stderr)
        application, *tags = parse_tags(done.stderr)
        self.assertRegex(" ".join([application[0], *application[1]]),
                         r"\Asearch_application starsift [\d.]+ Linux \w+ double\Z")
        expected = [("number_WUs", ["3"]), ("number_params_per_WU", ["14"])]
        for index, report in zip(("", "1", "2"), self.reports(*self.bundle(3), "-f")):
            expected += [(key + index, as_tag_words(report[key])) for key in RESULT_KEYS]
        self.assertEqual(tags, expected)
        self.assertTrue(done.stderr.endswith("</search_likelihood2>\n"))

    def test_no_arguments_evaluate_the_workunit_in_sight(self):
        self.assertRegex(self.starsift().stderr,
                         r"\n<stream_integral>  [\d.]+  [\d.]+ </stream_integral>\n")
        self.assertEqual(self.files(), self.inputs)

    def test_a_large_bundle_fits_in_what_boinc_keeps(self):
        self.write("astronomy_parameters.txt", workunit_text(steps=(2, 2, 2), convolve=4))
        self.write("stars.txt", stars_text(10))
        for count, in_full in ((150, True), (185, False), (900, False)):
            with self.subTest(count):
                log = self.starsift(*self.bundle(count)).stderr
                names = [name for name, _ in parse_tags(log)]
                self.assertLess(len(log), BOINC_KEPT_BYTES - 500)
                self.assertEqual(len(names), 3 + count * (5 if in_full else 1))
                self.assertEqual([name for name in names if name.startswith("search_likelihood")],
                                 [f"search_likelihood{index or ''}" for index in range(count)])

    def test_a_fitness_that_is_not_finite(self):
        done = self.starsift("--json", "-p", *VANISHED_STREAM)
        (report,) = parse_json(done.stdout)
        self.assertEqual(report["search_likelihood"], -999)
        self.assertIsNone(report["stream_only_likelihood"][1])
        self.assertEqual(dict(parse_tags(done.stderr))["search_likelihood"], as_tag_words(-999))
        self.assertIn("not finite", self.starsift("run", "-p", *VANISHED_STREAM).stdout)


class JsonAndTables(OutputTest):
    def test_json_keys(self):
        done = self.starsift("run", "--json", "--method", "grid", "--backend", "cpu", "--threads",
                             2, "--simd", "portable")
        self.assertEqual(done.stderr, "")
        (report,) = parse_json(done.stdout)
        for key in ("integral_seconds", "likelihood_seconds"):
            self.assertGreater(report.pop(key), 0)
        for key in RESULT_KEYS:
            self.assertIsInstance(report.pop(key), list if key.startswith("stream") else float)
        self.assertEqual(report, {
            "estimated_error": 0, "points": 40 * 48 * 4 * 20 * 3, "model": "thick-disk",
            "modfit": False, "broken_power_law": False, "aux_term": False,
            "sgr_coordinates": False, "method": "grid", "tolerance": 0, "backend": "cpu",
            "precision": "double", "simd": "portable", "threads": 2, "device": None,
            "device_name": None, "gpu_likelihood": False, "resumed_fraction": 0,
            "longest_launch_seconds": 0, "sound": True, "flaw": None, "warnings": []})

    def test_no_streams(self):
        self.write_inputs(values=VALUES[:2])
        done = self.starsift("--json")
        (report,) = parse_json(done.stdout)
        self.assertEqual((report["stream_integral"], report["stream_only_likelihood"]), ([], []))
        self.assertIn("<stream_integral> </stream_integral>", done.stderr)

    def test_warnings_stay_off_standard_output(self):
        self.write("stars.txt", "0 1 2" + stars_text().removeprefix("200"))
        done = self.starsift("run", "--json")
        self.assertEqual(len(parse_json(done.stdout)), 1)
        self.assertRegex(done.stderr, r"\Astarsift: warning: stars.txt.*\n\Z")

    def test_the_table_of_one_set(self):
        (report,) = self.reports()
        table = self.starsift("run").stdout
        self.assertIn("thick-disk", table)
        self.assertRegex(table, re.escape(f"stream 2      {report['stream_integral'][1]:.12e}") +
                         rf" +{report['stream_only_likelihood'][1]:.12f}\n")
        self.assertRegex(table, rf"\nfitness +{report['search_likelihood']:.12f}")

    def test_the_table_of_a_bundle_has_a_line_a_set(self):
        table = self.starsift("run", *self.bundle(3)).stdout
        self.assertEqual(re.findall(r"^ +(\d+) +(\S+)", table, re.M),
                         [(str(number), f"{report['search_likelihood']:.12f}")
                          for number, report in enumerate(self.reports(*self.bundle(3)), 1)])


class Info(OutputTest):
    def test_for_a_person(self):
        self.write_inputs(cut=True)
        text = self.starsift("info", "-y", "-s", "stars.txt").stdout
        for pattern in ("thick-disk, broken power law; stripe 19, 2 streams", "Stars: +200",
                        "1, of 14 free parameters", "11520 cells x 20 ",
                        "cut 1 .* 180 to 185 in 24 ",
                        r"streams\[2\]\.sigma +17.6 +14\n"):
            self.assertRegex(text, pattern)

    def test_as_json_without_stars(self):
        (info,) = parse_json(self.starsift("info", "--json", *self.bundle(2)).stdout)
        self.assertEqual(tuple(entry["value"] for entry in info["parameters"] if entry["free"]),
                         VALUES)
        self.assertEqual(info.pop("parameters")[-1], {"name": "streams[2].sigma", "value": 17.6,
                                                      "free": True, "min": None, "max": None})
        self.assertEqual(info, {
            "model": "thick-disk", "modfit": False, "broken_power_law": False, "aux_term": False,
            "sgr_coordinates": False, "wedge": 19, "convolve": 20, "stream_count": 2,
            "star_count": 0, "set_count": 2, "cell_count": 7680, "fingerprint": None,
            "warnings": [],
            "areas": [{"r": {"min": 16, "max": 22.5, "steps": 40},
                       "mu": {"min": 135, "max": 230, "steps": 48},
                       "nu": {"min": -1.25, "max": 1.25, "steps": 4}}]})


class SearchFiles(OutputTest):
    def write_search(self, name):
        values = parameter_sets(2)[1]
        self.write(name, f"de_19 %s\nparameters [14]: {sets_text([values])}metadata: it: 5\n")
        return values

    def test_the_answer_goes_to_out(self):
        values = self.write_search("search_parameters.txt")
        fitness = self.reports("-p", *values)[0]["search_likelihood"]
        self.starsift()
        *lines, application = self.read("out").splitlines()
        self.assertEqual(lines, ["de_19 %s",
                                 "parameters[14]: " + ", ".join(f"{v:.20f}" for v in values),
                                 "metadata: it: 5", f"fitness: {fitness:.20f}"])
        self.assertRegex(application, r"\Astarsift: [\d.]+ double\Z")

    def test_only_the_drop_in_form_without_sets_looks_for_one(self):
        self.write_search("search_parameters.txt")
        self.starsift("-p", *VALUES)
        self.starsift("run")
        self.starsift("info", "--search-parameters", "search_parameters.txt")
        self.assertNotIn("out", self.files())
        self.starsift("run", "--search-parameters", "search_parameters.txt")
        self.assertIn("out", self.files())

    def test_results_txt_holds_the_last_fitness(self):
        done = self.starsift("-t", "--json", *self.bundle(2))
        self.assertEqual([self.read("results.txt")],
                         as_tag_words(parse_json(done.stdout)[1]["search_likelihood"]))
        self.assertIn("warning: results.txt will describe only the last of the 2 sets", done.stderr)


class Separation(OutputTest):
    def separate(self, *flags):
        self.starsift("-o", "labels.txt", *flags)
        return [line.split() for line in self.read("labels.txt").splitlines()]

    def labels(self, *flags):
        return [int(row[0]) for row in self.separate(*flags)]

    def test_a_star_lies_where_milkyway_at_home_puts_it(self):
        self.write("stars.txt", "1\n214.334488 33.736374 22.754578\n")  # SDSS, stripe 19
        self.assertEqual(self.separate()[0][1:], ["-4.392454", "-8.965715", "-0.171446"])

    def test_a_sagittarius_star_at_positive_nu_lies_below_the_plane(self):
        self.write_inputs(extra="wedge = 8; sgr_coordinates = true")
        self.write("stars.txt", "1\n181.020230009465 35.770506593403 10\n")  # nu = 0.5, g = 19.2
        point = [float(word) for word in self.separate()[0][1:]]
        self.assertAlmostEqual(math.hypot(*point), 8.2, places=5)
        self.assertAlmostEqual(point[2], -8.2 * math.sin(math.radians(0.5)), places=5)

    def test_labels_follow_the_probabilities(self):
        count = 4000
        self.write("stars.txt", "214 40 26\n" * count)
        values = (*VALUES[:2], 1.0, 140.0, 20.0, 1.0, 1.0, 9.0, *VALUES[8:])
        (report,) = self.reports("-p", *values)
        labels = self.labels("-p", *values)
        # With one star, each component's likelihood is the log of its share of the fitness.
        for label, likelihood in enumerate([report["background_likelihood"],
                                            *report["stream_only_likelihood"]]):
            expected = count * 10 ** (likelihood - report["search_likelihood"])
            self.assertGreater(expected, 30)
            self.assertLess(abs(labels.count(label) - expected), 4 * math.sqrt(expected))

    def test_the_seed_decides_the_draws(self):
        self.assertEqual(self.labels("-e", 7), self.labels("--seed=7", "--threads", 3))
        self.assertNotEqual(self.labels("-e", 7), self.labels("-e", 8))

    def test_a_bundle_gives_its_last_set(self):
        self.assertEqual(self.labels(*self.bundle(2)), self.labels("-p", *parameter_sets(2)[1]))
        self.assertNotEqual(self.labels(*self.bundle(2)), self.labels())

    def test_a_failed_set_labels_no_stream(self):
        self.assertEqual(self.labels("-p", *VANISHED_STREAM), [0] * 200)

    def test_into_a_named_pipe(self):
        os.mkfifo(self.folder / "pipe")
        process = self.start("-o", "pipe")
        self.assertEqual(len(self.read("pipe").splitlines()), 200)
        self.finish(process)


if __name__ == "__main__":
    unittest.main()
