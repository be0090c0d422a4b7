"""A rolling window with late labels: allowances, renewals, and a champion from elsewhere."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from cases import failure, passes, refusal
from repositories import commit
from suites import UPDATE

import pytest_modelquality as mq

AT = np.arange(4000)
ROWS = pd.DataFrame(
    {"id": AT + 10**6, "month": AT // 1000, "label": (AT % 20 == 0) * 1, "pred": (AT % 40 == 0) * 1}
)
OLD = ROWS[:3000]
MOVED = ROWS.assign(label=ROWS.label | (AT % 50 == 1))[1000:]  # 40 shared rows join 100 of class 1.
GATE = "predictions: p.csv\ngates:\n  - {{metric: no_regression, baseline: b.csv, {}}}\n"


@pytest.fixture(params=["memory", "engine"])
def read(request):
    def read(frame, **options):
        source = pl.from_pandas(frame).lazy() if request.param == "engine" else frame
        return mq.read_predictions(source, **options)

    return read


class TestAllowRelabelled:
    def test_late_labels_may_all_join_one_class(self, read):
        gate = mq.assert_no_regression, read(MOVED), read(OLD)
        for too_few in (None, 39, "1.9%"):
            said = refusal(*gate, allow_removed=1000, allow_relabelled=too_few)
            assert "raise allow_relabelled=" in said
        for enough in (40, "2%"):
            assert passes(*gate, allow_removed=1000, allow_relabelled=enough)

    def test_a_worse_model_still_fails(self, read):
        gate = mq.assert_recall, read(MOVED.assign(pred=0))
        assert failure(*gate, baseline=read(OLD), allow_removed="40%", allow_relabelled="20%")

    def test_a_class_cannot_be_relabelled_away(self, read):
        gate = mq.assert_no_regression, read(OLD.assign(label=0, pred=0)), read(OLD)
        assert 'Class "1"' in refusal(*gate, allow_relabelled="20%")

    def test_it_allows_no_removal(self, read):
        gate = mq.assert_no_regression, read(MOVED), read(OLD)
        assert "allow_removed=" in refusal(*gate, allow_relabelled="100%")

    @pytest.mark.parametrize(("revised", "allowed"), [(AT % 4 == 0, "25%"), (AT >= 0, "100%")])
    def test_revised_true_values(self, read, revised, allowed):
        old = ROWS.assign(label=AT % 97 + 0.5, pred=AT % 97 + AT % 3)
        models = [
            read(f, task="regression") for f in (old.assign(label=old.label + revised / 8), old)
        ]
        assert "raise allow_relabelled=" in refusal(mq.assert_no_regression, *models)
        assert passes(mq.assert_no_regression, *models, allow_relabelled=allowed)

    def test_a_tagger(self):
        was = [["a"], ["b"], ["a", "b"], []] * 50
        now = [["a", "b"]] * 40 + was[40:]
        models = [mq.Predictions(one, was, ids=range(200), task="multilabel") for one in (now, was)]
        assert "raise allow_relabelled=" in refusal(mq.assert_no_regression, *models)
        assert passes(mq.assert_no_regression, *models, allow_relabelled=30)

    @pytest.mark.parametrize("value", [0.2, -1, "101%", True, "many"])
    def test_what_is_no_number_of_rows(self, value):
        old = mq.read_predictions(OLD)
        said = refusal(mq.assert_no_regression, old, old, allow_relabelled=value)
        assert said.startswith("allow_relabelled takes")


class TestRenewal:
    @pytest.fixture
    def renew(self, project):
        project.write("modelquality.yaml", GATE.format("by: month"))
        mq.write_baseline(mq.read_predictions(OLD), project.root / "b.csv")
        commit(project.root)

        def renew(rows):
            rows.to_csv(project.root / "p.csv", index=False)
            mq.write_baseline(mq.read_predictions(rows), project.root / "b.csv")
            run = project.pytest("--modelquality-base=HEAD", "--modelquality-json=r.json")
            assert run.returncode == 0
            conceded = json.loads(project.read("r.json"))["concessions"]
            return {one["kind"]: one["text"] for one in conceded}

        return renew

    def test_the_same_model_drops_nothing_though_a_slice_is_new(self, renew, project):
        rows = "1,000 rows added, 1,000 rows removed, 40 rows relabelled"
        ((kind, text),) = renew(MOVED).items()
        assert (kind, text.endswith(rows)) == ("renewed baseline", True)
        assert rows in project.run("modelquality", "history", "b.csv").stdout

    @pytest.mark.parametrize(
        "rows",
        [MOVED.assign(pred=0), ROWS[2500:], OLD[:1000], OLD.query("label == 0 or month == 0")],
        ids=["worse", "mostly-new", "mostly-gone", "a-class-mostly-gone"],
    )
    def test_a_fall_or_too_little_to_tell_is_an_accepted_drop(self, renew, rows):
        assert "accepted drop" in renew(rows)

    def test_overwritten_labels_are_an_excused_drop(self, renew):
        wrong = OLD.label | (OLD.id % 5 == 1)
        assert "excused drop" in renew(OLD.assign(label=wrong, pred=wrong))

    def test_a_raised_allowance_is_a_loosened_gate(self, renew, project):
        project.write("modelquality.yaml", GATE.format("by: month, allow_relabelled: 5%"))
        assert "allow_relabelled (none) -> 5%" in renew(OLD)["loosened gate"]

    def test_several_runs(self, project):
        project.write(
            "modelquality.yaml", GATE.format("").replace("b.csv", "[a.csv, b.csv, c.csv]")
        )
        for seed, name in enumerate("xyz"):
            run = MOVED.assign(pred=MOVED.pred | (MOVED.id == 10**6 + 1502 + seed))
            run.to_csv(project.root / f"{name}.csv", index=False)
        runs = [OLD.assign(pred=OLD.pred | (OLD.id == 10**6 + 1502 + seed)) for seed in range(3)]
        paths = [project.root / f"{name}.csv" for name in "abc"]
        mq.write_baseline(list(map(mq.read_predictions, runs)), paths)
        said = project.run("modelquality", "renew", "x.csv", "y.csv", "z.csv").stdout
        assert ("1,000 rows removed, 40 rows relabelled" in said, "could not" in said) == (
            True,
            False,
        )


def test_show_takes_the_allowances(project):
    OLD.to_csv(project.root / "b.csv", index=False)
    MOVED.to_csv(project.root / "p.csv", index=False)
    flags = "--baseline=b.csv", "--allow-removed=40%", "--allow-relabelled=40"
    assert "would pass" in project.run("modelquality", "show", "p.csv", *flags).stdout


class TestChampion:
    @pytest.fixture
    def gates(self, project):
        project.write("gates/modelquality.yaml", GATE.format("where: {month: {min: 1}}"))
        return project.root / "gates" / "modelquality.yaml"

    def test_each_kind_of_champion(self, gates, project, monkeypatch):
        monkeypatch.chdir(project.root)
        ROWS.to_csv("champion.csv", index=False)
        for champion in (ROWS, mq.read_predictions(ROWS), project.root / "champion.csv"):
            assert mq.check(gates, ROWS.copy(), baseline=champion).passed
            assert not mq.check(gates, ROWS.assign(pred=0), baseline=champion).passed

    def test_it_is_cut_where_the_gate_cuts(self, gates):
        gates.write_text("gates: [{metric: recall, baseline: b.csv, at_threshold: 0.2}]")
        champion = mq.Predictions(ROWS.label, y_score=0.1 + 0.3 * ROWS.label)
        worse = mq.Predictions(ROWS.label, y_score=0.1 + 0.3 * ROWS.pred)
        assert not mq.check(gates, worse, baseline=champion).passed

    def test_a_file_that_would_ignore_it_is_refused(self, gates):
        gates.write_text("gates: [{metric: accuracy, min: 0.5}]")
        assert "no gate has a baseline" in refusal(mq.check, gates, ROWS, baseline=ROWS)

    def test_a_missing_one_is_not_for_an_update_to_write(self, gates):
        assert "Check the path" in refusal(mq.check, gates, ROWS, baseline="absent.csv")

    def test_an_update_writes_nothing(self, gates, project):
        project.write(
            "test_it.py",
            """
            import pytest_modelquality as mq

            def test_it():
                assert not mq.check("gates/modelquality.yaml", "new.csv", baseline="old.csv")
            """,
        )
        gates.write_text(GATE.format(""))
        assert project.pytest("test_it.py", UPDATE).returncode == 0
        assert not list(project.root.rglob("b.csv"))
