"""`separate` gives the user's table back, with the memberships appended."""
import csv
import io
import math
import unittest

from support import StarsiftTest, stars_text, workunit_text

STARS = [row.split() for row in stars_text(30).splitlines()[1:]]
APPENDED = ["mu", "nu", "p_background", "p_stream1", "p_stream2"]
NAMES = ["1237648720693755918", "007", "1e5", "SDSS J1234\u22125678", 'the "odd", one', "",
         "two\nlines", "Žižkov\u00a0b", "=1+1", "it's"]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


class OwnColumns(StarsiftTest):
    def separate(self, text, *flags):
        self.write("w.lua", workunit_text())
        (self.folder / "stars").write_bytes(text.encode())
        self.starsift("separate", "w.lua", "stars", "-o", "out.csv", *flags)
        with open(self.folder / "out.csv", encoding="utf-8", newline="") as file:
            return list(csv.reader(file))

    def memberships(self, stars=STARS):
        return [row[-3:] for row in self.separate(as_csv([["l", "b", "r"], *stars]))]

    def test_every_cell_comes_back_as_it_was(self):
        rows = [["objID", "l", "b", "r", "note, free"],
                *([NAMES[i % 10], *star, NAMES[i % 7]] for i, star in enumerate(STARS))]
        for dialect in ({}, {"delimiter": ";"}, {"delimiter": "\t"}, {"quoting": csv.QUOTE_ALL}):
            written = self.separate(as_csv(rows, **dialect))
            self.assertEqual([row[:5] for row in written], rows, dialect)
            self.assertEqual(written[0][5:], APPENDED)
            self.assertEqual([row[-3:] for row in written], self.memberships())

    def test_a_star_that_is_left_out_keeps_its_row(self):
        rows = [["l", "b", "r"], *STARS[:10], ["10", "-60", "20"], *STARS[10:]]
        written = self.separate(as_csv(rows), "--inside-only")
        self.assertEqual([row[:3] for row in written], rows)
        self.assertEqual(written.pop(11)[-3:], ["nan"] * 3)
        self.assertEqual([row[-3:] for row in written], self.memberships())

    def test_aligned_cells_may_be_empty_or_hold_spaces(self):
        rows = [["name", "l", "b", "r", "flag"],
                *([f"HD {i}", *star, "x" * (i % 2)] for i, star in enumerate(STARS))]
        text = "".join("".join(f"{cell:>24}" for cell in row) + "\n" for row in rows)
        self.assertEqual([row[:5] for row in self.separate(text)], rows)

    def test_apostrophes_are_text_unless_they_quote(self):
        rows = [["id", "l", "b", "r"], *([f"'{i:03}'", *star] for i, star in enumerate(STARS))]
        self.assertEqual([row[:4] for row in self.separate(as_csv(rows))], rows)
        for name, quoting in ("a,b", csv.QUOTE_MINIMAL), ("it's", csv.QUOTE_ALL):
            rows = [rows[0], *([name, *star] for star in STARS)]
            text = as_csv(rows, quotechar="'", quoting=quoting)
            self.assertEqual([row[:4] for row in self.separate(text)], rows)

    def test_a_border_of_bars_is_no_column(self):
        rows = [["l", "b", "r"], *STARS]
        for first in 0, 1:
            text = "".join(f"| {' | '.join(row)} |\n" for row in rows[first:])
            self.assertEqual([row[:-5] for row in self.separate(text)], rows)

    def test_decimal_commas_become_points(self):
        text = as_csv([["l", "b", "r"], *STARS], delimiter=";").replace(".", ",")
        self.assertEqual([row[:3] for row in self.separate(text)[1:]], STARS)

    def test_columns_without_names_are_numbered(self):
        text = "".join(f"{i:03} {' '.join(star)}\n" for i, star in enumerate(STARS))
        written = self.separate(text, "--columns", "l=2,b=3,r=4")
        self.assertEqual(written[0], ["col1", "l", "b", "r", *APPENDED])
        self.assertEqual(written[8][:4], ["007", *STARS[7]])

    def test_a_name_that_is_taken_stays_the_users(self):
        magnitudes = [4.2 + 5 * math.log10(100 * float(star[2])) for star in STARS]
        rows = [["l", "b", "g0", "r", "mu", "p_background"],
                *([*star[:2], repr(g), f"{g - 0.2:.2f}", "3.5", "0.5"]
                  for star, g in zip(STARS, magnitudes))]
        written = self.separate(as_csv(rows))
        self.assertEqual(written[0], ["l", "b", "g0", "r", "mu", "p_background_old", "r_2", "mu_2",
                                      *APPENDED[1:]])
        self.assertEqual([row[:6] for row in written[1:]], rows[1:])
        self.assertAlmostEqual(float(written[1][6]), float(STARS[0][2]), delta=1e-9)


if __name__ == "__main__":
    unittest.main()
