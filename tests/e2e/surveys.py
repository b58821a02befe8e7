"""Surveys as Python values."""
import csv
import io
import re
import signal

from support import STOPPED, StarsiftTest, parse_json


def lua(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {lua(each)}" for key, each in value.items()) + "}"
    if isinstance(value, (list, tuple)):
        return "{" + ", ".join(map(lua, value)) + "}"
    return str(value).lower() if isinstance(value, bool) else repr(value)


def survey_text(survey):
    return "".join(f"{key} = {lua(value)}\n" for key, value in survey.items())


def place(ra, dec, distance):
    return {"ra": ra, "dec": dec, "distance": distance}


def curved_stream(ras, decs, distances, **more):
    """With its knots at those ras, in the frame of the equator."""
    return {"pole": {"ra": 0, "dec": 90 if ras[1] > ras[0] else -90},
            "track": [place(*each) for each in zip(ras, decs, distances)], **more}


class SurveyTest(StarsiftTest):
    def write_survey(self, survey, name="survey.lua"):
        return self.write(name, survey_text(survey))

    def simulate(self, survey, count, name="stars.csv", seed=0):
        self.starsift("simulate", self.write_survey(survey, "truth.lua"), "--count", count,
                      "--seed", seed, "-o", name)
        return name

    def rows(self, name):
        return list(csv.DictReader(io.StringIO(self.read(name))))

    def report(self, command, *arguments):
        return parse_json(self.starsift(command, *arguments, "--json").stdout)[0]

    def stop(self, command, pattern):
        """Stops a command once a line of a checkpoint matches."""
        def has_saved():
            return any(re.search(b"(?m)^" + pattern, path.read_bytes())
                       for path in self.folder.glob("checkpoints/*.previous"))

        process = self.start(*command, "--checkpoint-interval", 0, "--threads", 1)
        self.wait_until(process, has_saved)
        process.send_signal(signal.SIGTERM)
        self.assertIn("goes on from its checkpoint", self.finish(process, STOPPED).stderr)
