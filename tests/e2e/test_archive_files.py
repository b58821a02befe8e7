"""FITS tables and gzipped text, as archives give them out. The FITS is written here, by hand."""
import gzip
import math
import struct
import unittest
import zlib

from support import BAD_INPUT, StarsiftTest, parse_json, stars_text, workunit_text

STARS = [tuple(map(float, row.split())) for row in stars_text(150).splitlines()[1:]]
L, B, R = zip(*STARS)
CSV = "l,b,r\n" + "".join(",".join(map(repr, star)) + "\n" for star in STARS)
BLOCK = 2880


def part(cards, data=b"", padding=b"\0"):
    def card(key, value):
        if key == "COMMENT":
            return f"COMMENT {value}"
        text = "T" if value is True else value
        return f"{key:8}= " + (f"'{value:8}'" if isinstance(value, str) else f"{text:>20}")
    header = "".join(f"{line:80}" for line in [*(card(*pair) for pair in cards), "END"]).encode()
    return header + b" " * (-len(header) % BLOCK) + data + padding * (-len(data) % BLOCK)


def extension(kind, names, forms, rows, cards, **options):
    sizes = [("BITPIX", 8), ("NAXIS", 2), ("NAXIS1", len(rows[0]) if rows else 24),
             ("NAXIS2", len(rows)), ("PCOUNT", 0), ("GCOUNT", 1), ("TFIELDS", len(names))]
    for number, (name, form) in enumerate(zip(names, forms), start=1):
        sizes += [(f"TTYPE{number}", name), (f"TFORM{number}", form)]
    return part([("XTENSION", kind), *sizes, *cards.items()], b"".join(rows), **options)


def binary(columns, forms="DDD", **cards):
    codes = {"D": "d", "E": "f", "J": "i", "L": "c", "3A": "3s", "2E": "8s"}
    layout = ">" + "".join(codes[form] for form in forms)
    rows = [struct.pack(layout, *row) for row in zip(*columns.values())]
    return extension("BINTABLE", columns, forms, rows, cards)


def text_table(rows):
    cells = ["".join(f"{cell:>12}" for cell in row).encode() for row in rows]
    return extension("TABLE", "lbr", ["F12.6"] * 3, cells, {"TBCOL1": 1, "TBCOL2": 13,
                                                            "TBCOL3": 25}, padding=b" ")


EMPTY = part([("SIMPLE", True), ("BITPIX", 8), ("NAXIS", 0), ("EXTEND", True)])
IMAGE = part([("SIMPLE", True), ("BITPIX", 8), ("NAXIS", 2), ("NAXIS1", 9), ("NAXIS2", 9)],
             bytes(81))
TABLE = binary({"l": L, "b": B, "r": R})


def replaced(values, row, value):
    return [*values[:row - 1], value, *values[row:]]


class ArchiveFiles(StarsiftTest):
    def setUp(self):
        super().setUp()
        self.write("workunit.lua", workunit_text())

    def fingerprint(self, content, *flags, name="stars"):
        (self.folder / name).write_bytes(content)
        done = self.starsift("info", "--json", "workunit.lua", name, *flags)
        return parse_json(done.stdout)[0]["fingerprint"]

    def assert_refused(self, content, *phrases):
        (self.folder / "stars").write_bytes(content)
        self.assert_fails(["info", "workunit.lua", "stars"], BAD_INPUT, "stars: ", *phrases)

    def test_every_form_gives_the_same_stars(self):
        plain = CSV.encode()
        millionths = [round(1e6 * b) for b in B]
        forms = {
            "binary": EMPTY + TABLE,
            "text": EMPTY + text_table(STARS),
            "among others": EMPTY + binary({"id": [b"abc"] * 150, "Dist": R, "GLAT": B, "GLON": L,
                                            "x": [math.nan] * 150}, ["3A", *"DDDE"], TUNIT2="kpc"),
            "after an image and a log": IMAGE + binary({"step": [1, 2]}, "J") + TABLE,
            "with bytes after it": EMPTY + TABLE + bytes(100),
            "packed FITS": gzip.compress(EMPTY + TABLE),
            "packed text": gzip.compress(plain),
            "packed in two members": gzip.compress(plain[:999]) + gzip.compress(plain[999:]),
            "packed and padded": gzip.compress(plain) + bytes(512),
            "packed very well": gzip.compress(plain + b"\n" * 1000000),
        }
        expected = self.fingerprint(plain)
        for form, content in forms.items():
            with self.subTest(form):
                self.assertEqual(self.fingerprint(content), expected)
        self.assertEqual(self.fingerprint(EMPTY + TABLE, name="a[1]+2.fits"), expected)
        scaled = EMPTY + binary({"l": L, "b": millionths, "r": R}, "DJD", TSCAL2=2 ** -20)
        rows = "".join(f"{x!r} {y / 2 ** 20!r} {z!r}\n" for x, y, z in zip(L, millionths, R))
        self.assertEqual(self.fingerprint(scaled, "--all-stars"),
                         self.fingerprint(rows.encode(), "--all-stars"))

    def test_units_come_from_the_header_and_columns_can_be_named(self):
        radians, parsecs = [math.radians(b) for b in B], [1000 * r for r in R]
        rows = "".join(f"{x!r},{y!r},{z!r}\n" for x, y, z in zip(L, radians, parsecs))
        expected = self.fingerprint(f"l,b_rad,r_pc\n{rows}".encode())
        units = {"TUNIT1": "deg", "TUNIT2": "rad", "TUNIT3": "pc"}
        for names, flags in ("lbr", ()), ("xyz", ("--columns", "l=x,b=2,r=z")):
            table = binary(dict(zip(names, (L, radians, parsecs))), **units)
            self.assertEqual(self.fingerprint(EMPTY + table, *flags), expected)
        self.assert_refused(EMPTY + binary({"l": L, "b": B, "r": R}, TUNIT3="lyr"), "is in lyr")

    def test_an_epoch_beside_a_frame_is_no_equinox(self):
        stars = {"ra": L, "dec": B, "r": R}
        dated, plain = (self.fingerprint(EMPTY + binary(stars, **cards), "--all-stars")
                        for cards in ({"RADESYS": "ICRS", "EPOCH": 2016.0}, {}))
        self.assertEqual(dated, plain)

    def test_sets_may_be_packed(self):
        self.write("stars", CSV)
        self.write("sets", "0.99 0.6" + " -1 180 20 1 2 5" * 2)
        (self.folder / "sets.gz").write_bytes(gzip.compress(self.read("sets").encode()))
        plain, packed = (self.reports("workunit.lua", "stars", "--sets", name)[0]
                         for name in ("sets", "sets.gz"))
        self.assertEqual(packed["search_likelihood"], plain["search_likelihood"])

    def test_a_masked_value_is_refused(self):
        whole = [round(r) for r in R]
        for table in (binary({"l": L, "b": B, "r": replaced(R, 7, math.nan)}),
                      binary({"l": L, "b": B, "r": replaced(whole, 7, 99)}, "DDJ", TNULL3=99),
                      binary({"l": L, "b": B, "r": R, "r.mask": replaced([b"F"] * 150, 7, b"T")},
                             "DDDL"),
                      text_table(zip(L, B, replaced(R, 7, "")))):
            self.assert_refused(EMPTY + table, "row 7: column 3 (r) is masked")

    def test_what_is_no_table_of_stars_is_refused(self):
        equatorial = {"ra": L, "dec": B, "r": R}
        cases = [
            (IMAGE, "holds no table"),
            (EMPTY + TABLE + TABLE, "extensions 1 and 2 are both tables of stars"),
            (EMPTY + binary({"x": L, "y": B, "z": R}), "needs columns l and b"),
            (EMPTY + binary({"l": [], "b": [], "r": []}), "holds no stars"),
            (EMPTY + binary({"l": [b"1:2"] * 150, "b": B, "r": R}, ["3A", *"DD"]), "one number"),
            (EMPTY + binary({"l": L, "b": B, "r": [bytes(8)] * 150}, [*"DD", "2E"]), "one number"),
            (EMPTY + binary({"l": L, "b": replaced(B, 150, 91), "r": R}), "row 150: b is 91"),
            (EMPTY + binary(equatorial, EQUINOX=1950.0), "1950.0 suggests"),
            (EMPTY + binary(equatorial, EPOCH=1950.0), "1950.0 suggests"),
            (EMPTY + binary(equatorial, RADESYS="FK4"), "FK4 suggests"),
            (EMPTY + binary(equatorial, COMMENT="  frame: fk4"), "fk4 suggests"),
            (EMPTY + TABLE.replace(b"'D       '", b"'?       '"), "damaged FITS file"),
            (EMPTY + TABLE.replace(b"TFIELDS =" + b"3".rjust(21), b"TFIELDS = 9999999".ljust(30)),
             "illegal TFIELDS"),
        ]
        for content, phrase in cases:
            with self.subTest(phrase):
                self.assert_refused(content, phrase)

    def test_a_file_cut_anywhere_is_refused(self):
        fits, packed = EMPTY + TABLE, gzip.compress(CSV.encode())
        for size in 9, 100, BLOCK + 4, BLOCK + 500, 2 * BLOCK, 2 * BLOCK + 1000, 3 * BLOCK:
            with self.subTest(size):
                self.assert_refused(fits[:size], "FITS file that was cut short")
        self.assert_refused(fits + TABLE[:BLOCK], "cut short")
        for size in 2, 10, len(packed) // 2, len(packed) - 1:
            self.assert_refused(packed[:size], "gzip file that was cut short")
        self.assert_refused(packed[:-8] + bytes(4) + packed[-4:], "damaged gzip file")

    def test_the_limit_applies_after_unpacking(self):
        mebibyte = b"1 2 3.5\n" * (1 << 17)
        packer = zlib.compressobj(wbits=31)
        start, piece = (packer.compress(mebibyte) + packer.flush(zlib.Z_FULL_FLUSH) for _ in "12")
        one_member = start + piece * 2047 + b"\3\0" + struct.pack("<II", 0, 1 << 31)
        for bomb in one_member, gzip.compress(mebibyte) * 1025:
            self.assert_refused(bomb, "unpacks to more than the limit of 1073741824 bytes")


if __name__ == "__main__":
    unittest.main()
