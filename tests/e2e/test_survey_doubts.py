"""Surveys whose stars, footprints or streams are not what they seem."""
import math

from support import BAD_CALL, BAD_INPUT
from surveys import SurveyTest, place

BOX = {"ra": [160, 200], "dec": [0, 30]}
HALO = {"powers": [3], "q": 0.7}
FIT = ("fit", "survey.lua", "stars.csv", "--backend", "cpu")


def field(footprint=BOX, distances=(10, 40), **more):
    return {"footprint": footprint, "distances": distances, **more}


def survey(*fields, **more):
    return {"tracer": {"distance_error": 0.1}, "fields": fields or [field()], "halo": HALO, **more}


def stream(dec, **more):
    return {"track": [place(165, dec, 20), place(195, dec, 25)], "width": 1, "density": 3, **more}


class Coverage(SurveyTest):
    def test_a_fit_refuses_what_the_stars_do_not_fill(self):
        self.simulate(survey(), 5000)
        apart = {"ra": [20, 40], "dec": [0, 20]}
        for claimed, phrase in ((field({**BOX, "ra": [160, 220]}), "region round ra 21"),
                                (field({**BOX, "dec": [0, 34]}), "no stars in a region"),
                                (field([BOX, apart]), "region round ra 30"),
                                (field(distances=[10, 80]), "out to 80 kpc"),
                                (field(distances=[5, 40]), "suddenly near 10 kpc")):
            with self.subTest(claimed):
                self.write_survey(survey(claimed))
                self.assert_fails(FIT, BAD_INPUT, phrase)
        self.assertIn("suddenly near 10 kpc",
                      self.starsift("plot", "survey.lua", "stars.csv", "-o", "sky.svg").stderr)

    def test_one_field_that_is_shallower_than_it_claims(self):
        east = {**BOX, "ra": [200, 220]}
        self.simulate(survey(field(), field(east, [10, 25])), 5000)
        self.write_survey(survey(field(), field(east)))
        self.assert_fails(FIT, BAD_INPUT, "field 2 reaches out to 40 kpc")

    def test_stars_that_are_few_or_thin_out_steeply_pass(self):
        wide = field({"b": [20, 90]}, [3, 200])
        for halo in ({"powers": [1, 7], "breaks": [20], "q": 0.4}, {"powers": [4.5], "q": 1.3}):
            for count in (100, 3000):
                with self.subTest(halo=halo, count=count):
                    self.simulate(survey(wide, halo=halo), count)
                    self.assertEqual(
                        self.starsift("plot", "truth.lua", "stars.csv", "-o", "sky.svg").stderr, "")

    def test_pencil_beams(self):
        beams = [{"ra": ra, "dec": dec, "radius": 0.002}
                 for ra, dec in ((150, 10), (200, 50), (240, 10), (20, -30))]
        self.simulate(survey(field(beams)), 5000)
        fit = self.report("fit", "truth.lua", "stars.csv")
        for value, error, due in zip(fit["parameters"], fit["errors"], (3, 0.7)):
            self.assertLess(abs(value - due), 4 * error)

    def test_a_simulation_gives_up_at_the_cusp(self):
        self.write_survey(survey(field({"b": [-90, 90]})))
        self.assert_fails(("simulate", "survey.lua", "--count", 5000, "-o", "stars.csv"),
                          BAD_INPUT, "cut a hole")


class Streams(SurveyTest):
    def test_only_those_that_are_not_there_are_doubted(self):
        self.simulate(survey(streams=[stream(8)]), 5000)
        self.write_survey(survey(streams=[stream(8, name="Real"), stream(24, name="Ghost"),
                                          stream(-50, name="Unseen")]))
        self.assertEqual([each.split(" may not be there")[0]
                          for each in self.report(*FIT)["warnings"]], ["Ghost", "Unseen"])

    def test_no_track_file_replaces_another(self):
        self.simulate(survey(streams=[stream(8, name="A")]), 1000)
        self.write_survey(survey(streams=[stream(8, name="A"), stream(24, name="a")]))
        self.assert_fails(FIT, BAD_INPUT, "streams[2].name", "taken")
        self.starsift("fit", "truth.lua", "stars.csv", "--galstreams", "out")
        self.write_survey(survey(streams=[{"name": "A", "track": "out/track.st.A.starsift.ecsv"}]))
        self.assert_fails((*FIT, "--galstreams", "out"), BAD_CALL, "is an input")


class Stars(SurveyTest):
    def setUp(self):
        super().setUp()
        self.simulate(survey(), 1000)

    def warnings(self, *arguments):
        return " ".join(self.report("info", *arguments)["warnings"])

    def test_those_that_count_twice_are_warned_of(self):
        text = self.read("stars.csv")
        self.write("twice.csv", text + text.split("\n", 1)[1])
        self.assertIn("about 50% of the stars repeat", self.warnings("truth.lua", "twice.csv"))
        self.write_survey(survey(field(), field(tracer={"distance_error": 0.11})))
        self.assertIn("repeat", self.warnings("survey.lua", "stars.csv", "stars.csv"))

    def test_a_second_catalogue_is_not_dropped_in_silence(self):
        self.simulate(survey(), 1000, "other.csv", seed=1)
        self.write_survey(survey(field(), field()))
        self.assertIn("other.csv: 1000 of its 1000 stars are left out",
                      self.warnings("survey.lua", "stars.csv", "other.csv"))

    def test_a_written_fit_reads_the_columns_that_it_was_given(self):
        rows = [f"{row['l']},{row['b']},{float(row['r_kpc']) * 1.1},{row['r_kpc']}\n"
                for row in self.rows("stars.csv")]
        self.write("both.csv", "l,b,distance,better\n" + "".join(rows))
        fit = self.report("fit", "truth.lua", "both.csv", "--columns", "l=l,b=b,r=better",
                          "--write-params", "best.lua")
        self.assertAlmostEqual(self.report("run", "best.lua")["search_likelihood"],
                               fit["search_likelihood"], places=9)

    def test_no_flag_is_ignored(self):
        for flag in (("--method", "grid"), ("--tolerance", 1e-8), ("--precision", "single")):
            self.assert_fails(("run", "truth.lua", "stars.csv", *flag), BAD_CALL, flag[0])
        self.assertIn("1 field", self.starsift("run", "truth.lua", "stars.csv", "--verbose").stderr)


class Maps(SurveyTest):
    def write_map(self, text, nside=1):
        self.write("map.csv", text)
        return survey({"distances": [15, 40], "map": {"file": "map.csv", "nside": nside,
                                                      "order": "nested", "frame": "galactic"}})

    def test_healpys_unseen_pixels_were_not_observed(self):
        self.simulate(self.write_map("1\n" + "-1.637499996306027037e+30\n" * 11), 200)
        self.simulate(self.write_map("1\n" + "0\n" * 11), 200, "zeros.csv")
        self.assertEqual(self.read("stars.csv"), self.read("zeros.csv"))

    def test_a_completeness_by_another_name_is_warned_of(self):
        self.write_survey(self.write_map("pixel,near,far,fracdet\n0,0,50,0.5\n"))
        self.assertIn("no column is named completeness", self.starsift("info", "survey.lua").stderr)

    def test_a_small_map_is_drawn_in_fine_cells(self):
        self.simulate(self.write_map("pixel,completeness\n100,1\n", nside=8), 20000)
        self.starsift("plot", "truth.lua", "stars.csv", "-o", "sky.svg", "--csv", "sky.csv")
        rows = self.rows("sky.csv")
        self.assertGreater(len(rows), 2000)
        self.assertEqual(math.fsum(float(row["observed"]) for row in rows), 20000)
