"""Debian's BOINC client, in a folder of its own and set to contact one project and nothing else."""
import contextlib
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from e2e import support
from jobs import (library_folders, process_state, saved_position, wait_for, wait_for_checkpoint,
                  wait_until_idle)
from project import DIST, PLATFORM, block

PROGRAMS = support.BUILD / "tests/boinc-client/usr/bin"
ENVIRONMENT = {"PATH": "/usr/bin:/bin", "LC_ALL": "C"}  # above all, no proxy

OPTIONS = dict.fromkeys((
    "dont_contact_ref_site", "no_info_fetch", "suppress_net_info", "skip_cpu_benchmarks",
    "dont_use_vbox", "allow_multiple_clients", "report_results_immediately",
    "no_priority_change",  # at BOINC's idle priority, a busy machine would starve the task
), 1)
PREFERENCES = {"suspend_cpu_usage": 0, "run_if_user_active": 1, "run_gpu_if_user_active": 1,
               "run_on_batteries": 1, "leave_apps_in_memory": 1, "disk_interval": 1,
               "disk_min_free_gb": 0.001, "disk_max_used_pct": 100}

needs_client = unittest.skipUnless(PROGRAMS.exists() and DIST.exists(),
                                   "needs the client that `make test` gets")


class Client:
    """`gpus` is XML for cc_config.xml's options."""

    def __init__(self, folder, project, account="test", gpus="<no_gpus>1</no_gpus>\n"):
        self.folder, self.project, self.process = folder, project, None
        self.project_folder = folder / "projects" / project.folder_name
        self.project_folder.mkdir(parents=True)
        files = {
            "cc_config.xml": block("cc_config", block("log_flags", http_debug=1, task_debug=1),
                                   block("options", gpus, ncpus=4, **OPTIONS)),
            "global_prefs_override.xml": block("global_preferences", **PREFERENCES),
            "gui_rpc_auth.cfg": "test",
            f"account_{project.folder_name}.xml": block(
                "account", block("project_preferences", block("project_specific",
                                                              project.preferences)),
                master_url=project.url, authenticator=account),
            # Knowing the scheduler saves six seconds.
            "client_state.xml": block(
                "client_state", block("project", master_url=project.url,
                                      scheduler_url=project.url + "scheduler"),
                platform_name=PLATFORM, core_client_major_version=7,
                core_client_minor_version=20, core_client_release=5),
        }
        for name, text in files.items():
            (folder / name).write_text(text)

    def start(self):
        with open(self.folder / "log", "a") as log:
            self.process = subprocess.Popen(
                [PROGRAMS / "boinc", "--dir", self.folder, "--gui_rpc_unix_domain"],
                env=ENVIRONMENT, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def stop(self):
        """The client first tells its tasks to quit. On SIGTERM it can deadlock, as it logs."""
        if self.process and self.process.poll() is None:
            self.command("--quit")
            self.process.wait(support.PATIENCE)

    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def wait_for_log(self, pattern):
        return wait_for(lambda: re.search(pattern, self.log()), f"'{pattern}' in the log")

    def command(self, *words):
        """Tries until the client is up, and returns its answer."""
        def attempt():
            done = subprocess.run([PROGRAMS / "boinccmd", "--unix_domain", *words], cwd=self.folder,
                                  env=ENVIRONMENT, capture_output=True, text=True)
            return done.returncode == 0 and done
        return wait_for(attempt, " ".join(words)).stdout

    def control(self, name, action):
        self.command("--task", self.project.url, name, action)

    def running_task(self, name):
        """Waits for the task's process, and returns its pid and slot."""
        def find():
            tasks = self.command("--get_tasks")
            found = re.search(rf"^   name: {name}\n(?:   .*\n)*?   slot: (\d+)\n   PID: ([1-9]\d*)",
                              tasks, re.M)
            return found and process_state(found[2])[0] != "Z" and (
                int(found[2]), Path(self.folder, "slots", found[1]))
        return wait_for(find, f"{name} to run")

    def interrupt(self, name, library):
        """Suspends and resumes a task that uses its app version's library, then restarts."""
        pid, slot = self.running_task(name)
        wait_for_checkpoint(slot)
        assert library_folders(pid, library) == {slot.resolve()}, f"the system's {library} was used"

        self.control(name, "suspend")
        wait_until_idle(pid)
        paused_at = saved_position(slot)
        self.control(name, "resume")
        wait_for_checkpoint(slot, after=paused_at)
        assert self.running_task(name)[0] == pid

        self.stop()
        self.start()

    def report(self, name, failed=False):
        """Left alone, the client sits on a failure for minutes."""
        if failed:
            self.wait_for_log(rf"result state=\w*(ERROR|ABORTED) for {name} ")
            self.command("--project", self.project.url, "update")
        return wait_for(lambda: self.project.reports.get(name), f"the report of {name}")


@contextlib.contextmanager
def attached_client(project, **settings):
    with tempfile.TemporaryDirectory(prefix="starsift-test-") as folder:
        client = Client(Path(folder), project, **settings)
        try:
            yield client
        except Exception as error:
            lines = [line for line in client.log().splitlines() if "[http" not in line]
            raise AssertionError("the client's log ends:\n" + "\n".join(lines[-60:])) from error
        finally:
            client.stop()
        contacted = set(re.findall(r"HTTP_OP::init_\w+\(\): (\w+://[^/]+/)", client.log()))
        assert contacted == {project.url}, contacted
