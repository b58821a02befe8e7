"""A slot written by hand, with as much of a client as a test needs."""
import contextlib
import ctypes
import mmap
import os
import re
import subprocess

from e2e import support
from jobs import (ALARMING, RESULT_NAME, Outputs, process_state, saved_position, standalone,
                  wait_for, wait_until_idle)

# BOINC's SHARED_MEM: eight channels, each a "full" byte and then a message.
CHANNEL_BYTES, CHANNEL_COUNT = 1024, 8
CONTROL, STATUS = 0, 5 * CHANNEL_BYTES
ABORTED_BY_CLIENT = 194


def elements(**values):
    return "".join(f"<{name}>{value}</{name}>\n" for name, value in values.items())


@contextlib.contextmanager
def names_changed_in(*folders):
    """Yields a function that lists, in order, what has been renamed into them or deleted."""
    libc, moved_to, deleted = ctypes.CDLL(None), 0x80, 0x200  # from sys/inotify.h
    with open(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0) as events:
        for folder in folders:
            assert libc.inotify_add_watch(events.fileno(), bytes(folder), moved_to | deleted) > 0
        yield lambda: re.findall(r"[\w.-]{8,}", events.readall().decode("latin-1"), re.ASCII)


class Slot:
    """Laid out as a client does it: the job's files are in the project folder, under other names.

    Keywords become elements of init_data.xml.
    """

    def __init__(self, root, job, outputs=(RESULT_NAME,), **init_data):
        self.path, self.project = root / "slots/0", root / "projects/test"
        self.path.mkdir(parents=True)
        self.project.mkdir(parents=True)
        self.job, self.process = job, None
        for name in (*job.inputs, *outputs):
            (self.path / name).write_text(
                f"<soft_link>../../projects/test/{self.real(name).name}</soft_link>\n")
        for name, text in job.inputs.items():
            self.real(name).write_text(text)
        self.write_init_data(**init_data)
        with open(self.path / "boinc_mmap_file", "w+b") as file:
            file.truncate(CHANNEL_BYTES * CHANNEL_COUNT)
            self.channels = mmap.mmap(file.fileno(), 0)

    def write_init_data(self, **values):
        values = {"shm_key": -1, "client_pid": os.getpid(), "checkpoint_period": 3600,
                  "gpu_type": "", "gpu_device_num": -1, "ncpus": 1, **values}
        (self.path / "init_data.xml").write_text(elements(app_init_data="\n" + elements(**values)))

    def real(self, name):
        return self.project / f"real_{name}"

    def start(self, *flags, **popen):
        self.kill()
        self.channels[:] = bytes(len(self.channels))
        self.process = subprocess.Popen([support.STARSIFT, *self.job.arguments, *map(str, flags)],
                                        cwd=self.path, **popen)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def post(self, request):
        message = f"<{request}/>\0".encode()
        self.channels[CONTROL + 1:CONTROL + 1 + len(message)] = message
        self.channels[CONTROL] = 1

    def send(self, request):
        """Returns once the API has taken the request."""
        self.post(request)
        wait_for(lambda: not self.channels[CONTROL] or self.has_ended(), f"the API to {request}")

    def has_ended(self):
        return process_state(self.process.pid)[0] == "Z"

    def next_status(self):
        """The numbers in the task's next message, by name; None once it has ended."""
        wait_for(lambda: self.channels[STATUS] or self.has_ended(), "a status message")
        if not self.channels[STATUS]:
            return None
        text = self.channels[STATUS + 1:STATUS + CHANNEL_BYTES].partition(b"\0")[0].decode()
        self.channels[STATUS] = 0
        return {name: float(value) for name, value in re.findall(r"<(\w+)>(.*)</", text)}

    def wait_for_progress(self, beyond=0):
        while status := self.next_status():
            if status.get("fraction_done", 0) > beyond:
                return status["fraction_done"]
        raise AssertionError(f"the task ended too soon:\n{self.log()}")

    def progress_to_the_end(self):
        fractions = [status["fraction_done"] for status in iter(self.next_status, None)
                     if "fraction_done" in status]
        assert self.exit_status() == 0, self.log()
        return fractions

    def exit_status(self):
        return self.process.wait(support.PATIENCE)

    def finish_status(self):
        """What the task gave boinc_finish, without waiting out that call's two seconds."""
        def call():
            return re.search(r"called boinc_finish\((\d+)\)\n\Z", self.log())
        wait_for(lambda: call() or self.has_ended(), "boinc_finish")
        self.kill()
        assert call(), self.log()
        return int(call()[1])

    def log(self):
        path = self.path / "stderr.txt"
        return path.read_text(encoding="ascii") if path.exists() else ""

    def outputs(self):
        return Outputs(support.parse_tags(self.log()), self.real(RESULT_NAME).read_text())


class SlotTest(support.StarsiftTest):
    maxDiff = 2000

    def slot(self, job, **settings):
        slot = Slot(self.folder / str(len(self.files())), job, **settings)
        self.addCleanup(slot.kill)
        return slot

    def run_task(self, job, *flags, status=support.OK, **settings):
        slot = self.slot(job, **settings)
        slot.start(*flags)
        self.assertEqual(slot.finish_status(), status, slot.log())
        return slot

    def assert_left_to_restart(self, slot, status=0):
        self.assertEqual(slot.exit_status(), status, slot.log())
        self.assertNotIn("boinc_finish", slot.log())
        self.assertIsNotNone(saved_position(slot.path))

    def quit(self, slot):
        slot.send("quit")
        self.assert_left_to_restart(slot)

    def assert_nothing_is_lost(self, slot, *flags, **last_init_data):
        """Through a kill and a quit. `flags` make a standalone run compute as the task does."""
        slot.start()
        fractions = [slot.wait_for_progress()]
        slot.send("suspend")
        wait_until_idle(slot.process.pid)
        slot.start()  # after a kill
        fractions.append(slot.wait_for_progress())
        self.quit(slot)

        if last_init_data:
            slot.write_init_data(**last_init_data)
        with names_changed_in(slot.path, slot.path / "checkpoints") as changes:
            slot.start()
            fractions += slot.progress_to_the_end()
            self.assertRegex(" ".join(changes()), r"starsift_delivered .*\.checkpoint")
        self.assertIsNone(saved_position(slot.path))
        self.assertEqual(fractions, sorted(fractions))
        self.assertEqual(fractions[-1], 1)
        resumed = re.findall(r"resuming from a checkpoint, (.*)%", slot.log())
        for percent, reported in zip(resumed, fractions[:2], strict=True):
            self.assertGreaterEqual(float(percent), round(100 * reported, 1))
        self.assertEqual(slot.outputs(), standalone(slot.job, *flags))
        self.assertNotRegex(slot.log(), ALARMING)
