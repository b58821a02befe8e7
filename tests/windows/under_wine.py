"""The Windows program under wine, beside the Linux one. `make test-windows` runs this."""
import contextlib
import gzip
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import unittest
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("", "e2e", "boinc")]

import campaigns  # noqa: E402
import fitting  # noqa: E402
import interruption  # noqa: E402
import jobs  # noqa: E402
import slot  # noqa: E402
import support  # noqa: E402

LINUX, WINDOWS = support.STARSIFT, support.BUILD / "windows/starsift"
NEIGHBOUR = ("wine", WINDOWS.with_name("neighbour.exe"))
BOINC_API = Path(os.environ.get("BOINC_APIS", ""), "windows/boinc_api.dll")
IDLE_PRIORITY = -15  # THREAD_PRIORITY_IDLE


@contextlib.contextmanager
def running(program):
    with mock.patch.object(support, "STARSIFT", program), \
            mock.patch.object(jobs.support, "STARSIFT", program):
        yield


@contextlib.contextmanager
def neighbour(folder, *arguments):
    """Yields its number as a Windows process."""
    with subprocess.Popen([*NEIGHBOUR, *arguments], cwd=folder, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as process:
        yield int(process.stdout.readline())


class OnWindows(support.StarsiftTest):
    def setUp(self):
        super().setUp()
        self.enterContext(running(WINDOWS))


class Commands(OnWindows, fitting.FitTest):
    def setUp(self):
        super().setUp()
        with running(LINUX):
            self.simulate(fitting.lua_text())

    def test_a_fit_reaches_the_fitness_of_linux(self):
        self.write("start", fitting.lua_text(fitting.changed(fitting.ONE_STREAM, fitting.MU, 165)))
        fit = self.fit("start", "--threads", 3, "--write-params", "best.lua")
        self.assertEqual(fitting.fit_numbers(self.fit("start", "--threads", 1)),
                         fitting.fit_numbers(fit))
        self.assertAlmostEqual(self.reports("best.lua")[0]["search_likelihood"],
                               fit["search_likelihood"], delta=1e-10)
        with running(LINUX):
            self.assertAlmostEqual(self.fit("start")["search_likelihood"],
                                   fit["search_likelihood"], delta=1e-7)

    def test_a_surveys_fit_resumes_from_linux_and_ends_as_there(self):
        samples = support.ROOT / "tests/samples"
        command = ("fit", samples / "version-1-survey.lua", "--streams", 1, "--json")
        stored = (samples / "version-1.survey-fit-checkpoint").read_bytes()
        (self.folder / "checkpoints").mkdir()
        (self.folder / f"checkpoints/{stored.split()[4].decode()}.checkpoint").write_bytes(stored)
        (fit,) = support.parse_json(self.starsift(*command).stdout)
        self.assertGreater(fit["resumed_fraction"], 0)
        with running(LINUX):
            (due,) = support.parse_json(self.starsift(*command).stdout)
        self.assertAlmostEqual(fit["log_likelihood"], due["log_likelihood"], delta=0.01)

    def test_opencl_sums_and_searches_as_on_linux(self):
        search = ("--start", "random", "--starts", 2, "--seed", 1)
        fit = self.fit("truth", *search, "--backend", "opencl")
        (grid,) = self.reports("truth", "stars.txt", "--method", "grid", "--backend", "opencl")
        self.assertEqual((fit["backend"], grid["backend"]), ("opencl", "opencl"))
        with running(LINUX):
            self.assertAlmostEqual(self.fit("truth", *search)["search_likelihood"],
                                   fit["search_likelihood"], delta=1e-7)
            self.assertAlmostEqual(self.fitness("truth"), grid["search_likelihood"], delta=1e-10)

    def test_each_system_verifies_the_others_result(self):
        for maker, checker in ((WINDOWS, LINUX), (LINUX, WINDOWS)):
            with running(maker):
                self.starsift("run", "truth", "stars.txt", "--result", "result")
            with running(checker):
                self.starsift("verify", "truth", "stars.txt", "result")

    def test_the_other_commands_write_the_bytes_of_linux(self):
        for command in (("info", "truth"), ("simulate", "truth", "--count", 50, "-o", "out"),
                        ("separate", "truth", "stars.txt", "-o", "out"),
                        ("plot", "truth", "stars.txt", "-o", "out")):
            written = []
            for program in (LINUX, WINDOWS):
                with self.subTest(command[0]), running(program):
                    self.write("out", "")
                    seed = ("--seed", 1) * (command[0] == "simulate")
                    printed = self.starsift(*command, *seed).stdout
                    written.append((self.folder / "out").read_bytes() or printed.encode())
            self.assertNotIn(b"\r", written[1])
            self.assertEqual(*(re.sub(rb"(\.\d{6})\d+", rb"\1", text) for text in written))

    def test_stars_in_utf_16_or_gzip(self):
        expected, text = self.fitness("truth"), self.read("stars.txt")
        for content in (text.replace("\n", "\r\n").encode("utf-16"), gzip.compress(text.encode())):
            (self.folder / "stars.txt").write_bytes(content)
            self.assertEqual(self.fitness("truth"), expected)

    def test_long_paths_in_any_script(self):
        name = "звёзды 星 🌌 " + "x" * 90
        deep = self.folder / name / name / name
        deep.mkdir(parents=True)
        shutil.copy(self.folder / "stars.txt", deep / "étoiles.txt")
        (deep / "μ.lua").write_text(fitting.lua_text(extra="stars = 'étoiles.txt'"))
        for path in (f"{name}/{name}\\{name}\\", "Z:" + f"{deep}/".replace("/", "\\")):
            (report,) = self.reports(path + "μ.lua", "--result", path + "σ" * 120, "--method",
                                     "grid", *interruption.SAVE_OFTEN,
                                     "--checkpoint-dir", path + "é\\ü")
            self.assertEqual(report["search_likelihood"], self.fitness("truth", "--method", "grid"))
            (deep / ("σ" * 120)).unlink()
            (deep / "é/ü").rmdir()
        self.assert_fails(("run", "truth", "星.txt"), support.BAD_INPUT,
                          "星.txt: cannot read: No such")

    def test_no_spelling_lets_an_output_replace_an_input_or_another(self):
        stars = self.read("stars.txt")
        for flags in (("--result", ".\\STARS.TXT"), ("--result", "new", "--output", "NEW")):
            self.starsift("run", "truth", "stars.txt", *flags, status=support.BAD_CALL)
        self.starsift("run", "truth", "stars.txt", "--result", "NUL")
        self.assertEqual((self.read("stars.txt"), self.files()), (stars, ["stars.txt", "truth"]))

    def test_a_file_that_stays_held_is_kept_whole(self):
        with neighbour(self.folder, "hold", self.write("result", "old")):
            self.assert_fails(("run", "truth", "stars.txt", "--result", "result"),
                              support.CANNOT_WRITE, "result: cannot write")
        self.assertEqual(self.read("result"), "old")
        self.assertEqual(self.files(), ["checkpoints", "result", "stars.txt", "truth"])


class Restarts(OnWindows, interruption.InterruptionTest):
    def setUp(self):
        super().setUp()
        self.prepare(self.bundle)

    def test_kills_and_threads_change_no_bit(self):
        self.kill_throughout_bundle()
        self.assert_resumes_exactly("--threads", 3)

    def test_ctrl_c_saves_and_stops(self):
        self.assertRegex(self.interrupt(signal.SIGINT).stderr, r"\Astarsift: stopped[^\n]*\n\Z")
        self.assert_resumes_exactly()

    def test_a_checkpoint_moves_between_the_systems(self):
        for program in (WINDOWS, LINUX):  # the second must resume
            with running(program):
                self.interrupt(signal.SIGKILL)
        for found, expected in zip(self.resume()[0], self.unbroken, strict=True):
            self.assertAlmostEqual(found["search_likelihood"], expected["search_likelihood"],
                                   delta=1e-13)

    def test_a_save_waits_for_a_checkpoint_that_is_held(self):
        self.interrupt(signal.SIGINT)
        (newest,) = self.checkpoint_files("*.checkpoint")
        before = self.saved_position()
        with neighbour(newest.parent, "hold", newest.name):
            process = self.start("run", "--json", *self.arguments, *interruption.SAVE_OFTEN)
            self.wait_until(process, lambda: self.checkpoint_files(".*.partial*"))
            time.sleep(0.5)
            self.assertEqual(self.saved_position(), before)
        self.wait_until(process, lambda: self.saved_position() > before)
        done = self.finish(process)
        self.assertNotIn("warning", done.stderr)
        self.assertEqual(support.result_numbers(support.parse_json(done.stdout)), self.unbroken)


class Release(support.StarsiftTest):
    def test_each_app_version_is_whole_and_has_a_class_that_its_hosts_can_meet(self):
        libraries = sorted(path.name for path in support.BUILD.glob("libboinc*.so.*"))
        for name in ("starsift", "starsift-server", "windows", *libraries):
            (self.folder / name).symlink_to(support.BUILD / name)
        (self.folder / "apis/windows").mkdir(parents=True)
        self.write("apis/windows/boinc_api.dll", "only copied")
        self.write("apis/windows/SOURCE.txt", "where its source is")
        subprocess.run(["boinc/make_dist", self.folder, "1.2.3", "x86_64-linux-gnu", *libraries,
                        "windows"], cwd=support.ROOT, check=True, capture_output=True,
                       env={**os.environ, "BOINC_APIS": self.folder / "apis",
                            "CUDA_VERSION": "12.9.86", "CUDA_ARCHITECTURES": "100 61 86",
                            "CUDA_PORTS": "windows", "CUDA_LICENSE": ""})
        project = self.folder / "dist/project"
        classes = {entry.findtext("name"): entry for entry in
                   ElementTree.parse(project / "starsift_plan_classes.xml").getroot()}
        self.assertEqual(len(classes), 10)
        for folder in project.glob("apps/*/102.03/*"):
            platform, name = folder.name.split("__")
            needs, is_windows = classes.pop(name), platform == "windows_x86_64"
            self.assertEqual(needs.find("min_libc_version") is None, is_windows)
            self.assertEqual((needs.findtext("min_nvidia_compcap"),
                              needs.findtext("min_cuda_version")),
                             ("601", "12000") if "cuda" in name else (None, None))
            listed = ElementTree.parse(folder / "version.xml").iter("physical_name")
            self.assertCountEqual([file.text for file in listed] + ["version.xml"],
                                  os.listdir(folder))
            notices = next(folder.glob("*NOTICES.txt")).read_text()
            for words in ("MinGW", "where its source is"):
                self.assertEqual(words in notices, is_windows)
        self.assertFalse(classes)


@unittest.skipUnless(BOINC_API.exists(), "BOINC_APIS has no windows/boinc_api.dll")
class Task(OnWindows, campaigns.CampaignTest, slot.SlotTest):
    @contextlib.contextmanager
    def windows_slot(self, job, **init_data):
        place = self.slot(job)
        shutil.copy(BOINC_API, place.path)
        with neighbour(place.path, "client") as client:
            place.write_init_data(comm_obj_name="test", client_pid=client, **init_data)
            yield place

    def test_suspend_kill_and_quit_lose_nothing(self):
        with self.windows_slot(jobs.job_lasting(8)) as place:
            self.assert_nothing_is_lost(place)

    def test_every_worker_has_idle_priority(self):
        with self.windows_slot(jobs.endless_job(), ncpus=3) as place:
            place.start()
            place.wait_for_progress()
            listed = subprocess.check_output([*NEIGHBOUR, "priorities"])
        self.assertEqual(list(map(int, listed.split())).count(IDLE_PRIORITY), 3)

    def test_the_server_accepts_sets_and_searches(self):
        self.create("fine", workunit=self.write_fine("fine.lua"))
        self.write("sets.txt", support.sets_text([fitting.ONE_STREAM] * 3))
        for job in (*self.submit("--sets", self.folder / "sets.txt", name="fine"),
                    *self.searches(1, "fine")):
            inputs = {name: path.read_text() for name, path in job.inputs.items()}
            with self.windows_slot(jobs.Job(inputs, job.arguments)) as place:
                place.start()
                self.assertEqual(place.finish_status(), 0, place.log())
            self.project.deliver(job, place.real(jobs.RESULT_NAME).read_text())
        self.assert_counts("fine", valid=2)


if __name__ == "__main__":
    unittest.main(verbosity=2)
