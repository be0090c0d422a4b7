"""A project's life, from `init` to `history`, for each kind of model."""

import json
from pathlib import Path

import yaml
from checklist.tasks import every_task
from checklist.ways import command, flags, saved
from jsonschema import Draft7Validator
from repositories import commit

from pytest_modelquality import check


@every_task
def test_gates_start_tighten_and_are_seen_to_give_way(task, project):
    def predict(skill):
        saved(task.model(skill, rows=600).assign(region=["EU", "US"] * 300), "p.csv")

    file, init = Path("modelquality.yaml"), ["init", "p.csv", "--scan=region", *flags(task)]
    predict(skill=1)
    assert command(*init)[0] == 0
    written = yaml.safe_load(file.read_text())
    assert list(Draft7Validator(json.loads(command("schema")[1])).iter_errors(written)) == []
    assert written["predictions"].get("task", "classification") == task.name
    assert (written["gates"][-1]["scan"], check(file).passed) == (["region"], True)

    predict(skill=1.8)
    assert (command("tighten")[0], check(file).passed) == (0, True)
    commit(project.root)

    predict(skill=0.6)
    assert not check(file).passed
    file.unlink()
    Path("baselines/model.csv").unlink()
    command(*init)
    run = project.pytest("--modelquality-base=HEAD", "--modelquality-json=r.json")
    kinds = {one["kind"] for one in json.loads(project.read("r.json"))["concessions"]}
    assert (run.returncode, kinds) == (0, {"accepted drop", "loosened gate", "renewed baseline"})

    status, history = command("history", "baselines/model.csv")
    lines = [line for line in history.splitlines() if not line.startswith("The largest fall")]
    assert (status, len(lines)) == (0, 4)  # With the header and a note.
