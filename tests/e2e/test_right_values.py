"""Inputs that are easily misread give the fitness that was meant, or are refused."""
import math

from support import BAD_INPUT, ROOT, StarsiftTest, parse_json

STARS = ROOT / "tests/samples/simulated/one-stream.txt"  # drawn from MODEL
AREA = """wedge = 19
area = {{ r_min = 16, r_max = 22.5, r_steps = %d, mu_min = 135, mu_max = 230, mu_steps = %d,
          nu_min = -1.25, nu_max = 1.25, nu_steps = %d }}
"""
MODEL = AREA % (70, 80, 32) + """modfit = true
background = { epsilon = 0.997, q = 0.56 }
streams = {{ epsilon = -1.5, mu = 170, r = 20, theta = 1.0, phi = 2.0, sigma = 2 }}
"""
FITNESS = -2.682129843

RADIANS = """# %ECSV 1.0
# datatype:
# -
#   name: l
#   unit: rad
# -
#   name: b
#   unit: rad
l b distance"""


def magnitude(r):
    return 14.2 + 5 * math.log10(r)


class RightValues(StarsiftTest):
    def fitness(self, *arguments):
        [report] = parse_json(self.starsift("run", "--json", *arguments).stdout)
        return report["search_likelihood"]

    def write_table(self, heading, cells):
        stars = [map(float, row.split()) for row in STARS.read_text().splitlines()]
        rows = [" ".join(map(repr, cells(*star))) for star in stars]
        self.write("table", "\n".join([heading, *rows, ""]))
        self.write("model.lua", MODEL)

    def test_a_table_that_says_what_it_holds(self):
        for heading, cells in [
            (RADIANS, lambda x, y, r: (math.radians(x), math.radians(y), r)),
            ("l b r_pc", lambda x, y, r: (x, y, 1000 * r)),
            ("# 200 stars, b,l,r,tag", lambda x, y, r: (y, x, r, 1)),
            ("l b g r", lambda x, y, r: (x, y, magnitude(r), magnitude(r) - 0.2)),
        ]:
            with self.subTest(heading):
                self.write_table(heading, cells)
                self.assertAlmostEqual(self.fitness("model.lua", "table"), FITNESS, places=9)

    def test_a_table_that_needs_its_columns_named(self):
        for heading, cells, columns in [
            ("", lambda x, y, r: (x, y, magnitude(r)), "l,b,g"),
            ("id l b r", lambda x, y, r: (1, x, y, magnitude(r)), "l,b,g=r"),
            ("l b dist g", lambda x, y, r: (x, y, r, magnitude(r) + 0.3), "l,b,r=dist"),
            ("l b r g", lambda x, y, r: (x, y, r, magnitude(r) + 0.3), "l,b,r"),
        ]:
            with self.subTest(columns):
                self.write_table(heading, cells)
                for command in "run", "fit":
                    self.assert_fails([command, "model.lua", "table"], BAD_INPUT, "--columns")
                self.assertAlmostEqual(self.fitness("model.lua", "table", "--columns", columns),
                                       FITNESS, places=9)

    def test_scripts_mean_what_they_do_to_milkyway_at_home(self):
        for script, expected in [
            ("defaultArgMapping{0.56, 0.997, -1.9, 151, 23, 2.3, 3.0, 1.0}", -2.761548491364),
            ("background = {epsilon = 0.997, q = 0.56}\nstreams = {{epsilon = -1.9, mu = 151, "
             "r = 23, theta = pi / 2, phi = d2r(170), sigma = 1}}", -2.770907830318),
        ]:
            with self.subTest(script):
                self.write("script.lua", AREA % (20, 32, 8) + script)
                self.assertAlmostEqual(self.fitness("script.lua", STARS), expected, places=10)
