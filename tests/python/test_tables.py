"""The program's tables, as astropy and ArviZ read and write them."""
import csv
import unittest

from package import MODEL, PackageTest

import arviz
import astropy.units as u
import numpy as np
import starsift
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.table import MaskedColumn, QTable, Table
from fitting import MU, ONE_STREAM, PHI, R, SIGMA, THETA
from support import galactic, parse_json, workunit_text


class Tables(PackageTest):
    def test_the_table_of_streams_agrees_with_astropys_geometry(self):
        self.write("w.lua", workunit_text(ONE_STREAM, (100, 120, 10)))
        self.starsift("simulate", "w.lua", "--count", 20000, "-o", "stars.txt")
        (fit,) = parse_json(self.starsift("fit", "w.lua", "stars.txt", "--json", "--table",
                                          "streams.ecsv").stdout)
        (row,), best = QTable.read(self.folder / "streams.ecsv"), fit["parameters"]
        centre = SkyCoord(*galactic(best[MU], 0) * u.deg, best[R] * u.kpc, frame="galactic")
        axis = np.array([np.sin(best[THETA]) * np.cos(best[PHI]),
                         np.sin(best[THETA]) * np.sin(best[PHI]), np.cos(best[THETA])])
        ends = [SkyCoord(*(centre.cartesian.xyz + step * axis * u.kpc), frame="galactic",
                         representation_type="cartesian").fk5 for step in (1e-4, -1e-4)]
        end = min(ends, key=lambda end: centre.fk5.position_angle(end))
        rise = (end.distance - centre.distance) / (1e-4 * u.kpc)
        for name, wanted in (("ra", centre.fk5.ra), ("dec", centre.fk5.dec),
                             ("position_angle", centre.fk5.position_angle(end)),
                             ("tilt", np.arcsin(rise))):
            self.assertAlmostEqual((row[name] - wanted).to_value(u.deg), 0, delta=2e-3, msg=name)
        for name, place in (("distance", R), ("width", SIGMA)):
            self.assertAlmostEqual(row[name].to_value(u.kpc), best[place], delta=1e-4)
            self.assertAlmostEqual(row[name + "_error"].to_value(u.kpc) / fit["errors"][place], 1,
                                   delta=0.01)
        self.assertAlmostEqual(row["stars"], fit["stream_stars"][0], delta=0.01)

    def test_the_table_of_streams_keeps_the_warnings_as_text(self):
        name = 'a: {"b"}, #\\é.csv'
        self.write("w.lua", workunit_text(ONE_STREAM, (100, 120, 10)))
        stars = Table(starsift.simulate(self.folder / "w.lua", 500, seed=1))
        stars["g"] = 5 * np.log10(100 * stars["r"].value) + 4.2
        stars["l", "b", "g"].write(self.folder / name)
        (fit,) = parse_json(self.starsift("fit", "w.lua", name, "--json", "--table",
                                          "streams.ecsv").stdout)
        self.assertIn(name, fit["warnings"][0])
        self.assertEqual(QTable.read(self.folder / "streams.ecsv").meta["warnings"],
                         fit["warnings"])

    def test_r_hat_and_effective_draws_are_arvizs(self):
        smooth = {**MODEL, "streams": []}
        sample = starsift.open(smooth, starsift.simulate(smooth, 500)).sample(draws=200)
        chains = sample.to_arviz()
        for ours, theirs, slack in ((sample.r_hat, arviz.rhat(chains), 1e-9),
                                    (sample.effective_draws, arviz.ess(chains), 1e-3)):
            np.testing.assert_allclose(ours, [theirs[name] for name in sample.parameter_names],
                                       rtol=slack)

    def test_a_sample_that_has_not_converged_has_no_draws(self):
        problem = starsift.open(MODEL, starsift.simulate(MODEL, 500))
        with self.assertWarnsRegex(starsift.StarsiftWarning, "before the draws had converged"):
            sample = problem.sample(priors={"q": "normal:0.6:0.1"}, time_limit=0.01)
        self.assertTrue(np.isnan(sample.to_table()["median"]).all())
        self.assertIn("normal (0.6", sample.priors[1])
        self.assertRaisesRegex(ValueError, "not converged", lambda: sample.draws)

    def separate(self, name):
        self.write("w.lua", workunit_text())
        return list(csv.reader(self.starsift("separate", "w.lua", name).stdout.splitlines()))

    def test_separate_keeps_the_cells_of_tables_that_are_laid_out_by_position(self):
        stars = Table(starsift.simulate(MODEL, 3, seed=1))["l", "b", "r"]
        stars.round(3)
        names = ["007", "SDSS J1 2", "x"]
        stars.add_column(names, index=0, name="id")
        stars["a"], stars["c"] = ["p", "", "q"], ["u", "", "v"]
        stars.write(self.folder / "lined", format="ascii.fixed_width_two_line")
        fits.TableHDU.from_columns([
            fits.Column(name, "D20.10" if name in "lbr" else "A12", array=list(stars[name]))
            for name in stars.colnames]).writeto(self.folder / "text.fits")
        frame = stars.to_pandas()
        self.write("indexed", frame.set_index("id").to_string())
        self.write("spaced", frame.rename(columns={"id": "my own long id"}).to_string(index=False))
        for name in "lined", "text.fits", "indexed", "spaced":
            header, *rows = self.separate(name)
            self.assertEqual(header[1:7], ["l", "b", "r", "a", "c", "mu"], name)
            self.assertEqual([(row[0], float(row[1]), row[4]) for row in rows],
                             list(zip(names, stars["l"], stars["a"])), name)

    def test_separate_keeps_every_kind_of_fits_column(self):
        stars = Table(starsift.simulate(MODEL, 2, seed=1))
        columns = {
            "objID": (np.array([1237648720693755918, -2**63 + 1]),
                      ["1237648720693755918", "-9223372036854775807"]),
            "specObjID": (np.array([2**64 - 2, 3], np.uint64), ["18446744073709551614", "3"]),
            "run": (np.array([65535, 0], np.uint16), ["65535", "0"]),
            "name": (["HD 007, b", ""], ["HD 007, b", ""]),
            "colour": (np.array([0.1, 16777215], np.float32), ["0.1", "16777215"]),
            "exact": ([0.1 + 0.2, -np.inf], ["0.30000000000000004", "-inf"]),
            "clean": ([True, False], ["True", "False"]),
            "plate": (MaskedColumn([266, 0], mask=[False, True]), ["266", ""]),
            "bands": (np.array([[1.5, 2], [3, 4]]), ["1.5 2", "3 4"]),
            "epochs": (np.array([np.arange(3), np.arange(1)], object), ["0 1 2", "0"]),
        }
        stars.update({name: given for name, (given, _) in columns.items()})
        stars.write(self.folder / "stars.fits")
        self.write("w.lua", workunit_text())
        rows = list(csv.DictReader(
            self.starsift("separate", "w.lua", "stars.fits").stdout.splitlines()))
        self.assertEqual(list(rows[0])[:len(stars.colnames) + 1], [*stars.colnames, "mu"])
        for name, (_, wanted) in columns.items():
            self.assertEqual([row[name] for row in rows], wanted, name)


if __name__ == "__main__":
    unittest.main()
