"""The slice that got worse: what is found, what blocks, and what a report may say of it."""

from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from cases import failure, refusal

import pytest_modelquality as mq

ROWS = 6000


@pytest.fixture
def facts():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "client": random.choice(["web", "phone", "watch"], ROWS, p=[0.6, 0.37, 0.03]),
            "region": random.choice(list("NSEW"), ROWS),
            "age": random.integers(18, 90, ROWS),
            "store": random.integers(20, size=ROWS),
        }
    )


def frames(facts, hurt, rate=0.6, seed=1):
    """Two models that err on a tenth of the rows, but for the new one's `hurt` rows."""
    random = np.random.default_rng(seed)
    label = random.integers(2, size=len(facts))
    was, fresh, is_redrawn = random.random((3, len(facts))) < 0.1
    now = np.where(hurt, random.random(len(facts)) < rate, np.where(is_redrawn, fresh, was))
    facts = facts.assign(id=np.arange(len(facts)), label=label)
    return facts.assign(pred=label ^ now), facts.assign(pred=label ^ was)


def models(facts, hurt, rate=0.6, seed=1, **options):
    return [mq.read_predictions(one, **options) for one in frames(facts, hurt, rate, seed)]


def found(new, old, **keywords):
    return mq.compare(new, old, **keywords).slices["slice"].tolist()


def scan_checks(new, old, **keywords):
    checks = mq.compare(new, old, **keywords).checks
    return checks[checks.metric == "scan"]


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("client == 'watch'", "client=watch"),
        ("store == 7", "store=7"),
        ("age > 82", "age>82"),
        ("age > 46 and age <= 53", "age>46, age<=53"),
        ("region == 'E' and age > 75", "region=E, age>75"),
    ],
)
def test_a_planted_slice_is_the_one_find(facts, query, name):
    assert found(*models(facts, facts.eval(query))) == [name]


def test_two_bugs_are_two_finds(facts):
    hurt = facts.eval("client == 'watch' or store == 7")
    assert sorted(found(*models(facts, hurt))) == ["client=watch", "store=7"]


@pytest.mark.parametrize("column", ["age", "client"])
def test_blanks_are_a_slice(facts, column):
    hurt = facts.store == 7
    facts = facts.drop(columns="store").assign(**{column: facts[column].mask(hurt)})
    assert found(*models(facts, hurt)) == [f"{column}=(blank)"]


def test_times_are_cut_as_numbers_are(facts):
    days = facts.assign(day=pd.Timestamp("2024-01-01") + pd.to_timedelta(facts.pop("store"), "D"))
    assert found(*models(days, days.day > "2024-01-18")) == ["day>2024-01-18"]


def test_equal_models_have_no_slice(facts):
    assert [seed for seed in range(20) if found(*models(facts, False, seed=seed))] == []


def test_a_fall_in_all_rows_alike_is_no_slice(facts):
    assert found(*models(facts, True, rate=0.3)) == []


def test_z_and_the_drop_are_as_by_hand(facts):
    inside = facts.client == "watch"
    facts["sample_weight"] = weight = np.random.default_rng(2).uniform(0.5, 2, ROWS)
    facts["user"] = np.arange(ROWS) // 3
    new, old = frames(facts, inside)
    rise = weight * ((new.pred != new.label) * 1 - (old.pred != old.label))
    odds = weight[inside].sum() / weight[~inside].sum()
    excess = rise[inside].sum() - odds * max(rise[~inside].sum(), 0)
    error = np.linalg.norm(rise.where(inside, -odds * rise).groupby(facts.user).sum())
    slices = mq.compare(mq.read_predictions(new, groups="user"), mq.read_predictions(old)).slices
    counts = inside.sum(), (rise[inside] > 0).sum(), (rise[inside] < 0).sum()
    drop = rise[inside].sum() / weight[inside].sum()
    assert slices.iloc[0, 1:].tolist() == pytest.approx([*counts, drop, excess / error])


def test_one_group_that_broke_is_no_slice(facts):
    hurt = facts.client == "watch"
    facts["user"] = np.where(hurt, -1, np.arange(ROWS) // 2)
    assert found(*models(facts, hurt, groups="user")) == []


def test_a_small_slice_that_holds_most_changes_is_found():
    y, row = np.arange(2000) % 2, np.arange(2000)
    was, now = (row >= 18) & (row < 23), row < 18
    columns = {"client": np.where(row < 60, "watch", "web")}
    new, old = mq.Predictions(y, y ^ now, columns=columns), mq.Predictions(y, y ^ was)
    assert (found(new, old), found(mq.Predictions(y, y ^ was, columns=columns), new)) == (
        ["client=watch"],
        [],
    )


def test_a_view_and_added_rows_leave_the_rows_that_both_have(facts):
    new, old = frames(facts, facts.client == "watch")
    view = mq.read_predictions(new.sample(frac=1, random_state=0)).where(region=["N", "S", "E"])
    slices = mq.compare(view, mq.read_predictions(old[500:])).slices
    rows = len(facts[500:].query("client == 'watch' and region != 'W'"))
    assert slices[["slice", "rows"]].to_numpy().tolist() == [["client=watch", rows]]


def test_scores_without_predictions_are_searched_by_their_ranks(facts):
    y, noise = np.arange(ROWS) % 2, np.random.default_rng(3).normal(size=ROWS)
    scores = np.where(facts.client == "watch", 3 - 3 * y, 3 * y) + noise
    new = mq.Predictions(y, y_score=scores, columns=facts)
    assert found(new, mq.Predictions(y, y_score=3 * y + noise)) == ["client=watch"]


@pytest.mark.parametrize("name", ["old_pred", "churnScore", "p_1", "is_correct", "abs_error"])
def test_a_column_named_like_a_models_output_is_not_searched(facts, name):
    new, old = frames(facts, False)
    new[name] = (new.pred == new.label) * 0.5 + np.random.default_rng(4).random(ROWS) / 2
    assert found(*(mq.read_predictions(one, y_score=False) for one in (new, old))) == []


def test_a_score_that_is_a_fact_about_the_row_is_searched(facts):
    facts["credit_score"] = 10 * facts.pop("age")
    assert found(*models(facts, facts.credit_score > 820)) == ["credit_score>820"]


def test_the_truth_and_the_output_are_known_under_any_name():
    random = np.random.default_rng(5)
    y = (random.random(ROWS) < 0.3) * 1
    risk = y + random.normal(size=ROWS) / 3
    now = (risk > 0.8) * 1
    columns = {"outcome": np.where(y, "left", "stayed"), "risk": risk, "alert": now}
    assert found(mq.Predictions(y, now, columns=columns), mq.Predictions(y, (risk > 0.5) * 1)) == []


def test_a_named_column_blocks_and_its_value_is_said(facts):
    text = failure(mq.assert_no_regression, *models(facts, facts.store == 7), scan=["Store"])
    assert "error_rate in store=7 rose from" in text
    assert "For store=7, " in text


def test_only_named_columns_block(facts):
    new, old = models(facts, facts.client == "watch")
    assert scan_checks(new, old, scan=["region", "age"]).empty
    assert scan_checks(new, old, scan="client").slice.tolist() == ["client=watch"]


def test_a_sure_rise_within_the_tolerance_does_not_block():
    y, row = np.arange(10_000) % 2, np.arange(10_000)
    new = mq.Predictions(y, y ^ (row < 100), columns={"early": row < 2500})
    old = mq.Predictions(y, y)
    assert found(new, old) == ["early=True"]
    assert scan_checks(new, old, scan="early").empty
    assert len(scan_checks(new, old, scan="early", tolerance=0.03)) == 1


def test_the_value_of_a_column_that_nobody_named_stays_private(facts):
    new, old = models(facts, facts.eval("region == 'E' and age > 75"), rate=0.9)
    text = failure(mq.assert_no_regression, new, old, by="region")
    assert "For region=E and a range of age, " in text
    assert 'scan=["region", "age"]' in text
    assert "age>" not in text


def test_the_search_can_be_turned_off(facts):
    assert found(*models(facts, facts.client == "watch"), scan=False) == []


ODD_COLUMNS = {
    "lists": [[1, 2], [3]] * (ROWS // 2),
    "mappings": [{"a": "b"}] * ROWS,
    "late lists": ["a"] * (ROWS - 1) + [["a"]],
    "long text": ["a" * 200, "b" * 200] * (ROWS // 2),
    "keys": [f"k{row}" for row in range(ROWS)],
}


def test_columns_that_cannot_be_searched_are_passed_over(facts):
    odd = facts.assign(**ODD_COLUMNS, nothing=np.nan, endless=[np.inf, -np.inf] * (ROWS // 2))
    diff = mq.compare(*models(odd, facts.client == "watch"))
    assert diff.slices["slice"].tolist() == ["client=watch"]
    assert set(ODD_COLUMNS) < set(diff.broken)


@pytest.mark.parametrize("name", [*ODD_COLUMNS, "label", "id", "absent"])
def test_naming_a_column_that_cannot_be_searched_is_an_error(facts, name):
    new, _ = models(facts.assign(**ODD_COLUMNS), False)
    assert name in refusal(mq.assert_no_regression, new, new, scan=name)


@pytest.mark.parametrize("scan", [True, [], [["age"]], {"age": [30]}])
def test_scan_takes_names_or_false(facts, scan):
    assert "scan= takes" in refusal(mq.compare, *models(facts, False), scan=scan)


def test_a_scan_that_could_never_block_is_refused(facts):
    assert "4 groups" in refusal(mq.compare, *models(facts, False, groups="region"), scan="age")
    assert "50 rows" in refusal(mq.compare, *models(facts[:50], False), scan="age")
    new, old = (mq.Predictions.from_confusion([[9, 1], [1, 9]], [0, 1]) for _ in range(2))
    assert "in memory" in refusal(mq.compare, new, old, scan="age")


def test_a_file_that_changed_is_an_error_only_for_a_named_column(facts, tmp_path):
    new, old = frames(pd.concat([facts] * 4, ignore_index=True), False)
    new.to_parquet(path := tmp_path / "new.parquet")
    new, old = mq.read_predictions(path), mq.read_predictions(old)
    path.unlink()
    assert list(mq.compare(new, old).broken) == ["id", "y_true", "old", "new"]
    assert "changed or gone" in refusal(mq.compare, new, old, scan="age")


def test_a_find_reaches_every_report_without_its_value(facts, project):
    hurt = facts.client == "watch"
    for name, one in zip(("new.csv", "old.csv"), frames(facts, hurt), strict=True):
        one.to_csv(project.root / name, index=False)
    gates = "[{metric: no_regression, baseline: old.csv, tolerance: 0.05}]"
    project.write("modelquality.yaml", f"predictions: new.csv\ngates: {gates}")
    kinds = "markdown", "json", "html"
    run = project.pytest("-q", *(f"--modelquality-{kind}=report.{kind}" for kind in kinds))
    assert run.returncode == 0
    for text in run.stdout, *(project.read(f"report.{kind}") for kind in kinds):
        assert "For one value of client, " in text
        assert "watch" not in text


def test_a_real_valued_loss_is_searched_and_has_a_relative_tolerance(facts):
    y, error = np.random.default_rng(6).normal(size=(2, ROWS))
    old = mq.Predictions(y, y + error, task="regression")

    def blocked(factor):
        scaled = error * np.where(facts.client == "watch", factor, 1)
        new = mq.Predictions(y, y + scaled, task="regression", columns=facts)
        assert found(new, old) == ["client=watch"]
        return not scan_checks(new, old, scan="client").empty

    assert (blocked(1.04), blocked(1.06)) == (False, True)


def test_each_value_of_an_item_is_scanned(facts):
    row = np.arange(ROWS)
    was = {"correct": row % 10 > 0, "judge": row % 2}
    now = {"correct": row % 10 > 1, "judge": row % 2 * (facts.client != "watch")}
    new, old = mq.Predictions.from_values(now, columns=facts), mq.Predictions.from_values(was)
    assert scan_checks(new, old, scan="client").label.tolist() == ["mean[judge]"]


def test_a_scan_tries_more_than_the_commonest_values(facts):
    shops = np.arange(ROWS) % 61  # The last has the fewest rows.
    facts = facts.assign(shop=[f"no. {shop}" for shop in shops])
    checks = scan_checks(*models(facts, shops == 60, rate=0.9), scan="shop")
    assert checks["slice"].tolist() == ["shop=no. 60"]


def test_a_drop_stated_in_squared_units_does_not_excuse_a_slice(facts):
    truth, errors = np.random.default_rng(0).normal(0, 30, (2, ROWS))
    old, new = (
        mq.Predictions(truth, truth + errors * scale, task="regression", columns=facts)
        for scale in (1, np.where(facts.client == "watch", 2.5, 1))
    )
    checks = scan_checks(new, old, scan="client", metrics=["mse"], max_drop=200)
    assert checks["slice"].tolist() == ["client=watch"]


def test_true_probabilities_are_not_blocked_and_overstated_ones_are(facts):
    risk = np.where(facts.client == "phone", 0.2, 0.02)
    y = np.random.default_rng(7).random(ROWS) < risk
    true, halved, tripled = (
        mq.Predictions(y, y_score=risk * k, score_type="probabilities", columns=facts)
        for k in (1, 0.5, 3)
    )
    assert found(true, halved, metrics=["log_loss"], scan="client") == []
    (check,) = scan_checks(tripled, true, metrics=["log_loss"], scan="client").itertuples()
    squares = (y - 3 * risk)[facts.client == "phone"] ** 2
    assert (check.slice, check.value) == ("client=phone", pytest.approx(squares.mean()))


def a_shop_gone_dark(as_predictions):
    """It loses its detections and as many false alarms, so its error rate stays as it was."""
    row = np.arange(80_000)
    y, shop, flagged = row % 25 == 0, row // 100 % 20, row % 50 < 2
    return [as_predictions(y, p, {"shop": shop}) for p in (flagged & (shop != 7), flagged)]


def test_a_rare_class_that_goes_dark_in_a_slice_blocks():
    new, old = a_shop_gone_dark(lambda y, p, columns: mq.Predictions(y, p, columns=columns))
    (check,) = scan_checks(new, old, scan="shop").itertuples()
    assert (check.slice, check.label) == ("shop=7", "error_rate with the classes weighted alike")
    assert (check.baseline, check.value) == pytest.approx(((1 / 2 + 1 / 48) / 2, 1 / 2))
    assert scan_checks(new, old, scan="shop", metrics=["accuracy"]).empty


def test_a_rare_label_that_goes_dark_in_a_slice_blocks():
    def tagger(y, p, columns):
        common = np.arange(len(y)) % 3 == 0
        return mq.Predictions(
            np.c_[common, y], np.c_[common, p], task="multilabel", columns=columns
        )

    assert scan_checks(*a_shop_gone_dark(tagger), scan="shop").slice.tolist() == ["shop=7"]


@pytest.mark.parametrize(("share", "searches"), [(0.5, 1), (0.1, 2)])
def test_two_searches_share_the_allowance_for_false_finds(share, searches):
    y, shop = np.arange(ROWS) % 10 < 10 * share, np.arange(ROWS) // 600
    new = mq.Predictions(y, y ^ (shop == 7), columns={"shop": [f"s{one}" for one in shop]})
    (note,) = scan_checks(new, mq.Predictions(y, y), scan="shop").note
    assert f"limit {1.5 * NormalDist().inv_cdf(1 - 0.025 / 10 / searches):.2f})" in note


def forecasts(seed, **options):
    """A reader of a hundred series of many sizes, each of which a model misses in its own way."""
    series, day = np.divmod(np.arange(12_000), 120)
    size = np.random.default_rng(0).lognormal(0, 0.5, 100)[series]
    actual = size * np.random.default_rng(1).gamma(9, 10, len(day))
    random = np.random.default_rng(seed)
    guess = size * (90 + random.normal(0, 10, 100)[series])
    frame = pd.DataFrame({"series": series, "day": day, "actual": actual})
    options = {"task": "regression", "ids": ["series", "day"], **options}
    return lambda lost=-1: mq.read_predictions(
        frame.assign(prediction=guess * (series != lost)), **options
    )


@pytest.mark.parametrize("options", [{}, {"groups": "series"}])
def test_a_part_of_the_id_and_the_groups_can_be_scanned(options):
    read = forecasts(2, **options)
    assert scan_checks(read(lost=42), read(), scan=["series", "day"]).slice.tolist() == [
        "series=42"
    ]


def test_one_group_is_held_against_how_far_the_others_moved():
    old, *others = (forecasts(seed, groups="series") for seed in range(2, 10))
    assert all(scan_checks(new(), old(), scan="series").empty for new in others)
    assert "series=42" in scan_checks(others[0](lost=42), old(), scan="series").slice.tolist()


@pytest.mark.parametrize("unit", [1, 100])
def test_rare_hits_that_vanish_in_a_slice_block(unit):
    row = np.arange(80_000)
    hit, shop = row % 50 == 0, row // 100 % 20
    new, old = (
        mq.Predictions.from_values({"hit": unit * one}, better="higher", columns={"shop": shop})
        for one in (hit & (shop != 7), hit)
    )
    assert scan_checks(new, old, scan="shop").slice.tolist() == ["shop=7"]


@pytest.mark.parametrize("task", ["classification", "multilabel"])
def test_a_comparison_of_the_level_searches_the_squared_error(facts, task):
    y, inside = np.arange(ROWS) % 5 == 0, (facts.client == "phone").to_numpy()

    def model(risk):
        truth, score = (y, risk) if task == "classification" else (np.c_[y, ~y], np.c_[risk, ~y])
        return mq.Predictions(truth, y_score=score, task=task, columns=facts)

    new, old = model(np.where(inside, 0.7, 0.2)), model(np.full(ROWS, 0.2))
    (check,) = scan_checks(new, old, metrics=["bias"], scan="client").itertuples()
    assert (check.slice, check.value) == (
        "client=phone",
        pytest.approx(np.mean((0.7 - y[inside]) ** 2)),
    )
