"""Star tables as other programs write them give the same workunit as a clean file."""
import bz2
import lzma

from support import BAD_INPUT, StarsiftTest, parse_json, workunit_text

GALACTIC = "2\n214.5 43.75 22.125\n214.25 42.5 7\n"

# Each of these holds the stars of GALACTIC.
GALACTIC_FORMS = {
    "pandas": ",name,b,l,flag,r\n0,star one,43.75,214.5,,22.125\n1,B2,42.5,214.25,1.0,7.0\n",
    "pandas, decimal commas": ";l;b;r\n0;214,5;43,75;22,125\n1;214,25;42,5;7,0\n",
    "pandas, blanks": " l b r\n0 214,5 43,75 22,125\n1 214,25 42,5 7,0\n",
    "pandas, tabs": "\tl\tb\tr\n0\t214.5\t43.75\t22.125\n1\t214.25\t42.5\t7.0\n",
    "pandas, saved twice": "Unnamed: 0,b,l,r\n0,43.75,214.5,22.125\n1,42.5,214.25,7.0\n",
    "numpy": "# my stars\n# b [deg] l [deg] r [kpc]\n4.375e+01 2.145e+02 2.2125e+01\n"
             "4.250e+01 2.1425e+02 7.000e+00\n# end\n",
    "astropy, ecsv": """\
# %ECSV 1.0
# ---
# datatype:
# - {name: name, datatype: string}
# - {name: b, unit: deg, datatype: float64}
# - {name: l, unit: deg, datatype: float64}
# - {name: r, datatype: float64}
# meta: !!omap
# - {note: none, unit: m}
# schema: astropy-2.0
name b l r
"star one" 43.75 214.5 22.125
"" 42.5 214.25 7.0
""",
    "astropy, fixed_width": """\
|     name |     b |      l | flag |      r |
| star one | 43.75 |  214.5 |      | 22.125 |
|       B2 |  42.5 | 214.25 |  1.0 |    7.0 |
""",
    "astropy, ipac": """\
\\ l and b are Galactic
\\source='SDSS'
|name|     b|     l|  flag|     r|
|char|double|double|double|double|
|    |   deg|   deg|      |   kpc|
|null|  null|  null|  null|  null|
   A1  43.75  214.5   null 22.125
   B2   42.5 214.25    1.0    7.0
""",
    "astropy, rdb": "name\tb\tl\tr\nS\tN\tN\tN\nA1\t43.75\t214.5\t22.125\nB2\t42.5\t214.25\t7.0\n",
    "TOPCAT, ascii": '# name       b     l      r\n  "star one" 43.75 214.5  22.125\n'
                     '  ""         42.5  214.25 7.0\n',
    "Excel": "\ufeffsep=;\r\nl;b;r;;\r\n214,5;43,75;22,125;;\r\n214,25;42,5;7;;\r\n;;;;\r\n",
}

EQUATORIAL = "ra dec g\n143.25 15.5 20.5\n144.5 -1.25 18\n"

EQUATORIAL_FORMS = {
    "SkyServer": "#Table1\nobjid,ra,dec,u,g,r\n1237667734526492801,143.25,15.5,21,20.5,20.2\n"
                 "1237667734526492802,144.5,-1.25,null,18,17.8\n",
    "VizieR": "#\n#Column\tRA_ICRS\t(F10.6)\tRight Ascension\n\n"
              "_r\t_RAJ2000\t_DEJ2000\tRA_ICRS\tDE_ICRS\tq_mode\tgmag\trmag\tclass\n"
              "arcmin\tdeg\tdeg\tdeg\tdeg\t \tmag\tmag\t\n"
              "---\t------\t------\t------\t------\t-\t------\t------\t-\n"
              "0.1\t143.25\t+15.50\t143.25\t+15.50\t+\t20.500\t20.200\t6\n"
              "0.2\t144.50\t-01.25\t144.50\t-01.25\t \t18.000\t      \t\n\n",
}


class SavedForms(StarsiftTest):
    def setUp(self):
        super().setUp()
        self.write("workunit.lua", workunit_text())

    def fingerprint(self, stars):
        (self.folder / "stars").write_bytes(stars.encode())
        [report] = parse_json(self.starsift("info", "--json", "workunit.lua", "stars").stdout)
        return report["fingerprint"]

    def test_every_program_gives_the_same_stars(self):
        for clean, forms in (GALACTIC, GALACTIC_FORMS), (EQUATORIAL, EQUATORIAL_FORMS):
            expected = self.fingerprint(clean)
            for program, text in forms.items():
                with self.subTest(program):
                    self.assertEqual(self.fingerprint(text), expected)

    def test_the_fingerprint_notices_swapped_columns(self):
        self.assertNotEqual(self.fingerprint("l b r\n10 20 30\n"),
                            self.fingerprint("b l r\n10 20 30\n"))

    def test_a_packed_table_is_told_what_to_do(self):
        for pack, advice in (bz2.compress, "bunzip2"), (lzma.compress, "unxz"):
            (self.folder / "stars").write_bytes(pack(GALACTIC.encode()))
            self.assert_fails(["info", "workunit.lua", "stars"], BAD_INPUT, "stars: is", advice)

    def test_unsuited_stars_are_noticed(self):
        self.starsift("simulate", "workunit.lua", "--count", 100, "--seed", 1, "-o", "stars")
        self.assertEqual(self.starsift("info", "workunit.lua", "stars").stderr, "")

        self.write("other.lua", workunit_text(extra="wedge = 21"))
        self.assert_fails(["run", "other.lua", "stars"], BAD_INPUT, "those of SDSS stripe 19")

        rows = [row.split() for row in self.read("stars").splitlines()[1:]]
        self.write("magnitudes", "".join(f"{row[0]} {row[1]} {16 + index / 16}\n"
                                         for index, row in enumerate(rows)))
        self.assert_fails(["run", "workunit.lua", "magnitudes"], BAD_INPUT, "as magnitudes would")

    def test_named_columns_pass_into_a_written_workunit(self):
        self.write("workunit.lua", workunit_text(steps=(140, 160, 32)))
        self.starsift("simulate", "workunit.lua", "--count", 300, "--seed", 1, "-o", "stars")
        rows = [row.split() for row in self.read("stars").splitlines()[1:]]
        self.write("turned", "".join(f"{r} x {lat} {lon}\n" for lon, lat, r in rows))
        fit = ["fit", "--json", "--starts", 1, "workunit.lua"]
        [plain] = parse_json(self.starsift(*fit, "stars").stdout)
        [named] = parse_json(self.starsift(*fit, "turned", "--columns", "l=4,b=3,r=1",
                                           "--write-params", "best.lua").stdout)
        self.assertEqual(named["search_likelihood"], plain["search_likelihood"])
        [again] = parse_json(self.starsift("run", "--json", "best.lua").stdout)
        self.assertAlmostEqual(again["search_likelihood"], plain["search_likelihood"], places=9)
