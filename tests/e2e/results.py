"""What the tests of validation share: forged result files, and logs in the shape of upstream's."""
import itertools
import re
import struct
import subprocess

from support import (BUILD, OK, PATIENCE, REFUSED, StarsiftTest, parameter_sets, parse_json,
                     sets_text)

SERVER = BUILD / "starsift-server"
KEPT_BYTES = 63 * 1024  # of standard error, by the BOINC client


def xxh64(data):
    """XXH64 with seed 0, from its specification, for 32 bytes or more."""
    p1, p2, p3 = 0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9
    p4, p5, mask = 0x85EBCA77C2B2AE63, 0x27D4EB2F165667C5, 2**64 - 1

    def turn(word, bits):
        return (word << bits & mask) | (word & mask) >> 64 - bits

    def mix(total, word):
        return turn(total + word * p2, 31) * p1 & mask

    whole = len(data) // 32 * 32
    lanes = [p1 + p2, p2, 0, -p1]
    for stripe in struct.iter_unpack("<4Q", data[:whole]):
        lanes = list(map(mix, lanes, stripe))
    digest = sum(map(turn, lanes, (1, 7, 12, 18)))
    for lane in lanes:
        digest = (digest ^ mix(0, lane)) * p1 + p4
    digest, rest = digest + len(data), data[whole:]
    while len(rest) >= 8:
        word, rest = int.from_bytes(rest[:8], "little"), rest[8:]
        digest = turn(digest ^ mix(0, word), 27) * p1 + p4
    if len(rest) >= 4:
        word, rest = int.from_bytes(rest[:4], "little"), rest[4:]
        digest = turn(digest ^ word * p1, 23) * p2 + p3
    for byte in rest:
        digest = turn(digest ^ byte * p5, 11) * p1
    for shift, prime in ((33, p2), (29, p3), (32, 1)):
        digest &= mask
        digest = (digest ^ digest >> shift) * prime
    return digest & mask


def resealed(text):
    """A result file with its checksum made right again, as a forger would."""
    body = text[:text.rindex("end ")]
    return f"{body}end {xxh64(body.encode()):016x}\n"


def with_fitness(text, index, fitness):
    """A sealed result file in which one set, counted from 0, has another fitness."""
    old = list(re.finditer(r"^fitness (.*)$", text, re.M))[index]
    return resealed(f"{text[:old.start(1)]}{fitness}{text[old.end(1):]}")


def with_found(text, values, fitness):
    """A sealed search result that ends at other values."""
    return with_fitness(re.sub(r"^parameters .*\n", "parameters " + sets_text([values]), text,
                               flags=re.M), 0, fitness)


def marks_in(text):
    """A word for each of a search's starts."""
    return " ".join(re.findall(r"^marks (.*)$", text, re.M)).split()


def with_marks(text, change):
    """A sealed search result in which each start has the marks change(number, its own)."""
    words = itertools.starmap(change, enumerate(marks_in(text)))
    return resealed(re.sub(r"(?<=^marks ).*$", flags=re.M, string=text,
                           repl=lambda line: " ".join(next(words) for _ in line[0].split())))


def failing_file(path):
    """One that opens and then gives an input/output error, as on a bad disk."""
    path.symlink_to("/proc/self/mem")  # nothing is mapped at its start
    return path


def upstream_log(fitnesses):
    """Standard error as MilkyWay@home's application lays it out, chatter between the sets."""
    lines = ["Not Lua: [string \"parameters_version...\"]:1: '<name>' expected",
             f"<number_WUs> {len(fitnesses)} </number_WUs>",
             "<number_params_per_WU> 14 </number_params_per_WU>"]
    for index, fitness in enumerate(fitnesses):
        tags = {"background_integral": "0.000117940965516",
                "stream_integral": " 4.193136305822406  0.000000000000000",
                "background_likelihood": "-3.382278701274947",
                "stream_only_likelihood": " -131.256497883804087  -nan",
                "search_likelihood": fitness if isinstance(fitness, str) else f"{fitness:.15f}"}
        lines.append("Integral 0 took 0.002205 s")
        lines += (f"<{name}{index or ''}> {body} </{name}{index or ''}>"
                  for name, body in tags.items())
    return "".join(line + "\n" for line in lines)


def as_reported(log):
    """A log as the BOINC client reports it after a good finish."""
    kept = (log + "12:00:00 (4242): called boinc_finish(0)\n")[-KEPT_BYTES:]
    return ("<core_client_version>7.20.5</core_client_version>\n<![CDATA[\n<stderr_txt>\n"
            f"{kept}\n</stderr_txt>\n]]>\n")


class ResultTest(StarsiftTest):
    """Starts with a bundle's inputs, sets.txt among them, and its result in the file `good`."""
    SET_COUNT = 3

    def setUp(self):
        super().setUp()
        self.inputs = self.write_inputs()
        self.sets = parameter_sets(self.SET_COUNT)
        self.write("sets.txt", sets_text(self.sets))
        self.fitnesses = [report["search_likelihood"] for report in self.produce("good")]
        self.good = self.read("good")

    def produce(self, name, *flags, sets="sets.txt"):
        """Writes a result file, and returns what --json says of the same run."""
        flags += ("--sets", sets) if sets else ()
        return parse_json(self.starsift("run", "--json", "--result", name, *flags).stdout)

    def server(self, *arguments, status=OK, program=SERVER):
        done = subprocess.run([program, *arguments], cwd=self.folder, capture_output=True,
                              timeout=PATIENCE, check=False)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def assert_server_fails(self, arguments, *phrases, status=REFUSED):
        """The server must explain itself in one line of printable ASCII that has every phrase."""
        done = self.server(*arguments, status=status)
        self.assertRegex(done.stderr, rb"\Astarsift-server: [ -~]+\n\Z")
        for phrase in phrases:
            self.assertIn(phrase, done.stderr.decode())
        self.assertFalse(done.stdout)
