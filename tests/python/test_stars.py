"""The forms in which the package takes stars and workunits."""
import gzip
import os
import unittest
from unittest import mock

from package import MODEL, PackageTest

import astropy.units as u
import numpy as np
import pandas
import starsift
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.table import MaskedColumn, QTable, Table
from astropy.utils.masked import Masked

STARS = starsift.simulate(MODEL, 300, seed=1)
L, B, R = (np.array(STARS[name]) for name in "lbr")
ROWS = np.c_[L, B, R]
PLACES = SkyCoord(l=L * u.deg, b=B * u.deg, distance=R * u.kpc, frame="galactic")


def fitness(stars, workunit=MODEL, **options):
    problem = starsift.open(workunit, stars, **options)
    return problem.fitness(problem.file_set)


class Stars(PackageTest):
    def test_every_form_gives_the_same_fitness(self):
        for name in "stars.fits", "stars.fits.gz", "stars.csv", "stars.ecsv":
            STARS.write(self.folder / name)
        (self.folder / "stars.csv.gz").write_bytes(gzip.compress(self.read("stars.csv").encode()))
        unaligned = np.frombuffer(b"x" + R.tobytes(), offset=1)
        frame = STARS.to_pandas().assign(name="star", seen=pandas.Timestamp(0))
        forms = {
            **{name: self.folder / name for name in self.files()},
            "str": str(self.folder / "stars.fits"),
            "table from FITS": Table.read(self.folder / "stars.fits"),
            "FITS data": fits.getdata(self.folder / "stars.fits"),
            "FITS extension": fits.table_to_hdu(STARS),
            "QTable": QTable(STARS), "masked table": Table(STARS, masked=True),
            "pandas": frame, "nullable pandas": frame.convert_dtypes(),
            "pandas without names": pandas.DataFrame(ROWS),
            "records": STARS.as_array(), "rows": ROWS, "Fortran": np.asfortranarray(ROWS),
            "lists": ROWS.tolist(), "tuple": (L, B, R),
            "dict": {"Dist": unaligned, "GLAT": list(B), "GLON": L.astype(">f8"), "n": 3},
            "strided": {"l": L[::-1].copy()[::-1], "b": ROWS[:, 1], "r": R.astype(object)},
        }
        expected = fitness(STARS)
        self.write("model.lua", starsift.Workunit(**MODEL).text)
        self.assertEqual(self.reports("model.lua", "stars.fits")[0]["search_likelihood"], expected)
        for form, stars in forms.items():
            with self.subTest(form):
                self.assertEqual(fitness(stars), expected)

    def test_units_and_frames_are_converted(self):
        QTable({"coord": PLACES}).write(self.folder / "coord.fits")
        forms = {
            "units": {"l": (L * u.deg).to(u.hourangle), "b": (B * u.deg).to(u.mas),
                      "r": (R * u.kpc).to(u.lyr)},
            "modulus": {"l": L, "b": B, "g0": (14.2 + 5 * np.log10(R)) * u.ABmag},
            "SkyCoord": PLACES.fk4, "Galactocentric": PLACES.galactocentric,
            "column": QTable({"place": SkyCoord(PLACES.icrs.ra, PLACES.icrs.dec), "r": R}),
            "FITS": self.folder / "coord.fits",
        }
        for form, stars in forms.items():
            with self.subTest(form):
                found = starsift.open(MODEL, stars).stars
                np.testing.assert_allclose(found.to_pandas(), ROWS, rtol=1e-9)

    def test_columns_are_chosen_by_name(self):
        stars = {"x": L, "y": B, "near": R, "r": 2 * R}
        for columns in "l=x,b=y,r=near", {"l": "x", "b": "y", "r": "near"}:
            self.assertEqual(fitness(stars, columns=columns), fitness(STARS))
        self.assertEqual(fitness(ROWS[:, ::-1], columns=["r", "b", "l"]), fitness(STARS))
        mislabelled = {"l": L, "b": B, "r": R * u.Mpc}
        self.assertEqual(fitness(mislabelled, columns="l,b,r:kpc"), fitness(STARS))

    def test_a_masked_value_is_refused(self):
        mask = np.arange(len(R)) == 6
        masked = Table({"l": L, "b": B, "r": MaskedColumn(R, mask=mask)})
        masked.write(self.folder / "nan.fits")
        masked.write(self.folder / "mask.fits", serialize_method="data_mask")
        columns = (np.ma.array(R, mask=mask), Masked(R * u.Mpc / 1000, mask),
                   pandas.Series(R, dtype="Float64").mask(mask), np.where(mask, None, R))
        for stars in (masked, self.folder / "nan.fits", self.folder / "mask.fits",
                      np.ma.array(ROWS, mask=np.outer(mask, [0, 0, 1])),
                      *({"l": L, "b": B, "r": column} for column in columns)):
            with self.assertRaisesRegex(starsift.InputError, "row 7: column 3 .* is masked"):
                fitness(stars)

    def test_wrong_stars_are_refused(self):
        cases = [
            ({"l": L, "b": B, "r": R[1:]}, "different lengths"),
            ({"l": L, "b": B, "r": ROWS}, "one number a row"),
            ({"l": L, "b": B, "r": R.astype(complex)}, "one number a row"),
            ({"l": L.astype(str), "b": B, "r": R}, "one number a row"),
            ({"l": 1, "b": 2, "r": 3}, "one number a row"),
            ({"l": L, "b": B, "r": R * u.s}, "is in s"),
            ({"l": L, "b": B}, "needs a column r"),
            (Table({"ra": L, "dec": B, "r": R}, meta={"EQUINOX": 1950.0}), "1950"),
            ({}, "0 columns"), (ROWS[:0], "holds no stars"), (ROWS.T, "expected 3 columns"),
            (np.zeros((3, 5000)), "one star a row"), (R, "one star a row"), (5, "one star a row"),
            ([[1, 2, 3], [1, 2]], "one star a row"), (None, "no star file"),
            (self.folder / "missing", "missing: cannot read"), ("stars\0", "NUL"),
            (fits.PrimaryHDU(ROWS), "is it an image"), (fits.HDUList([fits.PrimaryHDU()]), "image"),
            (list(ROWS * u.pc), "cannot have units"), ([STARS, STARS], "only a survey takes"),
        ]
        for stars, phrase in cases:
            with self.subTest(phrase), self.assertRaisesRegex(starsift.InputError, phrase):
                fitness(stars)

    def test_a_warning_blames_the_caller(self):
        with self.assertWarnsRegex(starsift.StarsiftWarning, "taken as a dereddened") as caught:
            starsift.open(MODEL, {"l": L, "b": B, "g": 14.2 + 5 * np.log10(R)})
        self.assertEqual(caught.filename, __file__)


class Workunits(PackageTest):
    def test_text_stays_text(self):
        path = self.folder / 'é"\\\n]] wedge = 3 --.fits'
        STARS.write(self.folder / "plain.fits")
        (self.folder / "plain.fits").rename(path)
        self.assertEqual(fitness(None, {**MODEL, "stars": path}), fitness(STARS))

    def test_a_written_workunit_keeps_its_values_and_overwrites_nothing(self):
        problem = starsift.open(MODEL, STARS, modfit=True)
        values, path = problem.file_set * 0.99, self.folder / "model.lua"
        problem.workunit(values).write(path)
        self.assertEqual(fitness(STARS, path), problem.fitness(values))
        self.assertRaises(FileExistsError, problem.workunit().write, path)

    def test_a_path_may_start_at_home(self):
        STARS.write(self.folder / "stars.fits")
        with mock.patch.dict(os.environ, HOME=str(self.folder)):
            starsift.Workunit(**MODEL).write("~/model.lua")
            self.assertEqual(fitness("~/stars.fits", "~/model.lua"), fitness(STARS))

    def test_stars_in_the_workunits_place_are_refused(self):
        self.assertRaisesRegex(starsift.InputError, "not Table", starsift.open, STARS, MODEL)

    def test_wrong_settings_and_options_are_refused(self):
        cases = [
            ({"convolv": 30}, {}, "convolv"), ({"wedge": 19.5}, {}, "whole number"),
            ({"wedge": np.nan}, {}, "finite"), ({"wedge": 19 * u.deg}, {}, "without units"),
            ({"background": {"q = 1 } --": 1}}, {}, "no key"),
            ({"modfit": True}, {"modfit": False}, "cannot switch off"),
            ({}, {"thread": 1}, "thread is unknown"), ({}, {"threads": 2 ** 32 + 1}, "from 1 to"),
            ({}, {"backend": "gpu"}, "one of: auto cpu cuda opencl"),
            ({}, {"modfit": "no"}, "one of"),
            ({}, {"device": [0, -1]}, "device is 0,-1;"), ({}, {"device": "0,"}, "device is 0,;"),
        ]
        for settings, options, phrase in cases:
            with self.subTest(phrase), self.assertRaisesRegex(starsift.InputError, phrase):
                fitness(STARS, {**MODEL, **settings}, **options)


if __name__ == "__main__":
    unittest.main()
