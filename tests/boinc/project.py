"""A stand-in BOINC project on loopback. It serves what `make dist` made, by its templates."""
import hashlib
import re
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from xml.etree import ElementTree

from e2e import support
from signing import SigningKey
from slot import elements

DIST = support.BUILD / "dist"
PLATFORM = "x86_64-pc-linux-gnu"
UPLOAD = "file_upload_handler"  # by this word the client tells an upload from a download
KEY = SigningKey()
LIMITS = {"rsc_fpops_est": 1e10, "rsc_fpops_bound": 1e15, "rsc_memory_bound": 2e8,
          "rsc_disk_bound": 2e7}
COMPUTE_ERROR, UPLOADED, ABORTED = 3, 5, 6  # a report's states


def app_identity():
    """By the name of its folder, as BOINC's update_versions reads it."""
    (folder,) = (DIST / "project/apps/starsift").iterdir()
    return elements(version_num=int(folder.name.replace(".", "")), platform=PLATFORM)


def block(tag, *parts, **values):
    """The client reads parts of its XML by lines."""
    return f"<{tag}>\n{elements(**values)}{''.join(parts)}</{tag}>\n"


def field(name, text):
    return re.search(rf"<{name}>(.*?)</{name}>", text, re.S)[1]


def flags_of(element):
    return [f"<{child.tag}/>\n" if child.text is None else elements(sticky_lifetime=child.text)
            for child in element if child.text is None or child.tag == "sticky_lifetime"]


@dataclass
class Report:
    exit_status: int
    state: int
    stderr: str


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def reply(self, content):
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def do_GET(self):
        self.reply(self.server.downloads[self.path[1:]])

    def do_POST(self):
        request = self.rfile.read(int(self.headers["Content-Length"])).decode()
        answer = self.server.take_upload if UPLOAD in self.path else self.server.schedule
        self.reply(answer(request).encode())

    def log_message(self, *arguments):
        pass


class Project(ThreadingHTTPServer):
    """Hands out its jobs once, and keeps the uploads and reports under the jobs' names.

    `resources` is XML for the app version. Without it, the client must bring its own program.
    """

    def __init__(self, jobs, resources=None, preferences=""):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.folder_name = f"127.0.0.1_{self.server_port}"
        self.downloads = {"": elements(scheduler=self.url + "scheduler").encode()}
        self.uploads, self.reports = {}, {}
        self.preferences = preferences
        self.work = block("app", name="starsift")
        if resources is not None:
            self.work += self.app_version(resources)
        self.work += "".join(self.task(name, job) for name, job in jobs.items())
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def offer(self, name, content, *more):
        self.downloads[name] = content
        return block("file_info", *more, name=name, url=self.url + name, nbytes=len(content),
                     md5_cksum=hashlib.md5(content).hexdigest())

    def app_version(self, resources):
        """As BOINC's update_versions would make it from version.xml."""
        (folder,) = DIST.glob(f"project/apps/starsift/*/{PLATFORM}__starsift_mt")
        version = ElementTree.parse(folder / "version.xml")
        infos, references = [], []
        for file in version.iter("file"):
            name = file.findtext("physical_name")
            content = (folder / name).read_bytes()
            flags = flags_of(file)
            infos.append(self.offer(name, content, block("file_signature", KEY.sign(content)),
                                    "<executable/>\n" if "<main_program/>\n" in flags else ""))
            references.append(block("file_ref", *flags, file_name=name,
                                    open_name=file.findtext("logical_name", "")))
        return block("code_sign_key", KEY.public_text) + "".join(infos) + block(
            "app_version", app_identity(), resources, *references, app_name="starsift",
            api_version=version.findtext("api_version"))

    def workunit(self, name, arguments, inputs, limits):
        """`inputs` holds each file's physical name and content, by its logical name."""
        template = ElementTree.parse(DIST / "project/templates/starsift_in")
        infos, references = [], []
        for info, open_name in zip(template.iter("file_info"), template.iter("open_name")):
            file_name, content = inputs[open_name.text]
            infos.append(self.offer(file_name, content, *flags_of(info)))
            references.append(block("file_ref", file_name=file_name, open_name=open_name.text))
        return "".join(infos) + block("workunit", *references, name=name, app_name="starsift",
                                      command_line=" ".join(arguments), **limits)

    def result(self, name, workunit, upload, seconds_allowed):
        template = (DIST / "project/templates/starsift_out").read_text()
        filled = field("output_template", template).replace("<OUTFILE_0/>", upload).replace(
            "<UPLOAD_URL/>", self.url + UPLOAD)
        return filled.replace("<result>\n", "<result>\n" + app_identity() + elements(
            name=name, wu_name=workunit, report_deadline=int(time.time()) + seconds_allowed))

    def task(self, name, job):
        inputs = {logical: (f"{name}_{logical}", text.encode())
                  for logical, text in job.inputs.items()}
        return (self.workunit(name, job.arguments, inputs, LIMITS)
                + self.result(name, name, name, seconds_allowed=86400))

    def hand_out(self, request):
        work, self.work = self.work, ""
        return work

    def store(self, name, text):
        self.uploads[name] = text

    def schedule(self, request):
        answers = []
        for result in re.findall(r"<result>.*?</result>", request, re.S):
            name = field("name", result)
            self.reports[name] = Report(int(field("exit_status", result)),
                                        int(field("state", result)), field("stderr_out", result))
            answers.append(block("result_ack", name=name))
        return block("scheduler_reply", self.hand_out(request), *answers, project_name="stand-in")

    def take_upload(self, request):
        head, has_data, data = request.partition("<data>\n")
        if has_data:
            self.store(field("name", head), data)
        return block("data_server_reply", status=0, file_size=0)
