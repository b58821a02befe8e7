"""A survey's likelihood, stars and memberships, against a stripe's and against brute force."""
import package  # noqa: F401 (it finds the rest, or skips these)

import numpy as np
from scipy.stats import chi2
from support import VALUES, galactic, workunit_text
from survey_reference import (TO_GALACTIC, angles, circle_rule, direction, gauss, on_sphere,
                              ray_counts, star_rates)
from surveys import SurveyTest, curved_stream, place

GALAXY = {
    "sun": {"distance": 8.2, "height": 0.3},
    "halo": {"powers": [1.8, 3.1, 4.6], "breaks": [12, 28], "p": 0.8, "q": 0.7, "yaw": -24,
             "pitch": -25},
    "disk": {"density": 800, "scale_length": 3, "scale_height": 1.2},
    "streams": [curved_stream([150, 160, 170, 180], [5, 14, 16, 11], [15, 19, 21, 28],
                              width=[0.4, 0.9, 0.7], density=[3, 8]),
                curved_stream([182, 173, 164], [22, 12, 7], [11, 10, 12],
                              width=[0.3], density=[20, 9, 30])],
    "clouds": [{"ra": 160, "dec": 8, "distance": 14, "size": [1, 2, 1.5],
                "shear": [0.3, -0.5, 0.2], "density": 4}]}

# Two fields of unequal depth that overlap, with a round hole and a square one.
RAGGED = {
    **GALAXY,
    "tracer": {"distance_error": 0.07,
               "completeness": {"distances": [10, 20, 35], "values": [0.9, 1, 0.3]}},
    "fields": [{"footprint": [{"ra": [150, 170], "dec": [2, 12]},
                              {"ra": [156, 174], "dec": [8, 18]}],
                "holes": {"ra": [160, 164], "dec": [14, 16]}, "distances": [6, 25]},
               {"footprint": {"ra": [168, 186], "dec": [6, 16]}, "distances": [8, 40]}],
    "holes": {"ra": 180, "dec": 11, "radius": 1.5}}


def ragged_limits(ra, dec):
    """Without the round hole."""
    def within(ras, decs):
        return (ras[0] < ra) & (ra < ras[1]) & (decs[0] < dec) & (dec < decs[1])
    first = within((150, 170), (2, 12)) | within((156, 174), (8, 18))
    first &= ~within((160, 164), (14, 16))
    second = within((168, 186), (6, 16))
    return {(6, 25): first & ~second, (8, 40): second & ~first, (6, 40): first & second}


def ragged_counts():
    """By component. The boxes' edges are those of the panels, and the hole has rings of its own."""
    (ra, ra_weights), (dec, dec_weights) = gauss(150, 186, 5, 18), gauss(2, 18, 5, 8)
    weights = np.outer(dec_weights * np.cos(np.radians(dec)), ra_weights) * np.radians(1) ** 2
    ra, dec = np.meshgrid(ra, dec)
    counts = sum(ray_counts(RAGGED, direction(ra[chosen], dec[chosen]), *limits) @ weights[chosen]
                 for limits, chosen in ragged_limits(ra, dec).items())
    rays, weights = circle_rule(**RAGGED["holes"])
    return counts - ray_counts(RAGGED, rays, 8, 40) @ weights


def ring_pixel(u, nside):
    """From Gorski et al. 2005, for |z| < 2/3."""
    turns = np.radians(angles(u)[0]) / (np.pi / 2)
    rising, falling = (np.floor(nside * (0.5 + turns + sign * 0.75 * u[:, 2])).astype(int)
                       for sign in (-1, 1))
    ring = nside + 1 + rising - falling
    return (2 * nside * (nside - 1) + (ring - 1) * 4 * nside
            + (rising + falling - nside + 2 - ring % 2) // 2 % (4 * nside))


class ValuesTest(SurveyTest):
    def table(self, name):
        return np.genfromtxt(self.folder / name, delimiter=",", names=True, dtype=None,
                             encoding="utf-8", deletechars="")

    def stars(self, name="stars.csv"):
        table = self.table(name)
        return on_sphere(table["l"], table["b"]), table["r_kpc"]


class BruteForce(ValuesTest):
    def test_a_ragged_footprint_with_curved_streams(self):
        report = self.report("run", "truth.lua", self.simulate(RAGGED, 3000))
        rates, counts = star_rates(RAGGED, *self.stars()), ragged_counts()
        self.assertTrue(report["sound"])
        self.assertAlmostEqual(report["search_likelihood"],
                               np.log10(rates.sum(0) / counts.sum()).mean(), delta=1e-6)
        np.testing.assert_allclose(
            [report["background_stars"], *report["stream_stars"], *report["cloud_stars"]],
            3000 * counts / counts.sum(), rtol=1e-5)

        self.starsift("separate", "truth.lua", "stars.csv", "-o", "members.csv")
        members = self.table("members.csv")
        np.testing.assert_allclose(
            [members[f"p_{name}"] for name in ("background", "stream1", "stream2", "cloud1")],
            rates / rates.sum(0), atol=1e-6)

    def test_a_map_of_completeness_and_depth(self):
        random = np.random.default_rng(1)
        values, fars = random.uniform(0.2, 1, (2, 768)), random.uniform(20, 45, 768).round()
        values[:, random.random(768) < 0.2] = 0
        rows = (f"{pixel},6,15,{values[0, pixel]}\n{pixel},15,{fars[pixel]},{values[1, pixel]}\n"
                for pixel in range(768))
        self.write("map.csv", "pixel,near,far,completeness\n" + "".join(rows))
        survey = {"sun": GALAXY["sun"], "halo": GALAXY["halo"], "tracer": {"distance_error": 0.1},
                  "fields": [{"footprint": {"ra": [150, 190], "dec": [-5, 25]},
                              "distances": [6, 50],
                              "map": {"file": "map.csv", "nside": 8, "order": "ring",
                                      "frame": "equatorial"}}]}
        report = self.report("run", "truth.lua", self.simulate(survey, 2000))

        count = 1000000  # places on a Fibonacci lattice, each with the counts of the nearest ray
        ra = 150 + 40 * (np.arange(count) + 0.5) / count
        dec = -5 + 30 * (np.arange(count) * (5 ** 0.5 - 1) / 2 % 1)
        rays = (ra - 150).astype(int) * 30 + (dec + 5).astype(int)
        u = direction(150.5 + np.arange(1200) // 30, -4.5 + np.arange(1200) % 30)
        beyond = np.array([ray_counts(survey, u, 15, far, 0.05)[0] for far in range(20, 46)])
        pixels = ring_pixel(on_sphere(ra, dec), 8)
        counts = (values[0, pixels] * ray_counts(survey, u, 6, 15, 0.05)[0, rays]
                  + values[1, pixels] * beyond[fars[pixels].astype(int) - 20, rays])
        total = (counts * np.cos(np.radians(dec))).mean() * 1200 * np.radians(1) ** 2
        u, r = self.stars()
        found = values[(r > 15).astype(int), ring_pixel(u @ TO_GALACTIC, 8)]
        self.assertAlmostEqual(report["search_likelihood"],
                               np.log10(found * star_rates(survey, u, r)[0] / total).mean(),
                               delta=5e-5)

    def test_simulated_stars_follow_the_model(self):
        self.simulate(RAGGED, 100000)
        u, r = self.stars()
        edges = (np.arange(150, 161, 2), np.arange(2, 9, 2), [6, 9, 12, 15, 18, 25])
        found = np.histogramdd((*angles(u @ TO_GALACTIC), r), edges)[0]
        (ra, ra_weights), (dec, dec_weights) = gauss(150, 160, 5, 5), gauss(2, 8, 5, 3)
        weights = np.outer(ra_weights, dec_weights * np.cos(np.radians(dec))) * np.radians(1) ** 2
        rays = direction(ra[:, None], dec).reshape(-1, 3)
        expected = np.stack(
            [(ray_counts(RAGGED, rays, near, far).sum(0) * weights.ravel())
             .reshape(5, 5, 3, 5).sum((1, 3))
             for near, far in zip(edges[2], edges[2][1:])], axis=-1)
        expected *= 100000 / ragged_counts().sum()
        self.assertGreater(chi2.sf(((found - expected) ** 2 / expected).sum(), found.size), 1e-4)


class OneStripe(SurveyTest):
    def straight(self, mu, r, theta, phi, sigma):
        centre = r * on_sphere(*galactic(mu, 0))
        axis = on_sphere(np.degrees(phi), 90 - np.degrees(theta))
        ends = [centre + step * axis for step in (-3, 3)]
        return {"endless": True, "width": sigma,
                "track": [place(*map(float, angles(end @ TO_GALACTIC)), float(np.linalg.norm(end)))
                          for end in ends]}

    def test_it_agrees_with_its_workunit_on_a_fine_grid(self):
        share, q = VALUES[:2]
        unit = share / (20 * 32 ** 3)  # the workunit's halo at 20 kpc
        self.write("stripe.lua", workunit_text(steps=(2800, 1600, 320), convolve=1000, cut=True))
        for tracer, flags in (("sdss-turnoff", ["-f"]), ("sdss-turnoff-plain", [])):
            self.starsift("simulate", "stripe.lua", *flags, "--count", 2000, "-o", "stars.txt")
            stripe, = self.reports("stripe.lua", "stars.txt", *flags)
            streams = [{**self.straight(*VALUES[first + 1:first + 6]),
                        "density": float(np.exp(VALUES[first])) * stripe["background_integral"]
                        / integral / unit}
                       for first, integral in zip((2, 8), stripe["stream_integral"])]
            survey = {"tracer": tracer, "sun": {"distance": 8.5, "height": 0}, "streams": streams,
                      "fields": [{"footprint": {"stripe": 19, "mu": [135, 230]},
                                  "holes": {"stripe": 19, "mu": [180, 185]},
                                  "magnitudes": [16, 22.5]}],
                      "halo": {"powers": [1, 4], "breaks": [12], "softness": 1, "q": q},
                      "disk": {"density": (1 - share) * float(np.exp(-8.5 / 3.5)) / unit,
                               "scale_length": 3.5, "scale_height": 0.7}}
            report = self.report("run", self.write_survey(survey), "stars.txt")
            self.assertAlmostEqual(report["search_likelihood"], stripe["search_likelihood"],
                                   delta=1e-6)


class SharedSky(ValuesTest):
    def test_a_star_in_two_fields_files_counts_once(self):
        whole = self.report("run", "truth.lua", self.simulate(RAGGED, 2000))
        lines = np.array(self.read("stars.csv").splitlines(True))
        u, r = self.stars()
        first, second, both = ragged_limits(*angles(u @ TO_GALACTIC)).values()
        chosen = [(first | both) & (r < 25), (second | both) & (r > 8)]
        names = [self.write(f"{i}.csv", "".join(lines[np.r_[True, chosen[i]]])) for i in (0, 1)]
        apart = self.report("run", "truth.lua", *names)
        self.assertEqual((apart["stars"], apart["stars_shared"]), (2000, np.sum(chosen) - 2000))
        self.assertGreater(apart["stars_shared"], 50)
        self.assertAlmostEqual(apart["search_likelihood"], whole["search_likelihood"], places=12)

    def test_two_tracers_are_independent(self):
        tracers = [RAGGED["tracer"], {"magnitude": 0.6, "spread": 0.2}]
        fields = [{**field, "tracer": tracer} for field, tracer in zip(RAGGED["fields"], tracers)]
        self.simulate({**GALAXY, "fields": fields}, 500)
        both = self.report("run", "truth.lua", "stars-1.csv", "stars-2.csv")
        alone = [self.report("run", self.write_survey({**GALAXY, "fields": [field]}),
                             f"stars-{i + 1}.csv")
                 for i, field in enumerate(fields)]
        self.assertEqual(both["stars"], 1000)
        self.assertAlmostEqual(both["log_likelihood"],
                               sum(each["log_likelihood"] for each in alone), delta=1e-3)

    def test_magnitudes_are_the_tracers_own(self):
        survey = {**RAGGED, "tracer": {"magnitude": 0.6, "spread": 0.2}}
        due = self.report("run", "truth.lua", self.simulate(survey, 300))
        rows = (f"{row['l']},{row['b']},{10.6 + 5 * np.log10(row['r_kpc'])}\n"
                for row in self.table("stars.csv"))
        report = self.report("run", "truth.lua", self.write("g.csv", "l,b,g0\n" + "".join(rows)))
        self.assertAlmostEqual(report["search_likelihood"], due["search_likelihood"], places=10)
