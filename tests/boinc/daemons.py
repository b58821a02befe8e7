"""The stand-in project with a campaign's jobs, and the parts of BOINC's daemons that they need."""
import random
import shutil
from dataclasses import dataclass
from pathlib import Path

from e2e import campaigns, support
from jobs import wait_for
from project import DIST, LIMITS, UPLOADED, Project, field
from slot import elements

CANCELLED = 16  # in a job's error mask


@dataclass
class Replica:
    job: campaigns.Job
    host: str
    name: str
    upload: Path
    offer: str  # what the scheduler sends
    tamper: object  # None, or a function from the text that was uploaded to the one that is stored
    valid: bool = None
    refusal: str = ""


def install_project(path):
    """With the programs and templates that `make dist` made."""
    folder = campaigns.ProjectFolder(path)
    for from_sources in list(path.glob("*/starsift*")):
        from_sources.unlink()
    shutil.copytree(DIST / "project", path, dirs_exist_ok=True)
    return folder


class CampaignProject(Project):
    """Serves the jobs that create_work left in `folder`. Its hosts are known by their accounts."""

    def __init__(self, folder, hosts):
        super().__init__({}, resources="")
        self.folder, self.hosts = folder, hosts
        self.replicas = []
        self.canonical = {}  # by the name of each job that is over; None if it was given up
        self.comparisons = 0

    def replicas_of(self, job):
        return [replica for replica in self.replicas if replica.job == job]

    def send(self, job, host, tamper=None):
        name = f"{job.name}_{len(self.replicas_of(job))}"
        upload = self.folder.folder / "upload" / f"{name}_r{random.getrandbits(31)}_0"
        inputs = {logical: (path.name, path.read_bytes()) for logical, path in job.inputs.items()}
        limits = {limit: job.options[limit] for limit in LIMITS}
        offer = (self.workunit(job.name, job.arguments, inputs, limits)
                 + self.result(name, job.name, upload.name, int(job.options["delay_bound"])))
        self.replicas.append(Replica(job, host, name, upload, offer, tamper))
        return self.replicas[-1]

    def hand_out(self, request):
        """A request names the tasks that its host has, so one that got lost is sent again."""
        offers = [replica.offer for replica in self.replicas
                  if replica.host == field("authenticator", request)
                  and replica.name not in self.reports and f">{replica.name}<" not in request]
        return elements(next_rpc_delay=1) + (self.work + "".join(offers) if offers else "")

    def store(self, name, text):
        (replica,) = (replica for replica in self.replicas if replica.upload.name == name)
        super().store(replica.name, text)
        replica.upload.write_text(replica.tamper(text) if replica.tamper else text)

    def validate(self, replica):
        """With a quorum of one, only a result that comes after the canonical one is compared."""
        report = self.reports[replica.name]
        assert (report.exit_status, report.state) == (0, UPLOADED), report
        verdict = self.folder.script("check", replica.upload, status=None)
        assert verdict.returncode in (support.OK, campaigns.INVALID), verdict
        replica.valid, replica.refusal = verdict.returncode == support.OK, verdict.stderr
        job = replica.job
        if canonical := self.canonical.get(job.name):
            self.folder.script("check", canonical.upload)
            self.folder.script("compare", replica.upload, canonical.upload)
            self.comparisons += 1
        elif replica.valid:
            self.canonical[job.name] = replica
            self.folder.script("assimilate", job.number, replica.upload)
        else:
            used = [other.host for other in self.replicas_of(job)]
            self.send(job, next(host for host in self.hosts if host not in used))

    def delete_files(self, job):
        replicas = self.replicas_of(job)
        if job.name in self.canonical and all(replica.valid is not None for replica in replicas):
            for path in (job.inputs["sets.txt"], *(replica.upload for replica in replicas)):
                path.unlink(missing_ok=True)

    def run_daemons(self):
        cancelled = self.folder.folder / "cancelled"
        for job in self.folder.jobs():
            for replica in self.replicas_of(job):
                if replica.valid is None and replica.name in self.reports:
                    self.validate(replica)
            if (job.name not in self.canonical and cancelled.exists()
                    and job.name in cancelled.read_text().split()):
                self.canonical[job.name] = None
                self.folder.script("assimilate", "--error", CANCELLED, job.name, job.number, 0)
            self.delete_files(job)

    def work_until(self, event, what):
        wait_for(lambda: self.run_daemons() or event(), what)
