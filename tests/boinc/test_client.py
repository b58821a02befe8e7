"""Whole tasks under the real BOINC client, from download to report.

The client's own polling takes most of the time, so each scenario has a client and they all run at
once. `make test` prepares what they need.
"""
import re
import shutil
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

from client import attached_client, needs_client
from e2e import support
from jobs import (ALARMING, Job, Outputs, endless_job, job_lasting, process_state, saved_position,
                  small_job, standalone, wait_for, wait_for_checkpoint)
from project import ABORTED, COMPUTE_ERROR, DIST, PLATFORM, UPLOADED, Project, block
from slot import elements

ABORTED_BY_USER = 203  # as a report gives it

INTERRUPTED_SECONDS = 15  # of CPU time; the interruptions are over in about half that


def assert_success(client, name, expected):
    report = client.report(name)
    assert (report.exit_status, report.state) == (0, UPLOADED), report
    assert Outputs(support.parse_tags(report.stderr), client.project.uploads[name]) == expected()
    assert not ALARMING.search(report.stderr), report.stderr
    return report.stderr


def assert_failure(client, name, status, cause):
    report = client.report(name, failed=True)
    assert (report.exit_status, report.state) == (status, COMPUTE_ERROR), report
    assert re.search(cause, report.stderr), report.stderr
    assert not support.parse_tags(report.stderr) and name not in client.project.uploads


def interrupted_bundle(job, expected):
    with Project({"bundle": job}, resources="") as project, attached_client(project) as client:
        client.start()
        client.interrupt("bundle", "libboinc")
        log = assert_success(client, "bundle", expected)
        assert re.search(r"resumes from ([\d.]+%).*resuming from a checkpoint, \1", log, re.S), log


def bad_jobs():
    bad_stars = small_job()
    bad_stars.inputs["stars.txt"] = "2\n210 40 10\n210 <forty> 10\n"
    jobs = {"stars": bad_stars, "flags": Job(small_job().inputs, ("--methd", "grid"))}
    with Project(jobs, resources="") as project, attached_client(project) as client:
        client.start()
        assert_failure(client, "stars", support.BAD_INPUT, r"stars\.txt:3: .*&lt;forty&gt;")
        assert_failure(client, "flags", support.BAD_CALL, "unknown option --methd")


def killed_client_then_abort():
    jobs = {"endless": endless_job()}
    with Project(jobs, resources="") as project, attached_client(project) as client:
        client.start()
        pid, slot = client.running_task("endless")
        wait_for_checkpoint(slot)
        client.process.kill()
        client.process.wait()
        wait_for(lambda: process_state(pid)[0] == "Z", "the orphan to leave")

        left_at = saved_position(slot)
        client.start()
        pid, slot = client.running_task("endless")
        wait_for_checkpoint(slot, after=left_at)
        client.control("endless", "abort")
        report = client.report("endless", failed=True)
        assert (report.exit_status, report.state) == (ABORTED_BY_USER, ABORTED), report
        assert process_state(pid)[0] == "Z"
        assert "resuming from a checkpoint" in report.stderr, report.stderr


def anonymous_platform():
    job = small_job(900, steps=(2, 2, 2), convolve=4, extra='stars = "stars.txt"')
    project = Project({"large": job})
    project.work = project.work.replace("<result>\n",
                                        "<result>\n" + elements(plan_class="starsift_mt"))
    with project, attached_client(project) as client:
        shutil.copytree(DIST / "volunteer", client.project_folder, dirs_exist_ok=True)
        client.start()
        log = assert_success(client, "large", lambda: standalone(job))
        assert "precision, on 2 CPU threads" in log, log[:500]  # as app_config.xml says


def missing_gpu():
    """The client believes in a GPU 63, which no machine has."""
    job = Job(small_job().inputs, ("--device", "0"))
    project = Project({"gpu": job}, resources=block("coproc", type="pretend", count=1),
                      preferences=elements(gpu_target_frequency=30))
    gpus = block("coproc", type="pretend", count=1, device_nums=63, peak_flops=1e12)
    with project, attached_client(project, gpus=gpus) as client:
        client.start()
        assert_failure(client, "gpu", support.GPU_FAILED,
                       r"GPU 63, with 30 launches a second\nstarsift: .*(GPU|CUDA)")


@needs_client
class RealClient(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        job = job_lasting(INTERRUPTED_SECONDS)
        pool = cls.enterClassContext(ThreadPoolExecutor(max_workers=8))
        unbroken = pool.submit(standalone, job)
        cls.runs = {scenario: pool.submit(scenario) for scenario in (
            bad_jobs, killed_client_then_abort, anonymous_platform, missing_gpu)}
        cls.runs[interrupted_bundle] = pool.submit(interrupted_bundle, job, unbroken.result)

    def test_suspended_resumed_and_restarted_bundle_gives_the_standalone_bits(self):
        self.runs[interrupted_bundle].result()

    def test_bad_input_and_bad_flags_are_reported_with_their_cause(self):
        self.runs[bad_jobs].result()

    def test_task_leaves_a_killed_client_and_can_be_aborted(self):
        self.runs[killed_client_then_abort].result()

    def test_anonymous_platform_reports_900_sets(self):
        self.runs[anonymous_platform].result()

    def test_gpu_task_gets_the_clients_gpu_and_preferences(self):
        self.runs[missing_gpu].result()

    def test_the_projects_folder_can_validate(self):
        sample = Path(__file__).parents[1] / "samples/version-1.result"
        for script, files in (("starsift_check", [sample]), ("starsift_compare", [sample] * 2)):
            subprocess.run([DIST / "project/bin" / script, *files], check=True, capture_output=True)

    def test_plan_classes_ask_for_the_c_library_that_the_files_need(self):
        needed = max(int(minor) for path in (DIST / "volunteer").iterdir()
                     for minor in re.findall(rb"\0GLIBC_2\.(\d+)", path.read_bytes()))
        for plan_class in ElementTree.parse(DIST / "project/starsift_plan_classes.xml").getroot():
            self.assertEqual(plan_class.findtext("min_libc_version"), str(200 + needed))

    def test_nothing_replaces_a_projects_own_plan_classes_or_another_platforms_files(self):
        self.assertFalse((DIST / "project/plan_class_spec.xml").exists())
        for name in ElementTree.parse(DIST / "project/starsift_plan_classes.xml").iter("name"):
            self.assertRegex(name.text, "^starsift_")
        names = {path.name for path in DIST.glob("project/apps/*/*/*/*")}
        self.assertEqual({name for name in names if PLATFORM not in name}, {"version.xml"})

    def test_hosts_drop_the_stars_in_the_end(self):
        template = ElementTree.parse(DIST / "project/templates/starsift_in")
        (stars,) = template.iterfind("file_info[sticky]")
        self.assertEqual(int(stars.findtext("sticky_lifetime")), 30 * 24 * 3600)

    def test_each_app_version_is_whole_and_has_a_plan_class(self):
        classes = ElementTree.parse(DIST / "project/starsift_plan_classes.xml")
        folders = list(DIST.glob("project/apps/*/*/*"))
        self.assertTrue(folders)
        self.assertCountEqual([path.name for path in DIST.glob("gpu-apps/starsift_gpu/*/*")],
                              [folder.name for folder in folders if "_mt" not in folder.name])
        for folder in folders:
            self.assertEqual(folder.parts[-3], "starsift")
            self.assertIn(folder.name.partition("__")[2],
                          [name.text for name in classes.iter("name")])
            listed = ElementTree.parse(folder / "version.xml").iter("physical_name")
            self.assertCountEqual([path.name for path in folder.iterdir()],
                                  ["version.xml", *(name.text for name in listed)])


if __name__ == "__main__":
    unittest.main()
