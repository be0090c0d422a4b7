"""--modelquality-base: what a change has allowed itself leads every report."""

import json
import shutil

import pandas as pd
import pytest
from repositories import commit, git
from suites import ON_GITHUB, REPORTS, UPDATE, Page

from pytest_modelquality import read_predictions, write_baseline

BASE = "--modelquality-base=main"
GATES = """
    predictions: p.csv
    gates:
      - {metric: accuracy, min: 0.9}
      - {metric: no_regression, baseline: b.csv}
"""


@pytest.fixture
def change(project):
    """A branch off a main that gates the old model. The project is in a folder of its own."""
    root, project.root = project.root, project.root / "model"
    project.write("modelquality.yaml", GATES)
    for name in ("old.csv", "new.csv"):
        shutil.move(root / name, project.root)
    predict(project, "old.csv")
    accept(project, "old.csv")
    commit(root)
    git(root, "checkout", "-b", "change")
    return project


def predict(project, source):
    shutil.copyfile(project.root / source, project.root / "p.csv")


def accept(project, source, name="b.csv"):
    write_baseline(read_predictions(project.root / source), project.root / name)


def review(project, *arguments):
    run = project.pytest(BASE, "--modelquality-json=r.json", *arguments)
    report = json.loads(project.read("r.json"))
    return run.returncode, [f"{one['kind']}: {one['text']}" for one in report["concessions"]]


def test_a_change_that_allows_itself_nothing_just_passes(change):
    git(change.root, "mv", "b.csv", "c.csv")
    git(change.root, "mv", "modelquality.yaml", "a.modelquality.yml")
    change.write("a.modelquality.yml", GATES.replace("b.csv", "c.csv").replace("0.9", "0.91"))
    change.write("new.modelquality.yaml", GATES.replace("b.csv", "c.csv"))
    assert review(change) == (0, [])


def test_accepted_drops_lead_every_report_under_xdist(change):
    predict(change, "new.csv")
    accept(change, "new.csv")
    change.write("modelquality.yaml", GATES.replace("0.9", "0.8"))
    commit(change.root.parent)
    for workers in ("-n0", "-n2"):  # The second run must know the first one's reports for its own.
        run = change.pytest(BASE, "-q", workers, *REPORTS, **ON_GITHUB)
        assert run.returncode == 0
    report = json.loads(change.read("out/r.json"))
    check = next(check for check in report["checks"] if check["label"] == "recall[C]")
    assert (check["verdict"], check["accepted"], check["baseline"]) == ("updated", True, 0.8)
    markdown = [change.read(name).replace("\\", "") for name in ("out/r.md", "summary.md")]
    for text in (run.stdout, *markdown, Page(change.read("out/r.html")).text):
        assert "Model quality: passed, with " in text
        assert "recall[C] 0.800 -> 0.000" in text.replace("&gt;", ">")
        assert "accuracy: min 0.9 -> 0.8" in text.replace("&gt;", ">")
    assert "::warning file=model/modelquality.yaml,line=4" in run.stdout


def test_a_model_worse_than_its_renewed_baseline_still_fails(change):
    pd.read_csv(change.root / "old.csv").eval("y_pred = y_true").to_csv(change.root / "best.csv")
    accept(change, "best.csv")
    status, conceded = review(change)
    assert (status, [text.partition(":")[0] for text in conceded]) == (1, ["renewed baseline"])


def test_a_baseline_renewed_with_a_worse_model_than_todays_is_an_accepted_drop(change):
    worse = pd.read_csv(change.root / "old.csv").replace({"y_pred": {"C": "A"}})
    worse.to_csv(change.root / "worse.csv", index=False)
    accept(change, "worse.csv")
    status, conceded = review(change)
    assert (status, "accepted drop: b.csv: recall[C] 0.800 -> 0.000" in conceded) == (0, True)


def test_hard_rows_dropped_from_model_and_baseline_alike_are_an_accepted_drop(change):
    rows = pd.read_csv(change.root / "old.csv").query("y_true == y_pred")
    rows.to_csv(change.root / "p.csv", index=False)
    accept(change, "p.csv")
    status, (first, *_) = review(change)
    assert (status, first.startswith("accepted drop"), "77 rows" in first) == (0, True, True)


def test_a_renewal_says_how_the_test_set_changed(change):
    rows = pd.read_csv(change.root / "old.csv")
    rows.loc[rows.index[rows.y_true != rows.y_pred][:2], "y_true"] = rows.y_pred
    grown = pd.concat([rows, rows[::10].eval("id = id + 1000")])
    grown.to_csv(change.root / "p.csv", index=False)
    accept(change, "p.csv")
    status, (only,) = review(change)
    assert (status, only.rpartition("; ")[2]) == (0, "100 rows added, 2 rows relabelled")


def test_an_update_is_held_against_the_base_and_not_the_last_update(change):
    predict(change, "new.csv")
    accept(change, "new.csv")
    assert "accepted drop: b.csv: recall[C] 0.800 -> 0.000" in review(change, UPDATE)[1]


def test_a_renewed_baseline_is_listed_though_its_gate_is_not_selected(change):
    accept(change, "new.csv")
    assert review(change, "-k", "accuracy") == (
        0,
        ["renewed baseline: b.csv: no gate that passed compared it with the old one"],
    )


def test_deleted_gates_and_baselines_are_listed(change):
    git(change.root, "rm", "modelquality.yaml", "b.csv", "new.csv")
    assert review(change)[1] == [
        "removed gate: {metric: accuracy, min: 0.9}",
        "removed gate: {metric: no_regression, baseline: b.csv}",
        "removed baseline: b.csv",
    ]


def test_the_gates_of_a_file_that_can_no_longer_be_read_are_removed(change):
    change.write("modelquality.yaml", "gates: [")
    assert [text.partition(":")[0] for text in review(change)[1]] == ["removed gate"] * 2


def test_gates_moved_to_where_pytest_does_not_look_are_removed(change):
    (change.root / "build").mkdir()
    git(change.root, "mv", "modelquality.yaml", "build")
    assert [text.partition(":")[0] for text in review(change)[1]][1:] == ["removed gate"] * 2


def test_a_gate_moved_to_a_file_that_does_not_run_is_removed(change):
    accuracy = "      - {metric: accuracy, min: 0.9}\n"
    change.write("slow.modelquality.yaml", GATES.replace(accuracy, ""))
    commit(change.root.parent)
    change.write("slow.modelquality.yaml", GATES)
    change.write("modelquality.yaml", GATES.replace(accuracy, ""))
    assert review(change, "--modelquality-base=HEAD", "modelquality.yaml") == (
        0,
        ["removed gate: {metric: accuracy, min: 0.9}"],
    )


def test_links_are_followed_as_they_were(change):
    for name, target in {"b.csv": "v1.csv", "modelquality.yaml": "gates.txt"}.items():
        (change.root / name).rename(change.root / target)
        (change.root / name).symlink_to(target)
    commit(change.root.parent)
    predict(change, "new.csv")
    accept(change, "new.csv", "v2.csv")
    (change.root / "b.csv").unlink()
    (change.root / "b.csv").symlink_to("v2.csv")
    change.write("gates.txt", GATES.replace("0.9", "0.8"))
    assert {
        "accepted drop: v2.csv: recall[C] 0.800 -> 0.000",
        "loosened gate: accuracy: min 0.9 -> 0.8",
    } <= set(review(change, "--modelquality-base=HEAD")[1])


def test_baselines_that_cannot_be_held_against_an_older_one_are_listed(change):
    change.write("shards/a.csv", change.read("old.csv"))
    commit(change.root.parent)
    predict(change, "new.csv")
    change.write("shards/a.csv", change.read("new.csv"))
    accept(change, "new.csv", "c.csv")
    change.write(
        "test_model.py",
        """
        from pytest_modelquality import assert_no_regression, read_predictions

        def test_model():
            for baseline in ("shards", "c.csv"):
                assert_no_regression(read_predictions("p.csv"), baseline)
        """,
    )
    assert review(change, "--modelquality-base=HEAD", "test_model.py")[1] == [
        "renewed baseline: shards/a.csv: no gate that passed compared it with the old one",
        "new baseline: c.csv: not verified, since git has no older one to compare it with",
    ]


def test_a_ref_that_git_does_not_know_is_a_usage_error(change):
    run = change.pytest("--modelquality-base=mian", "--modelquality-json=r.json")
    assert (run.returncode, 'git knows no commit "mian"' in run.stdout) == (4, True)
    assert json.loads(change.read("r.json"))["verdict"] == "incomplete"


def test_gates_that_differ_only_in_their_rows_are_each_listed_and_told_apart(change):
    def gate(limit):
        each = (f"{{metric: accuracy, where: {{y_true: {name}}}, min: {limit}}}" for name in "ABC")
        change.write("modelquality.yaml", f"predictions: p.csv\ngates: [{', '.join(each)}]")

    gate(0.7)
    commit(change.root.parent)
    gate(0.6)
    assert review(change, "--modelquality-base=HEAD")[1] == [
        f"loosened gate: accuracy {{where: {{y_true: {name}}}}}: min 0.7 -> 0.6" for name in "ABC"
    ]


def test_a_gate_file_that_moves_beside_a_worse_baseline_is_loosened(change):
    (change.root / "sub").mkdir()
    git(change.root, "mv", "modelquality.yaml", "sub")
    change.write("sub/modelquality.yaml", GATES.replace("p.csv", "../p.csv"))
    predict(change, "new.csv")
    accept(change, "new.csv", "sub/b.csv")
    status, (first, second) = review(change)
    assert (status, first) == (0, "loosened gate: no_regression: baseline b.csv -> sub/b.csv")
    assert second.startswith("new baseline: sub/b.csv: not verified")


@pytest.mark.parametrize(("kind", "flags"), [("untracked", []), ("new", []), ("new", [UPDATE])])
def test_a_baseline_that_git_does_not_hold_is_in_the_verdict(change, kind, flags):
    git(change.root, "rm", "b.csv")
    change.write(".gitignore", "b.csv" if kind == "untracked" else "")
    commit(change.root.parent)
    if not flags:
        accept(change, "old.csv")
    run = change.pytest("--modelquality-base=HEAD", "-q", *flags)
    assert f"Model quality: passed, with 1 {kind} baseline (not verified)." in run.stdout


def test_a_link_into_a_cache_is_read_and_never_written_through(change):
    cached = change.root.parent / "0f3a"
    (change.root / "b.csv").rename(cached)
    (change.root / "b.csv").symlink_to(cached)
    before = cached.read_bytes()
    assert change.pytest().returncode == 0
    predict(change, "new.csv")
    run = change.pytest(UPDATE)
    assert (run.returncode, "dvc unprotect" in run.stdout, cached.read_bytes()) == (1, True, before)


def test_labels_that_were_overwritten_are_listed(change):
    rows = pd.read_csv(change.root / "old.csv")
    rows[["id", "y_pred"]].to_csv(change.root / "p.csv", index=False)
    rows[["id", "y_true"]].to_csv(change.root / "t.csv", index=False)
    gates = "predictions: {path: p.csv, truth: t.csv}\ngates: [{metric: accuracy, min: 0.9}]"
    change.write("modelquality.yaml", gates)
    commit(change.root.parent)
    assert review(change, "--modelquality-base=HEAD") == (0, [])
    rows.eval("y_true = y_pred")[["id", "y_true"]].to_csv(change.root / "t.csv", index=False)
    status, (only,) = review(change, "--modelquality-base=HEAD")
    assert (status, only.startswith("changed truth: t.csv")) == (0, True)


def test_a_hook_in_a_linked_worktree_sees_what_a_run_by_hand_does(change, tmp_path_factory):
    linked = tmp_path_factory.mktemp("linked")
    git(change.root, "worktree", "add", linked)
    change.root = linked / "model"
    predict(change, "new.csv")
    accept(change, "new.csv")
    folder = git(linked, "rev-parse", "--absolute-git-dir")
    run = change.pytest(BASE, GIT_DIR=folder, GIT_INDEX_FILE=f"{folder}/index")
    assert "accepted drop: b.csv: recall[C] 0.800 -> 0.000" in run.stdout


def test_converted_line_ends_change_no_baseline_and_no_id(change):
    rows = pd.read_csv(change.root / "old.csv")
    rows["id"] = [f"a{end}{n}" for n in range(500) for end in ("\n", "\r\n")]
    rows.to_json(change.root / "p.jsonl", orient="records", lines=True)
    change.write("modelquality.yaml", GATES.replace("p.csv", "p.jsonl"))
    accept(change, "p.jsonl")
    commit(change.root.parent)
    (change.root / "b.csv").unlink()
    git(change.root, "config", "core.autocrlf", "true")
    git(change.root, "checkout", "b.csv")
    converted = (change.root / "b.csv").read_bytes()
    assert converted.endswith(b"\r\n")
    for flags in [], [UPDATE]:
        assert review(change, "--modelquality-base=HEAD", *flags) == (0, [])
    assert (change.root / "b.csv").read_bytes() == converted


def test_each_run_of_a_baseline_is_watched(change):
    def store(name, spoilt):
        rows = pd.read_csv(change.root / "old.csv")
        rows.loc[:spoilt, "y_pred"] = "B"
        write_baseline(read_predictions(rows), change.root / name)

    for spoilt, name in enumerate(["a.csv", "b.csv", "c.csv"]):
        store(name, spoilt + 3)
    change.write(".gitignore", "c.csv")
    change.write("modelquality.yaml", GATES.replace("b.csv", "[a.csv, b.csv, c.csv]"))
    commit(change.root.parent)
    store("b.csv", 9)
    status, conceded = review(change, "--modelquality-base=HEAD")
    named = {": ".join(text.split(": ")[:2]) for text in conceded}
    assert (status, {"renewed baseline: b.csv", "untracked baseline: c.csv"} <= named) == (0, True)
