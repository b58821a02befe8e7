"""A fit says when its fitness is not deserved."""
from fitting import MU, ONE_STREAM, PHI, SIGMA, THETA, FitTest, changed, lua_text
from support import BAD_INPUT, parse_json

# Across the stripe, and so thin that all its stars lie well within the limits in mu.
CROSSING = changed(changed(changed(ONE_STREAM, THETA, 1.5), PHI, 1.9), SIGMA, 1)


def limited(text, mu_min):
    return text.replace("mu_min = 135", f"mu_min = {mu_min}")


class Grid(FitTest):
    def test_a_stream_that_the_grid_cannot_resolve_earns_a_warning(self):
        self.simulate(lua_text())
        thin = self.write("thin", lua_text(extra="max = { streams = { { sigma = 0.5 } } }"))
        self.assertIn("stream 1 is too thin", self.starsift("fit", thin, "stars.txt").stderr)
        self.assertEqual(self.starsift("fit", "truth", "stars.txt").stderr, "")


class Strays(FitTest):
    def setUp(self):
        super().setUp()
        self.simulate(lua_text(CROSSING))

    def test_a_stream_that_settles_on_them_is_named(self):
        short = self.write("short", limited(lua_text(CROSSING), CROSSING[MU] + 8))
        done = self.starsift("fit", short, "stars.txt")
        self.assertRegex(done.stderr, r"\d+ of the 2000 stars lie outside the area")
        self.assertIn("most of stream 1's stars lie outside", done.stderr)
        self.assertIn("short of an optimum", done.stderr)
        self.assertIn("leaves the fitness undefined", done.stdout)
        self.assertNotIn("optimum nearest", done.stdout)

    def test_a_stream_far_from_them_is_not(self):
        done = self.starsift("fit", self.write("short", limited(lua_text(CROSSING), 140)))
        self.assertIn("of the 2000 stars lie outside the area", done.stderr)
        self.assertNotIn("stream 1", done.stderr)

    def test_they_can_be_left_out(self):
        short = self.write("short", limited(lua_text(CROSSING), 140))
        strays = int(self.starsift("fit", short).stderr.split()[2])
        done = self.starsift("fit", short, "--inside-only", "--json", "--write-params", "best.lua")
        (fit,) = parse_json(done.stdout)
        self.assertEqual((fit["stars"], done.stderr), (2000 - strays, ""))
        self.assertEqual(self.fitness("best.lua"), fit["search_likelihood"])

    def test_some_star_must_be_left(self):
        elsewhere = self.write("elsewhere", lua_text().replace("wedge = 19", "wedge = 82"))
        done = self.starsift("run", elsewhere, "--inside-only", status=BAD_INPUT)
        self.assertIn("stars.txt: no star lies inside", done.stderr)
