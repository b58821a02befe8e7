"""A survey's integral under a map, against sums over its pixels and over circles."""
import package  # noqa: F401 (it finds the rest, or skips these)

import numpy as np
import starsift
from survey_reference import (TO_GALACTIC, angles, circle_rule, direction, pixel_rule, ray_counts,
                              star_rates)
from surveys import SurveyTest

GALAXY = {"sun": {"distance": 8.2, "height": 0.02}, "tracer": {"distance_error": 0.1},
          "halo": {"powers": [2.2, 4.1], "breaks": [22], "p": 0.8, "q": 0.7, "yaw": -24}}


class Map:
    """A field whose nested pixels each have a completeness, and one of some farthest distances."""

    def __init__(self, nside, pixels, frame="equatorial", distances=(8, 40), fars=None):
        random = np.random.default_rng(1)
        self.nside, self.pixels, self.frame, self.distances = nside, pixels, frame, distances
        self.values = random.uniform(0.2, 1, len(pixels))
        self.fars = random.choice(fars or distances[1:], len(pixels))
        self.footprint = None

    def table(self):
        rows = zip(self.pixels, self.values, self.fars)
        return "pixel,completeness,far\n" + "".join(f"{a},{b},{c}\n" for a, b, c in rows)

    def field(self, name):
        return {"map": {"file": name, "nside": self.nside, "order": "nested", "frame": self.frame},
                "distances": self.distances,
                **({"footprint": self.footprint} if self.footprint else {})}

    def rays(self, count):
        """Galactic directions, and their steradians times the completeness.

        A footprint must be a box whose sides cross none of pixel_rule's triangles.
        """
        u, weights = pixel_rule(self.nside, self.pixels, count)
        weights = self.values[:, None, None] * np.broadcast_to(weights, u.shape[:-1])
        for angle, (low, high) in zip(angles(u), (self.footprint or {}).values()):
            weights = weights * ((low < angle) & (angle < high))
        return u @ TO_GALACTIC.T if self.frame == "equatorial" else u, weights

    def counts(self, galaxy, count, step):
        u, weights = self.rays(count)
        return sum(ray_counts(galaxy, u[self.fars == far].reshape(-1, 3), self.distances[0], far,
                              step).sum(0) @ weights[self.fars == far].ravel()
                   for far in np.unique(self.fars))

    def star(self):
        """Its direction and distance, and the completeness there."""
        u, weights = self.rays(1)
        pixel, triangle, node = np.argwhere(weights)[0]
        return u[pixel, triangle, node], 1.01 * self.distances[0], self.values[pixel]


def block_at(nside, coarse=1728):
    """The pixels within one of nside 16; by default at ra 180, dec 2.4, as is Galactic 959."""
    count = (nside // 16) ** 2
    return coarse * count + np.arange(count)


class MapTest(SurveyTest):
    def integral(self, survey, u, r, completeness=1):
        """The fitness of one star is its rate over the integral."""
        self.write("star.csv", "l,b,r_kpc\n{},{},{}\n".format(*angles(u), r))
        report = self.report("run", self.write_survey(survey), "star.csv")
        self.assertTrue(report["sound"])
        rate = completeness * star_rates(survey, u[None], np.array([r])).sum()
        return rate / 10 ** report["search_likelihood"]

    def fields(self, *maps):
        return [each.field(self.write(f"{i}.csv", each.table())) for i, each in enumerate(maps)]


class Pixels(MapTest):
    def check(self, maps, galaxy=GALAXY, count=2, step=0.04):
        found = self.integral({**galaxy, "fields": self.fields(*maps)}, *maps[0].star())
        due = sum(each.counts(galaxy, count, step) for each in maps)
        self.assertAlmostEqual(found / due, 1, delta=1e-7)

    def test_the_finest_pixels_across_the_rim_of_a_polar_cap(self):
        self.check([Map(512, block_at(512, 2 * 256 + 90))])

    def test_the_finest_pixels_at_a_pole(self):
        self.check([Map(512, block_at(512, 9 * 256), "galactic")])

    def test_lone_pixels_all_over_the_sky(self):
        pixels = np.unique(np.random.default_rng(2).integers(12 * 512 ** 2, size=40))
        self.check([Map(512, pixels)])

    def test_a_footprint_that_cuts_pixels(self):
        cut = Map(512, block_at(512))
        cut.footprint = {"ra": [180 - 45 * 9 / 512, 180 + 45 * 14 / 512],
                         "dec": [float(np.degrees(np.arcsin(ring / 768))) for ring in (11, 43)]}
        self.check([cut])

    def test_maps_of_both_frames_and_two_sizes_over_the_same_sky(self):
        self.check([Map(256, block_at(256)[:64], distances=(8, 15)),
                    Map(64, block_at(64), distances=(15, 25)),
                    Map(128, block_at(128, 959), "galactic", (25, 40))], count=3)

    def test_a_depth_for_each_pixel(self):
        self.check([Map(128, block_at(128), distances=(2, 100), fars=(11.3, 17.9, 31.7))], count=3)

    def test_a_depth_beside_a_corner_of_the_tracers_completeness(self):
        curve = {"distances": [10, 18, 18.2, 35], "values": [0.9, 1, 0.5, 0.3]}
        self.check([Map(128, block_at(128), fars=(17.9, 18.1, 18.3))],
                   {**GALAXY, "tracer": {"distance_error": 0.1, "completeness": curve}}, count=3)

    def test_a_depth_that_cuts_a_thin_cloud_of_stars_with_good_distances(self):
        cloud = {"ra": 180, "dec": 2.4, "distance": 18, "size": [1, 1, 0.2], "shear": [0, 0, 0],
                 "density": 100}
        self.check([Map(128, block_at(128), distances=(2, 100), fars=(17.9, 18.2))],
                   {**GALAXY, "tracer": {"distance_error": 0.01}, "clouds": [cloud]},
                   count=3, step=0.004)


class Circles(MapTest):
    def check(self, fields, ra, dec, radius):
        rays, weights = circle_rule(ra, dec, radius)
        found = self.integral({**GALAXY, "fields": fields}, direction(ra, dec), 10)
        due = ray_counts(GALAXY, rays, 8, 40, 0.04)[0] @ weights
        self.assertAlmostEqual(found / due, 1, delta=1e-6)

    def test_small_footprints_under_a_map_that_is_barely_uneven(self):
        random = np.random.default_rng(3)
        for nside in (16, 64, 512):
            barely = Map(nside, block_at(nside))
            barely.values = 1 - 1e-12 * barely.values
            for radius in (0.1, 0.15, 0.25, 0.5):
                barely.footprint = {"ra": random.uniform(179.5, 180.5), "dec": random.uniform(2, 3),
                                    "radius": radius}
                with self.subTest(nside=nside, radius=radius):
                    self.check(self.fields(barely), **barely.footprint)

    def test_small_footprints_without_a_map(self):
        random = np.random.default_rng(3)
        for radius in np.geomspace(0.1, 0.5, 12):
            circle = {"ra": random.uniform(150, 210), "dec": random.uniform(0, 50),
                      "radius": float(radius)}
            with self.subTest(radius=radius):
                self.check([{"footprint": circle, "distances": [8, 40]}], **circle)

    def test_a_later_field_fills_the_gaps_of_a_map(self):
        gappy = Map(128, block_at(128)[::3])
        gappy.values[:] = 1
        circle = {"ra": 180, "dec": 2.4, "radius": 9}
        self.check([*self.fields(gappy), {"footprint": circle, "distances": [8, 40]}], **circle)


class Depths(MapTest):
    def test_a_maps_depth_is_as_a_fields_for_sdss_stars(self):
        self.write("star.csv", "l,b,r_kpc\n{},{},9\n".format(*angles(direction(180, 2.4))))
        for far in (11.3, 17.9, 31.7):
            maps = (Map(16, block_at(16), distances=(2, 60), fars=(far,)),
                    Map(16, block_at(16), distances=(2, far)))
            surveys = ({**GALAXY, "tracer": "sdss-turnoff", "fields": [field]}
                       for field in self.fields(*maps))
            found, due = (self.report("run", self.write_survey(each), "star.csv")["log_likelihood"]
                          for each in surveys)
            self.assertAlmostEqual(found, due, delta=1e-7)

    def test_the_gradient_takes_in_every_slab(self):
        deep = Map(32, block_at(32), distances=(2, 100), fars=(11.3, 31.7, 80))
        survey = {**GALAXY, "tracer": {"distance_error": 0.02}, "fields": self.fields(deep)}
        stars = self.simulate(survey, 200)
        problem = starsift.open(self.folder / "truth.lua", self.folder / stars)
        values = 1.1 * problem.file_set
        steps = 1e-5 * np.eye(len(values))
        rises = problem.log_likelihood(values + steps) - problem.log_likelihood(values - steps)
        np.testing.assert_allclose(problem.gradient(values), rises / 2e-5, rtol=1e-4)
