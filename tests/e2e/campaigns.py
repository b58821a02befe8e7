"""A BOINC project's folder with stand-ins for BOINC's programs, and our own beside them."""
import contextlib
import random
import shutil
import sqlite3
import subprocess
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from fitting import ONE_STREAM, FitTest, lua_text
from results import SERVER
from support import OK, PATIENCE, ROOT, STARSIFT, parse_json, workunit_text

INVALID, UNDECIDED = 1, 3  # starsift-server's exit statuses


@dataclass
class Job:
    name: str
    options: dict  # create_work's, without their dashes
    inputs: dict  # paths, by logical name

    @property
    def number(self):
        return int(self.name.rpartition("_")[2])

    @property
    def arguments(self):
        return self.options["command_line"].split()


class ProjectFolder:
    def __init__(self, folder, server=SERVER, patience=PATIENCE):
        self.folder, self.patience = folder, patience
        shutil.copytree(Path(__file__).with_name("boinc_bin"), folder / "bin")
        shutil.copytree(ROOT / "boinc/templates", folder / "templates")
        for wrapper in (ROOT / "boinc/server").glob("starsift_*"):
            shutil.copy(wrapper, folder / "bin")
        (folder / "bin" / SERVER.name).symlink_to(server)
        for name in ("download", "upload", "jobs", "tmp_host"):
            (folder / name).mkdir()
        (folder / "config.xml").touch()

    def run(self, words, folder, status):
        done = subprocess.run(list(map(str, words)), cwd=folder, capture_output=True, text=True,
                              timeout=self.patience)
        assert status in (None, done.returncode), (done.returncode, done.stderr)
        return done

    def server(self, *arguments, status=OK):
        """As the operator calls it."""
        return self.run(["bin/starsift-server", *arguments], self.folder, status)

    def script(self, name, *arguments, status=OK):
        """As BOINC's daemons call one: through a shell, from their own folder."""
        line = " ".join([f"../bin/starsift_{name}", *map(str, arguments)])
        return self.run(["sh", "-c", line], self.folder / "tmp_host", status)

    def status(self, name):
        (status,) = parse_json(self.server("status", "--json", "--", name).stdout)
        return status

    def database(self):
        return contextlib.closing(sqlite3.connect(self.folder / "starsift.sqlite"))

    def sql(self, statement, *values):
        with self.database() as database, database:
            return database.execute(statement, values).fetchall()

    def job(self, path):
        words = path.read_text().splitlines()
        options = {}
        while words[0].startswith("--"):
            option, value, *words = words
            options[option[2:]] = value
        template = ElementTree.parse(self.folder / options["wu_template"])
        names = [element.text for element in template.iter("open_name")]
        assert len(names) == len(words)
        return Job(path.name, options,
                   {name: self.folder / "download" / word for name, word in zip(names, words)})

    def jobs(self):
        return sorted(map(self.job, (self.folder / "jobs").glob("[!.]*")),
                      key=lambda job: job.number)

    def upload(self, job, text, replica=0):
        """Stores a result under the name that BOINC would give it."""
        path = self.folder / "upload" / f"{job.name}_{replica}_r{random.getrandbits(31)}_0"
        path.write_text(text)
        return path

    def compute(self, job, *flags, program=STARSIFT):
        """The result file that an honest host makes."""
        slot = self.folder / "slots" / job.name
        slot.mkdir(parents=True, exist_ok=True)
        for name, path in job.inputs.items():
            shutil.copy(path, slot / name)
        self.run([program, *job.arguments, "--backend", "cpu", "--result", "result", *flags], slot,
                 OK)
        return (slot / "result").read_text()

    def deliver(self, job, text):
        """Uploads a good result, and has it validated and assimilated."""
        path = self.upload(job, text)
        self.script("check", path)
        self.script("assimilate", job.number, path)
        return path


class CampaignTest(FitTest):
    """Starts with the campaign `one`, on a small stripe, which has no task yet."""

    def setUp(self):
        super().setUp()
        self.simulate(lua_text(), count=300)
        self.project = ProjectFolder(self.folder / "project")
        self.server = self.project.server
        self.create("one")

    def create(self, name, *flags, workunit="truth", status=OK):
        return self.server("create", *flags, "--", name, self.folder / workunit,
                           self.folder / "stars.txt", status=status)

    def write_fine(self, name, mu_min=135):
        """A workunit whose grid normalises any stream at which a search of these stars ends."""
        text = workunit_text(ONE_STREAM, (100, 400, 20), convolve=10,
                             extra="min = { streams = { { sigma = 1 } } }")
        return self.write(name, text.replace("mu_min = 135", f"mu_min = {mu_min}"))

    def submit(self, *flags, name="one"):
        """Returns the new jobs."""
        before = self.project.jobs()
        self.server("submit", *flags, "--", name)
        return [job for job in self.project.jobs() if job not in before]

    def searches(self, count, name="one"):
        """Spares the campaign its timing."""
        self.project.sql("UPDATE campaign SET scout_seconds = 0.5, finalist_seconds = 2")
        return self.submit("--searches", count, "--starts", 2, name=name)

    def assert_counts(self, name="one", **expected):
        status = self.project.status(name)
        counts = {key: status[key] for key in ("unsent", "out", "valid", "failed", "invalid")}
        self.assertEqual({key: count for key, count in counts.items() if count}, expected)

    def assert_says(self, done, *phrases):
        self.assertRegex(done.stderr, r"\Astarsift-server: [^\n]+\n\Z")
        for phrase in phrases:
            self.assertIn(phrase, done.stderr)
