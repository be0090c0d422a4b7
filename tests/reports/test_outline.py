import json

import pytest
from msgspec.structs import replace
from records import check, data, every_report, gate, run_of, terminal

from pytest_modelquality.base.results import Concession, Entry
from pytest_modelquality.reports import github
from pytest_modelquality.reports.files import KINDS, ReportFile
from pytest_modelquality.reports.json_report import json_report
from pytest_modelquality.reports.outline import Detail, Outline

CONCESSION = Concession("loosened gate", "gates.yaml", 4, "min 0.7 to 0.5")


def test_a_find_is_in_every_report_once_whether_its_gate_passed_or_not():
    for value in (0.9, 0.1):
        run = run_of(gate("a", check(value=value), finds=["tablets got worse"]))
        texts = [*every_report(run), "\n".join(terminal(run, -1)), *github.annotations(run)]
        assert [text.count("tablets got worse") for text in texts] == [1] * 5
        assert json.loads(json_report(run))["finds"][0]["text"] == "tablets got worse"


def test_concessions_come_before_failures():
    run = run_of(gate("a", check("mcc", 0.1)), concessions=[CONCESSION])
    for text in [*every_report(run), "\n".join(terminal(run, -1))]:
        assert text.index("loosened gate: min 0.7 to 0.5 (gates.yaml:4)") < text.index("mcc")
    assert github.annotations(run)[0].startswith("::warning file=gates.yaml,line=4,")
    assert json.loads(json_report(run))["concessions"][0]["line"] == 4


def test_a_report_with_concessions_can_be_replaced(tmp_path):
    for kind in KINDS:
        file = ReportFile(kind, tmp_path / kind)
        file.write(file.render(run_of(gate("a"), concessions=[CONCESSION] * 2)))
        file.claim()
        assert "loosened" not in file.path.read_text(encoding="utf-8")


def test_the_closest_check_is_closest_for_its_size():
    dollars, recall = check("revenue", 1_010_000, 1_000_000), check("recall", 0.6, 0.5)
    for text in every_report(run_of(gate("a", recall), gate("b", dollars))):
        assert "Closest to failing: revenue at 1,010,000" in text


def test_skipped_gates_and_expected_failures_give_their_reasons():
    known = replace(gate("a", check(value=0.1)), test_outcome="xfailed", reason="relabelling")
    run = run_of(known, skipped=[Entry("f::b", "f", 1, test_outcome="skipped", reason="no GPU")])
    for text in every_report(run):
        assert "expected to fail: relabelling" in text
        assert "b: no GPU" in text
        assert "1 gate skipped" in text


def test_data_sets_of_one_name_are_told_apart():
    run = run_of(*(gate(test, on=data("predictions", key)) for test, key in ("a1", "b2", "b3")))
    for text in every_report(run):
        for title in ("of a", "of b", "of b, no. 2"):
            assert f"predictions (100 rows) {title}" in text


def test_what_is_left_out_is_said():
    run = run_of(*(gate(f"t{n}", check(value=0.1), on=data(f"{n % 8}.csv")) for n in range(25)))
    _, markdown, page = every_report(run)
    assert "5 more gates failed" in markdown
    assert "5 more gates failed" in page
    assert page.count("Only the first 6 data sets have pictures.") == 2


def test_each_of_two_baselines_is_named():
    run = run_of(gate("a", baseline=data("old.csv")), gate("b", baseline=data("older.csv")))
    for text in every_report(run):
        assert "baseline: old.csv" in text
        assert "baseline: older.csv" in text


def test_the_pages_give_the_time_and_the_commit():
    run = run_of(gate("a"), started="2026-03-04T05:06:07+00:00", commit="0123456789abcdef")
    for text in every_report(run)[1:]:
        assert "2026-03-04 05:06 UTC, commit 0123456789" in text


def test_drops_are_cut_within_their_kind_and_edits_of_gates_never():
    kinds = ["loosened gate"] * 25 + ["accepted drop"] * 25 + ["renewed baseline"]
    run = run_of(
        gate("a"), concessions=[Concession(k, "g", n, "text") for n, k in enumerate(kinds)]
    )
    lines = [line.partition(":")[0] for line in Outline(run, Detail.FAILURES).concessions]
    assert lines == [*kinds[:45], "and 5 more, which -v and --modelquality-json list", kinds[-1]]


def models(failing):
    for n in range(12):
        entry = gate("f1", check(value=0.1 if n in failing else 0.9), on=data(f"m{n}/p.csv"))
        yield replace(entry, test=f"m{n}/gates.yaml::f1", file=f"m{n}/gates.yaml")


def test_many_models_get_a_line_each_and_their_names_in_the_headings():
    broken = Entry("x/gates.yaml::f1", "x/gates.yaml", 1, error="no file", test_outcome="failed")
    run = run_of(*models(failing=[7]), broken)
    _, markdown, page = every_report(run)
    opening = markdown.partition("###")[0]
    assert "| **NOT CHECKED** | x/gates.yaml | 1 gate |" in opening
    assert "| **FAILED** | m7/p.csv | 1 of 1 gate failed: recall = 0.100" in opening
    assert opening.count("| passed | m") == 11
    assert "- x/gates.yaml::f1: no file" in markdown.replace("<!-- -->", "")
    assert "### Failed: f1 on m7/p.csv" in markdown
    assert markdown.partition("<details>")[0].count("### Checks on") == 1
    assert "<h3>m7/p.csv: recall = 0.100" in page
    assert page.index("m11/p.csv") < page.index("What failed")
    assert terminal(run)[-3].startswith("failed m7/p.csv")
    assert any("title=m7/gates.yaml%3A%3Af1" in line for line in github.annotations(run))


def test_the_closest_of_many_models_is_named():
    assert Outline(run_of(*models(failing=[])), Detail.PAGE).closest.endswith("m0/gates.yaml::f1.")


@pytest.mark.parametrize("ending", ["passed", "xfailed"])
def test_an_expected_failure_does_not_speak_for_the_model(ending):
    checks = check("bad", 0.1), check("near", 0.501)
    meant = gate("meant", *checks, on=data("broken.csv"), finds=["tablets got worse"])
    run = run_of(gate("a", check("far"), check("mid", 0.7)), replace(meant, test_outcome=ending))
    for text in every_report(run):
        assert "Closest to failing: mid at" in text
        assert "4 checks: 1 failed as expected, 3 passed" in text
        assert "tablets" not in text
    report = json.loads(json_report(run))
    assert [one["expected_to_fail"] for one in report["checks"]] == [False, False, True, True]
    assert report["finds"] == github.annotations(run) == []
