"""Why a classifier failed, whether a row has one class or a set of labels."""

import math
from abc import abstractmethod
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import partial
from typing import cast

import numpy as np
from msgspec.structs import replace

from ...base.arrays import Array
from ...base.results import Check, TextTable
from ...base.wording import amount, counted, number, printable, whole_name
from ...core.dataset import Sides, Tallies
from ...core.pair import Pair
from ...core.rows import Rows
from ...evidence import Evidence, by_kind, cited, is_too_good, led_by, sides_of, table_of
from ...gates.findings import Finding
from ...gates.limits import clears
from .. import task
from .counts import Counts
from .kinds import CountsMetric
from .of_counts import CountsStatistic
from .of_rankings import RankingStatistic
from .ranking import Ranking
from .ranking_metrics import ap_over_prevalence, auc
from .statistic import ClassifierStatistic, LevelStatistic

NAMED = 3
_RECALLS = (0.25, 0.5, 0.75, 0.9, 1.0)

Wrong = Iterator[tuple[str, Array]]
"""What to call each kind of wrong row, and their places."""


class Explainer(task.Explainer):
    """Scores are explained alike. A task adds its predictions, as a matrix or a table of labels."""

    @abstractmethod
    def errors(self, check: Check, statistic: ClassifierStatistic, part: Tallies) -> Iterator[str]:
        """Why a metric of predictions missed its limit, in rows."""

    @abstractmethod
    def wrong_rows(self, statistic: ClassifierStatistic, rows: Rows, focus: Sequence[int]) -> Wrong:
        """The rows that a reader might open: the misses, and then any false alarms."""

    @abstractmethod
    def overview(self, part: Tallies, focus: Sequence[int], title: str) -> Evidence:
        """All the classes' counts, if there are predictions."""

    @abstractmethod
    def changes(self, failed: Finding, pair: Pair, focus: Sequence[int]) -> Evidence:
        """The predictions that changed since the baseline."""

    def worse_scores(self, statistic: ClassifierStatistic, sides: Sides, where: str) -> Evidence:
        """For a metric of scores that is neither of a ranking nor of a level."""
        yield f"The probabilities{where} are further from the true labels than they were."

    def focus(self, statistic: ClassifierStatistic, part: Tallies) -> list[int]:
        """The class that a reader should look at first, if there is one."""
        if statistic.cls is not None:
            return [statistic.cls]
        return [cls for cls, _ in weakest_members(statistic, part)[:1]]

    def reasons(self, check: Check, statistic: ClassifierStatistic, part: Tallies) -> Evidence:
        if not statistic.metric.needs_scores:
            yield from self.errors(check, statistic, part)
        elif isinstance(statistic, LevelStatistic):
            yield statistic.described(part)
        elif isinstance(statistic, RankingStatistic):
            yield from _of_a_ranking(check, statistic, part)
            yield from (_cutoff_table(statistic, part, cls) for cls in self.focus(statistic, part))
        else:
            yield _of_constant_scores(statistic, part)

    def explain_limit(self, failed: Sequence[Finding], part: Tallies) -> Evidence:
        check, title = failed[0].check, failed[0].check.slice
        statistic = cast(ClassifierStatistic, failed[0].statistic).over(part)
        if failed[0].part is None:  # The limit is on several slices, and not on these rows.
            check, title = replace(check, min=None, max=None), ""
        if statistic.metric.needs_scores and check.value is None:
            yield from self.overview(part, _classes_of(failed), title)
            return
        sentences, tables = by_kind(self.reasons(check, statistic, part), str, TextTable)
        if len(failed) > 1 and sentences:
            sentences[0] = f"{check.title}: {sentences[0]}"
        focus = led_by(self.focus(statistic, part), _classes_of(failed))
        yield from (*sentences, *self.overview(part, focus, title), *tables)
        are_to_blame = statistic.metric.reads_answers and not is_too_good(failed[0])
        if are_to_blame and isinstance(part, Rows) and part.origin.unit:
            yield from _first_of(self.wrong_rows(statistic, part, focus), statistic, part)

    def explain_drop(self, failed: Sequence[Finding], pair: Pair) -> Evidence:
        statistic = cast(ClassifierStatistic, failed[0].statistic)
        if not statistic.metric.needs_scores or failed[0].check.drop is None:
            yield from self.changes(failed[0], pair, _classes_of(failed))
            return
        sides, where = sides_of(failed[0], pair, statistic)
        if isinstance(statistic, LevelStatistic):
            yield statistic.described(sides.old, sides.new)
        elif isinstance(statistic, RankingStatistic):
            yield from _fall_of_a_ranking(statistic, sides, where)
        else:
            yield from self.worse_scores(statistic, sides, where)


def _classes_of(failed: Sequence[Finding]) -> list[int]:
    """Those that failed in the same slice as the worst check."""
    beside = (one for one in failed if one.check.key.slice == failed[0].check.key.slice)
    every = (cast(ClassifierStatistic, finding.statistic).cls for finding in beside)
    return list(dict.fromkeys(cls for cls in every if cls is not None))


def weakest_members(statistic: ClassifierStatistic, part: Tallies) -> list[tuple[int, float]]:
    """The few classes that pull an average down most, and their values."""
    if statistic.average not in ("macro", "weighted"):
        return []
    members = statistic.member_classes
    if isinstance(statistic, RankingStatistic):
        values = statistic.member_values(statistic.tally(part))
        members, values = members[np.isfinite(values)], values[np.isfinite(values)]
    elif isinstance(statistic, CountsStatistic):
        values = statistic.apply(statistic.tally(part).counts.of(members))
    else:
        return []
    quality = np.nan_to_num(statistic.metric.direction * values, nan=-np.inf)
    return [(int(members[at]), values[at]) for at in np.argsort(quality, kind="stable")[:NAMED]]


def of_the_weakest(statistic: ClassifierStatistic, part: Tallies) -> Iterator[str]:
    def described(cls: int, value: float) -> str:
        text = f"{whole_name(statistic.classes.names[cls])} at {number(value)}"
        if not isinstance(statistic, CountsStatistic):
            return text
        counts = statistic.tally(part).counts.of(cls)
        return f"{text} ({amount(counts.tp)} of {amount(counts.positives)} found)"

    if weakest := [described(*one) for one in weakest_members(statistic, part)]:
        nouns = "classes" if statistic.noun == "class" else f"{statistic.noun}s"
        yield f"The weakest {nouns}: {', '.join(weakest)}."


def found_and_false(
    check: Check, statistic: ClassifierStatistic, counts: Counts, found: str, false: str
) -> tuple[str, str]:
    """A sentence on one class's misses, and one on its false alarms; each if the metric minds it.

    `found` and `false` are the task's words for those rows.
    """
    misses = alarms = ""
    metric = cast(CountsMetric, statistic.metric)
    if counts.positives and metric.minds("fn", statistic.parameters):
        more = _rows_to_mend(check, statistic, counts, "fn", "tp")
        needed = f"; {amount(counts.tp + more)} are needed" if more else ""
        misses = f"{amount(counts.tp)} of {amount(counts.positives)} {found}{needed}."
    if counts.flagged and metric.minds("fp", statistic.parameters):
        fewer = _rows_to_mend(check, statistic, counts, "fp", "tn")
        allowed = f"; at most {amount(counts.fp - fewer)} may" if fewer else ""
        alarms = f"{amount(counts.fp)} of the {amount(counts.flagged)} {false}{allowed}."
    return misses, alarms


def _first_of(wrong: Wrong, statistic: ClassifierStatistic, rows: Rows) -> Evidence:
    """Misses are cited, unless there is none, or only false alarms move the metric."""
    minds = partial(statistic.metric.minds, parameters=statistic.parameters)
    is_about_alarms = isinstance(statistic.metric, CountsMetric) and minds("fp") and not minds("fn")
    if kinds := [(what, places) for what, places in wrong if len(places)]:
        what, places = kinds[-1] if is_about_alarms else kinds[0]
        yield from cited(f"first {what}", rows, places)


def _rows_to_mend(
    check: Check, statistic: ClassifierStatistic, counts: Counts, error: str, right: str
) -> int | None:
    """The fewest errors of one kind that must become right for the value to meet its limit."""
    if check.confidence or check.drop is not None or statistic.metric.higher_is_better is None:
        return None
    errors = math.floor(min(getattr(counts, error), 1e15))

    def passes(rows: int) -> bool:
        moved = {error: getattr(counts, error) - rows, right: getattr(counts, right) + rows}
        value = statistic.apply(counts._replace(**moved))
        if check.min is not None and (check.value is None or check.value < check.min):
            return clears(value - check.min, check.min)
        return check.max is not None and clears(check.max - value, check.max)

    rows = bisect_left(range(errors + 1), True, key=passes)
    return rows if 0 < rows <= errors else None


def _of_constant_scores(statistic: ClassifierStatistic, part: Tallies) -> str:
    value = statistic.read(statistic.constant_model(part)).value
    return f"Constant scores would give {number(value)}."


def _of_a_ranking(check: Check, statistic: RankingStatistic, part: Tallies) -> Iterator[str]:
    constant = _of_constant_scores(statistic, part)
    if statistic.cls is None:
        yield " ".join([*of_the_weakest(statistic, part), constant])
        return
    ranking, name = statistic.ranking_of(part, statistic.cls), _named(statistic, statistic.cls)
    yield (
        f"{amount(ranking.positives)} of {amount(ranking.positives + ranking.negatives)} rows are "
        f"of {name} (prevalence {ranking.prevalence:.3g}). {constant}"
    )
    if low := _buried(ranking):
        yield f"{amount(low)} of them scored below the median of the other rows."
    if statistic.metric is auc and (check.value or 0) < 0.5:
        yield f"Below 0.5 is worse than chance: check that a high score means {name}."
    if statistic.metric is ap_over_prevalence and (check.min or 0) * ranking.prevalence > 1 + 1e-12:
        best = number(1 / ranking.prevalence)
        yield f"This limit can never be met: a perfect model gives 1 / prevalence = {best}."


def _buried(ranking: Ranking) -> float:
    """The positives that score below the median of the negatives."""
    return float(ranking.positive[ranking.fp_above >= ranking.negatives / 2].sum())


def _cutoff_table(statistic: RankingStatistic, part: Tallies, cls: int) -> TextTable:
    ranking = statistic.ranking_of(part, cls)
    steps = np.unique(_steps_at_recalls(ranking))
    found = ranking.tp[steps]
    columns = {
        "cut-off": [f"{cutoff:.4g}" for cutoff in ranking.to_cutoff(ranking.scores[steps])],
        "found": map(amount, found),
        "missed": map(amount, ranking.positives - found),
        "false alarms": map(amount, ranking.fp[steps]),
        "recall": map(number, found / ranking.positives),
        "precision": map(number, ranking.precision[steps]),
    }
    return table_of(f"{_named(statistic, cls)} at some cut-offs", columns)


def _fall_of_a_ranking(statistic: RankingStatistic, sides: Sides, where: str) -> Evidence:
    cls = _most_fallen(statistic.over(sides.old, sides.new), sides)
    old, new = (statistic.ranking_of(side, cls) for side in (sides.old, sides.new))
    of = "" if cls is None else f" of {_named(statistic, cls)}"
    yield (
        f"{amount(_buried(new))} of {counted(new.positives, 'row')}{of}{where} score below the "
        f"median of the other rows; in the baseline, {amount(_buried(old))} did."
    )
    was, now = (map(amount, ranking.fp[_steps_at_recalls(ranking)]) for ranking in (old, new))
    columns = {"recall": [number(one, 2) for one in _RECALLS], "baseline": was, "candidate": now}
    yield table_of(f"false alarms to find rows{of}{where}", columns)


def _most_fallen(statistic: RankingStatistic, sides: Sides) -> int | None:
    if statistic.average in (None, "micro"):
        return statistic.cls
    old, new = (statistic.member_values(statistic.tally(side)) for side in (sides.old, sides.new))
    falls = np.nan_to_num(statistic.metric.direction * (old - new), nan=-np.inf)
    return int(statistic.member_classes[falls.argmax()])


def _steps_at_recalls(ranking: Ranking) -> Array:
    return np.searchsorted(ranking.tp, np.multiply(_RECALLS, ranking.positives * (1 - 1e-12)))


def _named(statistic: RankingStatistic, cls: int) -> str:
    return f"{statistic.noun} {printable(statistic.classes.names[cls])}"
