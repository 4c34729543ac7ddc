"""Runs that several of the page's tests look at."""

from tests.shared_files import ROOT

EXAMPLES = ROOT / "examples"


def text_file(folder, text, name="graph.pir"):
    path = folder / name
    path.write_text(text, "utf-8")
    return path


def steps_of(server, run):
    return server.get(f"/runs/{run['id']}/steps", limit=1000)["items"]


def pass_named(run, name):
    return next(each for each in run["passes"] if each["name"] == name)


def last_step(entry):
    return entry["first_step"] + entry["steps"] - 1
