"""Input past a limit is refused for that reason, even where memory is short."""
import os
import resource
import subprocess

from support import (BAD_INPUT, OUT_OF_MEMORY, STARSIFT, VALUES, StarsiftTest, parse_json,
                     workunit_text)

MIB = 1 << 20
MAX_STARS, MAX_SETS = 20_000_000, 1_000_000

MEMORY_CAP = 200 * MIB  # holds neither MAX_STARS stars nor the longest file
CAN_CAP = b"__asan_init" not in STARSIFT.read_bytes()  # ASan reserves terabytes of addresses


def cap_memory():
    if CAN_CAP:
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))


class Limits(StarsiftTest):
    def setUp(self):
        super().setUp()
        self.write_inputs()

    def assert_refused(self, arguments, *phrases, status=BAD_INPUT, **popen):
        self.assert_fails(["run", *arguments], status, *phrases, preexec_fn=cap_memory, **popen)

    def assert_script_refused(self, extra, *phrases):
        self.assert_refused([self.write("script", workunit_text(extra=extra))], "script", *phrases)

    def test_a_workunit_at_every_limit_loads(self):
        self.write("script", workunit_text(steps=(32768, 32768, 9000), convolve=1024, extra="""
            for i = 2, 32 do streams[i] = streams[1] end
            for i = 2, 64 do
              area[i] = { r_min = 16, r_max = 22, r_steps = 1, mu_min = 135 + i,
                          mu_max = 135.5 + i, mu_steps = 1, nu_min = -1, nu_max = 1,
                          nu_steps = 32768 }
            end"""))
        [info] = parse_json(self.starsift("info", "--json", "script", preexec_fn=cap_memory).stdout)
        self.assertEqual((info["stream_count"], info["convolve"], len(info["areas"])),
                         (32, 1024, 64))

    def test_a_workunit_past_one_is_refused(self):
        for extra, cause in [
            ("for i = 2, 33 do streams[i] = streams[1] end", "33 entries; the limit is 32"),
            ("for i = 2, 65 do area[i] = area[1] end", "65 entries; the limit is 64"),
            ("convolve = 1025", "from 1 to 1024"),
            ("wedge = 145", "from 0 to 144"),
            ("area[1].nu_steps = 32769", "from 1 to 32768"),
            ("area[1].mu_steps = 1 << 32", "from 1 to 32768"),
            ("local a = area[1] a.r_steps, a.mu_steps, a.nu_steps = 32768, 32768, 9400",
             "cells; the limit is 1e+13"),
        ]:
            with self.subTest(extra):
                self.assert_script_refused(extra, cause)

    def test_a_long_file_is_refused_unread(self):
        for flag, limit in ("-a", MIB), ("--search-parameters", MIB), ("-s", 1 << 30), \
                           ("--sets", 1 << 30):
            with self.subTest(flag):
                os.truncate(self.folder / self.write("long", ""), limit + 1)
                self.assert_refused([flag, "long"], f"long: is longer than the limit of {limit} ")

    def test_an_endless_pipe_is_refused(self):
        for flag in ["-a", "-s"] if CAN_CAP else ["-a"]:
            with self.subTest(flag), subprocess.Popen(["yes", "1 2 3"],
                                                      stdout=subprocess.PIPE) as yes:
                self.assert_refused([flag, "/dev/stdin"], "longer than the limit", stdin=yes.stdout)

    def test_too_many_rows_are_refused_before_they_are_stored(self):
        self.write("many", "1\n" * (1 + MAX_STARS + 1))  # a count, then the shortest rows
        self.assert_refused(["-s", "many"], f"more than {MAX_STARS} stars")
        self.write("many", ("1 " * len(VALUES) + "\n") * (MAX_SETS + 1))
        self.assert_refused(["--sets", "many"], f"many:{MAX_SETS + 1}: more than {MAX_SETS} sets")

    def test_a_long_line_is_refused(self):
        for text, place in [("1.5 2 3" + " " * MIB + "\n", "long:1:"),
                            ("1.5 2 3\n1.5 2 3." + "0" * MIB + "\n", "long:2:")]:
            self.assert_refused(["-s", self.write("long", text)], place, "line is longer than")
        self.assert_refused(["-s", self.write("long", "word\n" * MIB)], "no row of numbers")

    def test_a_file_within_the_limits_but_not_the_memory_is_named(self):
        if not CAN_CAP:
            return self.skipTest("a sanitized program cannot run under a cap")
        os.truncate(self.folder / self.write("big", ""), 2 * MEMORY_CAP)
        self.assert_refused(["-s", "big"], "big: out of memory", status=OUT_OF_MEMORY)

    def test_a_script_cannot_hang_or_swell(self):
        big = "local s = 'x' for i = 1, 21 do s = s .. s end "
        for extra, cause in [
            ("::again:: goto again", "runs too long"),
            ("local function f() return f() end f()", "runs too long"),
            ("local function f() return (f()) end f()", "too much memory"),
            ("x = " + "(" * 1000 + "1" + ")" * 1000, "overflow"),
            ("x = table.concat({}, 'x', 1, math.maxinteger)", "invalid value"),
            (big + "x = table.concat({1, 2, 3, 4, 5, 6, 7, 8, 9}, s)", "too much memory"),
            ("x = {table.unpack({}, 1, 1 << 30)}", "too many results"),
            (big + "x = {s:byte(1, -1)}", "too long"),
            (big + "while true do x = s:upper() end", "too much memory"),
            ("x = ('%999999999d'):format(1)", "invalid conversion"),
            (big + "error(s)", "xxxx"),
            ("x = ('x'):rep(1 << 40)", "rep"),
            ("x = ('aaaaaaaaaaaaaaaaaaaa'):find('a*a*a*a*a*a*a*a*a*a*b')", "find"),
            ("while true do pcall(error) end", "pcall"),
        ]:
            with self.subTest(extra[-60:]):
                self.assert_script_refused(extra, cause)

    def test_only_the_user_may_name_a_pipe_for_the_stars(self):
        os.mkfifo(self.folder / "pipe")
        self.assert_script_refused("stars = 'pipe'", "stars names pipe, which is empty or is no")

        self.write("script", workunit_text(extra="stars = 'pipe'"))
        process = self.start("info", "--json", "script", "pipe")
        self.write("pipe", "1 2 3\n")
        self.assertEqual(parse_json(self.finish(process).stdout)[0]["star_count"], 1)
