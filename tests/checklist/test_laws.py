"""The laws of the default verdict, as seeded properties of every task. The search's is its own."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from cases import failure, passes, refusal
from checklist.tasks import TASKS, every_task, for_tasks

import pytest_modelquality as mq

SEEDS = pytest.mark.parametrize("seed", range(8))


def items(values, better="higher", **options):
    return mq.Predictions.from_values({"v": values}, better=better, **options)


def numbers(truth, guess, **options):
    return mq.Predictions(truth, guess, task="regression", **options)


def is_green(new, old, **keywords):
    try:
        return mq.compare(new, old, **keywords).passed
    except mq.InputError:
        return False


def verdicts(new, old, **keywords):
    return dict(mq.compare(new, old, **keywords).checks[["label", "verdict"]].to_numpy())


IN_A_UNIT = {
    "regression": numbers,
    "reward": lambda truth, guess: items(np.minimum(guess, truth), ranges=(0, truth.max())),
    "cost": lambda truth, guess: items(abs(guess - truth), "lower"),
    "log-likelihood": lambda truth, guess: items(-abs(guess - truth)),
    "ratio": lambda truth, guess: mq.Predictions.from_values(
        ratios={"error": (abs(guess - truth), guess / truth)}, better="lower"
    ),
    "undirected": lambda truth, guess: items(abs(guess - truth), None),
}


@SEEDS
@pytest.mark.parametrize("model", IN_A_UNIT.values(), ids=IN_A_UNIT)
def test_units_change_no_verdict(model, seed):
    random = np.random.default_rng(seed)
    truth = random.lognormal(size=int(random.choice([20, 300, 3000])))
    old, new = (
        truth * random.lognormal(0, spread, len(truth)) for spread in (0.3, 0.3 + seed / 70)
    )
    found = [
        verdicts(*(model(truth * k, guess * k) for guess in (new, old))) for k in (1, 1e-15, 1e9)
    ]
    assert found[0] == found[1] == found[2]


@for_tasks(lambda task: task.amounts)
def test_no_tasks_amounts_have_a_unit_of_their_own(task):
    def in_unit(skill, unit):
        file = task.model(skill)
        return task.read(file.assign(**{name: file[name] * unit for name in task.amounts}))

    for skill in (0.7, 0.9, 0.99):
        found = [verdicts(in_unit(skill, unit), in_unit(1, unit)) for unit in (1, 1e-15, 1e9)]
        assert found[0] == found[1] == found[2]


def _risks(random, rows, rarity):
    return 1 / (1 + np.exp(rarity - random.normal(size=rows)))


def _classifier(random, rarity):
    risk = _risks(random, 40_000, rarity)
    y, cut = random.random(len(risk)) < risk, np.quantile(risk, 0.97)
    return risk, lambda scores: mq.Predictions(y, scores > cut, scores)


def _tagger(random, rarity):
    risk = _risks(random, (40_000, 2), rarity)
    y = random.random(risk.shape) < risk
    return risk, lambda scores: mq.Predictions(y, scores > 0.9, scores, task="multilabel")


def _regression(random, rarity):
    risk = _risks(random, 40_000, rarity - 2)
    claims = random.poisson(risk) * random.gamma(20, 100, len(risk))
    return risk * 2000, lambda guess: numbers(claims, guess)


def _hits(random, rarity):
    risk = _risks(random, 40_000, rarity)
    y, cut = random.random(len(risk)) < risk, np.quantile(risk, 0.97)
    return risk, lambda scores: items(y & (scores > cut))


RUINS = {
    "shuffled": lambda output: np.random.default_rng(0).permutation(output),
    "constant": lambda output: np.broadcast_to(output.mean(0), output.shape),
    "nothing": lambda output: output * 1e-9,
}


@every_task
@pytest.mark.parametrize("rows", [100, 3000])
def test_a_model_that_only_guesses_fails(task, rows):
    assert not mq.compare(*(task.read(task.model(skill, rows)) for skill in (0, 1.5))).passed


@pytest.mark.parametrize("rarity", [1, 3, 5])
@pytest.mark.parametrize("task", [_classifier, _tagger, _regression, _hits])
def test_a_model_of_rare_events_that_lost_its_skill_fails(task, rarity):
    output, model = task(np.random.default_rng(rarity), rarity)
    assert is_green(model(output * 0.9999), model(output))
    assert [
        name for name, ruin in RUINS.items() if is_green(model(ruin(output)), model(output))
    ] == []


@SEEDS
def test_an_unstated_direction_passes_only_what_both_directions_pass(seed):
    random = np.random.default_rng(seed)
    old = random.lognormal(0, seed / 4 + 0.1, 500)
    for factor in (0.7, 0.97, 1, 1.03, 1.08, 2):
        new = np.minimum(old * factor * random.lognormal(0, 0.02, 500), old.max())
        stated = all(is_green(items(new, way), items(old, way)) for way in ("higher", "lower"))
        assert is_green(items(new, None), items(old, None)) <= stated


@pytest.mark.parametrize("keywords", [{}, {"max_drop": 0.01}, {"tolerance": 0.05}], ids=str)
def test_no_scale_is_assumed(keywords):
    old, percent = items([1] * 90 + [0] * 10), items([100] * 45 + [0] * 55)
    assert "such as 100" in refusal(mq.assert_no_regression, percent, old, **keywords)


@for_tasks(lambda task: task.amounts)
def test_no_wild_amount_hides_a_fall(task):
    for side in (0, 1):
        files = [task.model(skill, 1000) for skill in (0.7, 1)]
        files[side].loc[1, task.amounts[-1]] = 10**9
        assert not is_green(*map(task.read, files))


def _wild_scores(old, new, side, wild):
    y = np.arange(len(old)) % 2
    scores = [y - one * (2 * y - 1) for one in (new, old)]
    scores[side][1] = wild
    return [mq.Predictions(y, y_score=one, score_type="raw") for one in scores]


def _wild(model, sign=1):
    def sides(old, new, side, wild):
        values = [new * sign, old * sign]
        values[side][1] = wild
        return list(map(model, values))

    return sides


def _ratio(top, bottom, better):
    return mq.Predictions.from_values(ratios={"r": (abs(top), abs(bottom))}, better=better)


WILD = {
    "score": _wild_scores,
    "error": _wild(lambda errors: numbers(np.arange(len(errors)), np.arange(len(errors)) + errors)),
    "cost": _wild(lambda values: items(values, "lower")),
    "numerator": _wild(lambda values: _ratio(values, np.ones(len(values)), "lower")),
    "denominator": _wild(lambda values: _ratio(np.ones(len(values)), values, "higher")),
    "grade": _wild(lambda values: items(3 + values), -1),
}


@pytest.mark.parametrize("wild", [30, 999, 1e9, 1e300, -999])
@pytest.mark.parametrize("side", [0, 1], ids=["candidate", "baseline"])
@pytest.mark.parametrize("sides", WILD.values(), ids=WILD)
def test_one_wild_value_hides_no_fall(sides, side, wild):
    old = np.random.default_rng(0).gamma(2, 0.2, 1000)
    assert not is_green(*sides(old, old * 1.2, side, wild))


@pytest.mark.parametrize("wild", [999, 1e9, 1e300])
@pytest.mark.parametrize("rows", [1, 2, 3, 100])
def test_the_same_wild_value_on_both_sides_hides_no_fall(wild, rows):
    old = np.random.default_rng(0).gamma(2, 0.2, 1000)
    new = old * 1.2
    old[:rows] = new[:rows] = wild
    assert not is_green(items(new, "lower"), items(old, "lower"))
    assert not is_green(numbers(0 * new, new), numbers(0 * old, old))


@pytest.mark.parametrize(
    "wild", [[1e9, 1e6, 999], [1e9, 1e8, 1e7], [5000, 999, 200], [1e100, *[999] * 50]], ids=len
)
def test_wild_values_of_several_sizes_hide_no_fall(wild):
    old = np.random.default_rng(0).gamma(2, 0.2, 1000)
    for factor in (1, 1.2):
        sides = [np.r_[wild, old * factor], np.r_[wild, old]]
        assert is_green(*(items(side, "lower") for side in sides)) == (factor == 1)


@pytest.mark.parametrize(("rows", "are_wild"), [(10, True), (11, False)])
def test_more_than_a_handful_of_several_sizes_are_a_tail(rows, are_wild):
    tail, usual = np.geomspace(1000, 10_000, rows), np.linspace(0.5, 1, 1000)
    new, old = (items(np.r_[tail, usual * factor], "lower") for factor in (1.2, 1))
    assert is_green(new, old) != are_wild


def test_values_that_are_all_on_another_scale_are_no_improvement():
    old = np.random.default_rng(0).uniform(0.45, 0.85, 1000)
    with pytest.raises(mq.InputError, match="If the scale has changed"):
        mq.assert_no_regression(items(old * 40), items(old))


def test_a_cost_whose_range_starts_at_1_is_still_a_cost():
    old = np.random.default_rng(0).lognormal(4, 0.5, 1000).round() + 1
    sides = (
        mq.Predictions.from_values({"tokens": one}, better="lower", ranges=(1, 4096))
        for one in (old * 1.3, old)
    )
    assert not is_green(*sides)


def test_one_score_for_a_corpus_has_its_tolerance():
    assert is_green(items([0.5149]), items([0.515]))
    assert not is_green(items([0.50]), items([0.515]))


@pytest.mark.parametrize(("now", "was"), [([0.4], [999]), ([1e9, 1e8, 999], [1e9, 1e8, 999])])
def test_wild_rows_are_left_out_in_an_engine_too(now, was):
    old = np.random.default_rng(0).gamma(2, 0.2, 1000 - len(now))
    sides = np.r_[now, old * 1.2], np.r_[was, old]
    frames = [pl.LazyFrame({"id": range(1000), "v": v}) for v in sides]
    new, old = (mq.read_predictions(one, task="per_item", values={"v": "lower"}) for one in frames)
    assert "outweigh all the others" in failure(mq.assert_no_regression, new, old)


def _costs(values, is_in_an_engine=False, **columns):
    frame = pl.DataFrame({"id": range(len(values)), "v": values, **columns})
    source, roles = frame.lazy() if is_in_an_engine else frame, {role: role for role in columns}
    return mq.read_predictions(source, task="per_item", values={"v": "lower"}, **roles)


@pytest.mark.parametrize("is_in_an_engine", [False, True])
@pytest.mark.parametrize(
    ("wild", "columns"),
    [
        (1e300, {}),
        (1e6, {"groups": np.arange(1000) % 5}),
        (1e6, {"sample_weight": (np.arange(1000) < 800) * 1.0}),
    ],
    ids=["too large to square", "too few groups for a test", "beside rows of weight 0"],
)
@pytest.mark.parametrize("factor", [1, 2])
def test_a_wild_value_hides_no_fall_in_any_setting(wild, columns, factor, is_in_an_engine):
    usual = np.random.default_rng(0).uniform(1, 2, 1000)
    old = np.where(columns.get("sample_weight", 1), usual, 1e7)
    new = old * factor
    old[0], new[0] = wild, wild / 2
    sides = (_costs(side, is_in_an_engine, **columns) for side in (new, old))
    assert mq.compare(*sides).passed == (factor == 1)


@pytest.mark.parametrize("metrics", [None, ["bias"], ["rmse", "bias"]], ids=str)
@pytest.mark.parametrize("wild", [1e4, 1e200])
@pytest.mark.parametrize("rows", [4, 10, 300])
@pytest.mark.parametrize("shift", [0, 60])
def test_a_wild_error_hides_no_fall_on_few_rows_or_metrics(shift, rows, wild, metrics):
    truth, errors = np.linspace(90, 110, rows), np.resize([2, -3, -2, 3], rows)
    old = np.r_[wild, (truth + errors)[1:]]
    sides = numbers(truth, truth + errors + shift), numbers(truth, old)
    assert mq.compare(*sides, metrics=metrics).passed == (shift == 0)


@pytest.mark.parametrize("factor", [1, 2])
def test_a_fill_value_does_not_round_away_a_drop(factor):
    usual = np.linspace(1, 2, 1000)
    new, old = (items(np.r_[1e20, side], "lower") for side in (usual * factor, usual))
    assert passes(mq.assert_mean, new, baseline=old, max_drop=0.1) == (factor == 1)


@pytest.mark.parametrize("unit", [1e-300, 1, 1e300])
def test_a_scan_blocks_in_any_unit(unit):
    costs, region = np.random.default_rng(0).uniform(1, 2, 1000) * unit, np.arange(1000) % 5
    worse = costs * np.where(region == 0, 1.2, 0.98)
    new, old = (items(side, "lower", columns={"region": region}) for side in (worse, costs))
    assert is_green(new, old)
    assert "found by scan=" in failure(mq.assert_no_regression, new, old, scan=["region"])


def test_mending_one_wild_error_is_no_fall():
    errors = np.random.default_rng(0).gamma(2, 0.2, 1000)
    assert is_green(*WILD["error"](errors, errors.copy(), 1, 999))


def _as_every_task(right, **options):
    y = np.arange(len(right)) % 2
    events = np.column_stack([y, 1 - y]) > 0
    risks = (events == right[:, None]) * 1.0
    for task in TASKS:
        arrays = task.arrays(task.file(events, risks * 0.9 + 0.05))
        yield task.build(**arrays | options), *task.share_right
    yield mq.Predictions(y, np.where(right, y, 1 - y), **options), "error_rate", {}
    yield items(right * 100, **options), "mean", {}


@SEEDS
@pytest.mark.parametrize("design", ["plain", "sample_weight", "groups", "slices"])
def test_the_same_rows_get_the_same_verdict(design, seed):
    random = np.random.default_rng(seed)
    for rows, rate in (8, 0.8), (40, 0.9), (300, 0.8), (3000, 0.03), (3000, 0.995):
        old = random.random(rows) < rate
        new = np.where(random.random(rows) < 0.3, random.random(rows) < rate * (1 - seed / 30), old)
        options = {
            "sample_weight": {"sample_weight": random.lognormal(size=rows)},
            "groups": {"groups": np.arange(rows) // 3},
            "slices": {"columns": {"half": np.arange(rows) < 20}},
        }.get(design, {})
        by = {"by": "half"} if design == "slices" and rows > 10 else {}
        found = set()
        for (now, name, keywords), (was, _, _) in zip(
            _as_every_task(new, **options), _as_every_task(old, **options), strict=True
        ):
            found.add(passes(mq.assert_metric, now, name, baseline=was, **keywords, **by))
        assert len(found) == 1


@every_task
def test_a_pass_says_what_it_could_have_missed(task):
    result = mq.compare(*(task.read(task.model(skill)) for skill in (0.999, 1)))
    assert "this pass could have missed" in str(result)


def test_a_slice_of_one_item_has_no_test():
    old, new = (
        mq.read_predictions(
            pd.DataFrame({"bleu": [first, *[0.5] * 39], "language": range(40)}),
            task="per_item",
            values={"bleu": "higher"},
        )
        for first in (0.515, 0.315)
    )
    assert "language=0" in failure(mq.assert_no_regression, new, old, by="language")
