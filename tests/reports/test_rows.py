"""Which rows a failure blames, how it names them, and the numbers beside them."""

import re

import numpy as np
import pandas as pd
import pytest
from cases import failure
from records import check

import pytest_modelquality as mq
from pytest_modelquality.cli.main import main
from pytest_modelquality.reports.phrases import cells

ROW = np.arange(600)


def prices(errors, **options):
    truth = 1000.0 * (1 + np.arange(len(errors)))
    return mq.Predictions(truth, truth + errors, task="regression", **options)


def test_ids_are_in_pytests_own_text_and_in_no_report(project):
    project.write("test_model.py", """
        import pytest_modelquality as mq
        def test_model():
            ids = [f"customer-{n}" for n in range(4)]
            mq.assert_accuracy(mq.Predictions([0, 1, 1, 0], [0, 0, 1, 0], ids=ids), min=0.9)
    """)  # fmt: skip
    flags = [f"--modelquality-{kind}=r.{kind}" for kind in ("html", "markdown", "json")]
    run = project.pytest(*flags, "--junitxml=r.xml")
    assert "of 1: id customer-1" in run.stdout
    assert "of 1: id customer-1" in project.read("r.xml")
    for kind in ("html", "markdown"):
        assert "of 1: position 1 (counting from 0)" in project.read(f"r.{kind}")
    assert not any("customer" in project.read(f"r.{kind}") for kind in ("html", "markdown", "json"))


def test_rows_that_are_fine_are_not_blamed():
    items = mq.Predictions.from_values({"ok": [1, 0, 1, 1]}, ids=list("abcd"))
    assert failure(mq.assert_mean, items, min=0.9).endswith("lower it most: id b")
    preds = prices(np.array([0.5, 9, -20, -0.2]), ids=list("abcd"))
    assert failure(mq.assert_within, preds, abs=1, min=0.9).endswith("errors: ids c, b")
    assert failure(mq.assert_bias, preds, min=-1).endswith("errors: id c")


@pytest.mark.parametrize("gate", [mq.assert_max_error, mq.assert_mae, mq.assert_rmse])
def test_rows_within_a_limit_on_errors_are_not_blamed(gate):
    preds = prices(np.array([4, 9, -20, -0.2]), ids=list("abcd"))
    assert failure(gate, preds, max=5).endswith("errors: ids c, b")


def test_rmsle_blames_the_rows_that_are_furthest_off_for_their_size():
    preds = mq.Predictions([10, 1e6], [200, 1.01e6], task="regression", ids=["cheap", "dear"])
    assert failure(mq.assert_rmsle, preds, max=0.2).endswith("errors: id cheap")


def test_wrong_rows_are_not_blamed_for_a_limit_that_mending_them_would_not_meet():
    ids, ends = [f"row-{n}" for n in range(4)], {"low": [0] * 4, "high": [3500] * 4}
    labels = mq.Predictions([0, 1, 1, 1], [0, 0, 1, 1], ids=ids)
    numbers = prices(np.ones(4), ids=ids, columns=ends)
    assert "row-" not in failure(mq.assert_support, labels, min=5)
    assert "row-" not in failure(mq.assert_recall, labels, cls=1, max=0.5)
    assert "row-" not in failure(mq.assert_mae, numbers, min=2)
    assert "row-" not in failure(mq.assert_coverage, numbers, lower="low", upper="high", max=0.5)


def test_a_sentence_about_one_slice_names_it():
    shops, errors = {"shop": ROW % 2}, 10.0 + ROW % 2
    text = failure(mq.assert_mae, prices(errors, columns=shops), max=5, by="shop")
    assert "The bias (prediction less truth) in shop=1 is 11.000" in text
    items = mq.Predictions.from_values({"ms": errors}, columns=shops)
    assert "Across 300 items in shop=1, ms" in failure(mq.assert_mean, items, max=5, by="shop")


def test_a_class_in_which_no_row_changed_is_not_listed_as_changed():
    truth = ROW % 3
    old, new = (mq.Predictions(truth, pred) for pred in (truth, np.where(truth == 2, 0, truth)))
    table = failure(mq.assert_no_regression, new, old).partition("rows that changed:")[2]
    assert re.findall(r"^  (\d) ", table, re.MULTILINE) == ["2"]


def test_a_small_bias_is_written_like_its_large_tolerance():
    row = cells(check("bias", value=76.344, baseline=95.43, min=None, tolerance=25053.953))
    assert (row.value, row.limit) == ("95 -> 76", "drop <= 25,054 or noise")


def test_rows_that_were_only_overtaken_did_not_break():
    truth = ROW % 2
    old = 0.1 + truth / 2 + ROW / 6000
    new = np.where(np.isin(ROW, ROW[1:80:2]), 0.01, old)
    diff = mq.compare(*(mq.Predictions(truth, truth, y_score=score) for score in (new, old)))
    assert sorted(diff.broken.row) == list(range(1, 80, 2))
    assert diff.broken.old_score.tolist() == old[diff.broken.row].tolist()
    assert set(diff.broken.new_score) == {0.01}


def test_a_failure_counts_the_worse_rows_once_and_gives_its_numbers_alike():
    text = failure(mq.assert_no_regression, prices(ROW * 0 - 55587.4), prices(ROW * 0 + 1947.829))
    assert "The bias went from 1,948 to -55,587." in text
    assert re.findall(r"\d+ (?:more|rows got worse)", text) == ["600 rows got worse"]


def test_a_scans_row_has_its_limit():
    shops = {"shop": ROW % 6}
    old, new = prices(ROW * 0 + 10.0), prices(np.where(ROW % 6, 10.0, 12), columns=shops)
    checks = mq.compare(new, old, scan=["shop"]).checks.set_index("metric")
    assert checks.loc["scan", "drop"] == pytest.approx(2)
    assert checks.loc["scan", "tolerance"] == pytest.approx(0.05 * 10)


def test_skewed_items_are_spread_over_the_bands():
    seconds = np.random.default_rng(0).lognormal(0, 2, 1000)
    text = failure(mq.assert_mean, mq.Predictions.from_values({"seconds": seconds}), max=1)
    assert re.findall(r" to [\d,.]+ +(\d+)$", text, re.MULTILINE) == [
        "10",
        "90",
        "150",
        "250",
        "250",
        "150",
        "50",
        "40",
        "10",
    ]


def test_a_note_on_added_items_does_not_speak_of_labels():
    old, new = (
        mq.Predictions.from_values({"ok": ROW[:n] % 2}, ids=ROW[:n] ** 2, better="higher")
        for n in (500, 600)
    )
    text = repr(mq.compare(new, old))
    assert "100 added since and left out" in text
    assert "label" not in text


def test_intervals_that_narrowed_are_shown_by_their_coverage():
    def forecast(room):
        truth = 1000.0 * (1 + ROW)
        middle = truth + np.where(ROW % 4, 0, 5)
        return prices(middle - truth, columns={"low": middle - room, "high": middle + room})

    text = failure(mq.assert_coverage, forecast(1), lower="low", upper="high", baseline=forecast(9))
    assert "150 of 600 true values are below their interval, and 0 above." in text
    assert re.search(r"old coverage +new coverage.*\n.* 60 +1.000 +0.750 ", text)


def test_show_fits_the_terminal_and_its_page_names_the_slice(project, monkeypatch, capsys):
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("COLUMNS", "80")
    wide = {f"feature_{n}": "some text" for n in range(90)}
    rows = pd.DataFrame({"id": ROW, "label": ROW % 2, "note": "x" * 25, "shop": ROW % 5, **wide})
    rows.assign(pred=rows.label).to_json("old.json", orient="records")
    rows.assign(pred=rows.label ^ (rows.shop == 3)).to_json("new.json", orient="records")
    assert main(["show", "new.json", "--baseline=old.json", "--broken", "--html=r.html"]) == 0
    table = capsys.readouterr().out.partition("broken rows in")[2]
    assert max(map(len, table.splitlines())) <= 80
    assert re.search(r"new  shop +note.*\d+ more columns", table, re.DOTALL)
    page = project.read("r.html")
    assert ("For shop=3," in page, "modelquality show" in page) == (True, False)
