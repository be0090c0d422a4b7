"""Per-item values, as the rest of the package sees them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, TypeGuard, cast

import numpy as np
from msgspec.structs import replace

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.wording import counted, listing, name_list, named, printable, private
from ...core.dataset import Dataset, Tallies
from ...core.inputs import Inputs, Role
from ...core.metric import Metric, Query
from ...core.pair import RENEW, Pair
from ...core.rows import Rows
from ...core.source import Source
from ...core.statistic import MIN_GROUPS, Statistic
from ...gates.findings import Finding
from ...gates.rules import LOSS_TOLERANCE, Rule, Scale
from ...io.baselines import Stored, StoredFile
from ...io.roles import ColumnMatcher, Filled, Peek, Roles
from ..means.statistic import Constants, SizeMetric
from ..means.tallies import CountOf, HighestOf, LowestOf, MeanOf, each_row
from ..means.task import MeansTask, judged_with, own_row_loss, with_values
from ..means.values import Term
from ..task import Caveat, Keywords, Review, RowLoss, Starter, Suggestion, overruled
from . import evidence, items
from .items import Items, Range, Value, counts_of, items_of, ratios_of
from .metrics import (
    InOwnUnits,
    PercentileStatistic,
    RatioStatistic,
    ValuesMetric,
    ValueStatistic,
    ratio,
    usual_query,
)

if TYPE_CHECKING:
    from ...engines.dataset import EngineDataset
    from ...engines.table import EngineTable

_PREFIX = "value_"  # A value may be called "id".
_WEIGHT = "sample_weight"  # Only to tell whether the candidate's are the same.
_RESCALED = 5
_DENOMINATOR_SHIFT = 0.1
_NEARLY_ALL = 0.9
_GRADES = (0, 5), (1, 5), (0, 10), (1, 10), (0, 100)


class PerItem(MeansTask):
    name = "per_item"
    roles = (
        Role("values", "values", is_numeric=True, takes_several=True),
        Role("repeats", "repeats"),
    )
    options = items.OPTIONS
    kinds = ValuesMetric, SizeMetric
    advice = "Tighten the limits, or compare with a baseline."

    def spelled_out(self, keywords: Keywords) -> Keywords:
        if "truth" in keywords:
            raise InputError("Per-item values are already scored, and need no truth=. Remove it.")
        better, ratios = keywords.get("better", {}), ratios_of(keywords)
        if not isinstance(values := keywords.get("values"), Mapping):
            return {**keywords, "ratios": ratios} if ratios else keywords
        of_ratios = better if isinstance(better, Mapping) else dict.fromkeys(ratios, better)
        if (better and not ratios) or of_ratios.keys() & values.keys():
            raise InputError("values= already says which way each value is better. Remove better=.")
        better = {name: items.direction_of(way) for name, way in {**values, **of_ratios}.items()}
        return {**keywords, "values": list(values), "better": better}

    def widest_blank_row(self, keywords: Keywords) -> float:
        """In a file of nothing but values, such a row is an item that was not scored."""
        values = keywords.get("values")
        plain = len(values) if isinstance(values, list | tuple) else 1
        return plain + 2 * len(ratios_of(keywords))

    def find_roles(
        self, matcher: ColumnMatcher, options: Keywords, peek: Peek | None = None
    ) -> Roles:
        """The columns of any ratios follow the values, and then a key says what each is."""
        table, values = matcher.table, matcher.fill("values")
        if counts := items.count_columns(options, lambda name: table.resolve(name, "ratios=")):
            sources = {name: name for name in (values.names if values else ())} | counts
            values = Filled(list(sources.values()), list(sources))
        if values is None:
            raise InputError(
                f"{printable(table.origin.name)}: name the columns that hold each item's values, "
                'as values=["correct"], or its ratios=. The columns are '
                f"{listing(table.names, 30)}."
            )
        roles = matcher.roles(values=values, repeats=matcher.fill("repeats"))
        if both := set(values.names) & {*roles.names("ids"), *roles.names("repeats")}:
            raise InputError(
                f"Column {named(min(both))} cannot both identify a row and be its value. "
                "Remove it from values=."
            )
        return roles

    def parse(self, inputs: Inputs, options: Keywords) -> Rows:
        return items.parse(inputs, options)

    def settled(self, data: Dataset) -> Keywords:
        return {"values": items_of(data).names(of_ratios=False) or False}

    def useless_models(self, data: Dataset, gated: Metric) -> Iterator[tuple[str, Constants]]:
        """Of a value whose range has no ends, only the worst that was seen is known."""
        worst: Constants = {}
        for value in items_of(data).declared.values():
            ends = value.ends if math.isfinite(sum(value.ends)) else value.seen
            if value.is_ratio:  # A share is at worst all wrong; others have no end.
                is_share = ratio.statistic(usual_query(value), data).read(data).value < 1
                ends = value.range or (0, 1 if is_share else math.inf)
            worst.update(zip(value.columns, (ends[value.way == "lower"], 1), strict=False))
        yield "the worst value on every item", worst

    def store(self, rows: Rows) -> Stored:
        values = items_of(rows).declared.values()
        facts = {
            "values": [value.name for value in values if not value.is_ratio] or None,
            "ratios": [value.name for value in values if value.is_ratio] or None,
            "better": [value.way for value in values],
            "assumed": [value.name for value in values if not value.better] or None,
        }
        columns = {
            _PREFIX + name: rows.pick(numbers)
            for value in values
            for name, numbers in zip(value.columns, items_of(rows).measured(value), strict=True)
        }
        if rows.mass.weight is not None:
            columns[_WEIGHT] = rows.mass.weight
        return Stored(facts, columns)

    def restore(self, file: StoredFile) -> Rows:
        plain, ratios, assumed = (
            file.name_list(fact) if fact in file.facts else []
            for fact in ("values", "ratios", "assumed")
        )
        better = dict(zip([*plain, *ratios], file.name_list("better"), strict=True))
        for name in assumed:
            del better[name]
        names = [*plain, *(count for name in ratios for count in counts_of(name))]
        values = {_PREFIX + name: name for name in names}
        weights = {_WEIGHT: _WEIGHT} if _WEIGHT in file.names else {}
        options = {"better": better, "ratios": {name: counts_of(name) for name in ratios}}
        return self.restored(file, options, values=values, sample_weight=weights)

    def rules(self, pair: Pair, metrics: Sequence[Metric] | None) -> list[Rule]:
        """Each metric, for every value or ratio."""
        new = items_of(pair.new)
        if lost := [name for name in items_of(pair.old).declared if name not in new.declared]:
            raise InputError(
                f"The baseline has {name_list(lost)} and the candidate has not, so a fall there "
                f"would go unseen. Name it in values= or ratios=. {items.ONE_NAME} {RENEW}"
            )
        queries = [] if metrics else self.usual_queries(pair.new, {})
        for metric in metrics or ():
            # If there is none of its kind, binding it to any other says so.
            names = new.names(metric is ratio) or new.declared
            scopes = [{"of": name} for name in names] if isinstance(metric, ValuesMetric) else [{}]
            queries += [metric.query(**scope) for scope in scopes]
        found = [self.rule(self.bind(query, pair.new)[0], pair) for query in queries]
        # With an allowance each, many values would block an equal model too often.
        return found if len(found) == 1 else [replace(one, stands_alone=False) for one in found]

    def rule(self, statistic: Statistic, pair: Pair) -> Rule:
        """On its own scale, a value takes accuracy's rule. Only a cost has another tolerance."""
        if not _is_in_own_units(statistic):
            is_share = statistic.metric.range == (0, 1)
            return Rule.headline(statistic) if is_share else super().rule(statistic, pair)
        if isinstance(statistic, PercentileStatistic):
            return Rule.loss(statistic, pair.new.size)
        each = statistic.term
        if isinstance(statistic, RatioStatistic):  # A tiny item's own ratio may be anything.
            each = statistic.item_ratios(pair.old.tally(MeanOf(statistic.denominator)) / 2)
        scale = _scale(statistic, each, pair)
        if abs(scale.best) > LOSS_TOLERANCE.size * scale.width:  # A cost is best at or near 0.
            return Rule.headline(statistic, scale)
        # No skill is at the dearest item only if that is declared, or if all others are free.
        is_between = (each != 0) & (each != scale.worst)
        is_known = bool(statistic.value.range) or not pair.old.tally(CountOf(is_between))
        scale = replace(scale, worst_is_known=is_known)
        return replace(Rule.headline(statistic, scale), tolerance=LOSS_TOLERANCE)

    def safeguarded(self, findings: Sequence[Finding], review: Review) -> Sequence[Finding]:
        """Nothing is assumed in the model's favour: neither a direction nor a scale."""
        findings = super().safeguarded(findings, review)
        own = {one.statistic.key: one.statistic for one in findings}.values()
        compared = {one.value.name: one for one in own if _is_in_own_units(one)}
        if undirected := [name for name, one in compared.items() if not one.value.better]:
            findings = _either_way(findings, review, undirected)
        if any(one.check.failed for one in findings):
            return findings
        for statistic in compared.values():
            if isinstance(statistic, RatioStatistic):
                _refuse_emptied_items(statistic, review)
            if not statistic.value.range:
                _refuse_a_pass_off_the_scale(statistic, review)
        return findings

    def notes(self, findings: Sequence[Finding], review: Review) -> Iterator[str]:
        """What may flatter a model that passed, though it is as often done by design."""
        if any(one.check.failed for one in findings):
            return
        old, new = review.pairs[0].old, review.pairs[0].new
        if (tries := items_of(new).most_tries) < (had := items_of(old).most_tries):
            yield Caveat(
                f"items have {counted(tries, 'try', 'tries')} where the baseline's have {had:,}. "
                "If failures were not logged, that flatters the model"
            )
        for name, statistic in {one.check.cls: one.statistic for one in findings}.items():
            if isinstance(statistic, RatioStatistic):
                was, now = (side.tally(MeanOf(statistic.denominator)) for side in (old, new))
                if was and abs(now - was) > _DENOMINATOR_SHIFT * was:
                    yield Caveat(
                        f"the denominator of {printable(name)} changed by {now / was - 1:+.0%}. If "
                        "it should not depend on the model, mend the counts; if it may, gate it too"
                    )

    def row_loss(self, rows: Rows, compared: Statistic) -> RowLoss:
        if not isinstance(compared, ValueStatistic):  # The count of rows is about no value.
            compared = cast(ValueStatistic, self.bind(self.usual_queries(rows, {})[0], rows)[0])
        loss = own_row_loss(rows, compared)._replace(answers=each_row(rows, compared.value.own))
        if isinstance(compared, RatioStatistic):
            return loss._replace(denominators=each_row(rows, compared.denominator))
        if isinstance(compared, PercentileStatistic):
            return loss._replace(concerned=each_row(rows, compared.tail(rows)))
        return loss

    def row_values(self, rows: Rows, entries: Array) -> tuple[None, Array]:
        return None, next(iter(items_of(rows).columns.values()))[rows.entries[entries]]

    explainer = evidence

    def usual_queries(self, data: Dataset, options: Keywords) -> list[Query]:
        return list(map(usual_query, items_of(data).declared.values()))

    def starter(self, data: Dataset, source: Source, options: Keywords) -> Starter:
        values = items_of(data).declared.values()
        if undirected := [value.name for value in values if not value.better]:
            raise InputError(
                f"Nothing says which way is better for {name_list(undirected)}, and a wrong guess "
                "would pass a worse model. Pass --better higher or --better lower for all values, "
                "or a way for each, as in --better correct=higher,seconds=lower."
            )
        gates = []
        for value in values:
            metric, what = ("ratio", "ratio") if value.is_ratio else ("mean", "mean of")
            reason = f"The {what} {printable(value.name)}, where {value.way} is better."
            gates.append(Suggestion(metric, reason, {"of": value.name}))
        declared = {
            "better": {one.name: one.better for one in values},
            "ranges": {one.name: ends for one in values if (ends := _plain_range(data, one))},
            "missing": {one.name: one.missing for one in values if one.missing is not None},
        }
        pinned = {**options, **source.roles, **{key: one for key, one in declared.items() if one}}
        if ratios := ratios_of(options):
            pinned |= {**self.settled(data), "ratios": ratios}
        # Beside the values, an evaluation's log is full of what the model and its judges wrote.
        return Starter(pinned, gates, skills=gates, guesses_scan=False)

    def survey(
        self, table: "EngineTable", matcher: ColumnMatcher, options: Keywords
    ) -> "EngineDataset":
        from .engine import survey

        return survey(table, self.find_roles(matcher, options), options)


def _is_in_own_units(statistic: Statistic) -> TypeGuard[ValueStatistic]:
    return isinstance(statistic.metric, InOwnUnits)


def _scale(statistic: ValueStatistic, each: Term, pair: Pair) -> Scale:
    def reach(side: Tallies) -> Range | None:
        lowest, highest = (side.tally(end(each)) for end in (LowestOf, HighestOf))
        return (min(lowest, 0), max(highest, 0)) if lowest or highest else None

    ends = statistic.value.range or reach(pair.old) or reach(pair.new) or (0, 1)
    worst, best = ends[:: statistic.metric.direction]
    # The best of a few items, or of one score for a whole corpus, is no sign of perfection.
    is_known = bool(statistic.value.range) or pair.old.size >= MIN_GROUPS
    return Scale(best, worst, best_is_known=is_known)


def _either_way(findings: Sequence[Finding], review: Review, names: Sequence[str]) -> list[Finding]:
    """A rise fails too if it would as a drop, or if lower were better."""

    def turned(new: Items) -> Items:
        lower = {name: replace(new.declared[name], better="lower") for name in names}
        return replace(new, declared={**new.declared, **lower})

    def asking(own: Finding, other: Finding) -> Finding:
        value = named(other.check.cls) if other.check.cls else name_list(names)
        note = (
            f"nobody said which way is better for {value}. "
            'If this rise is good, pass better="higher"'
        )
        return other.amended(verdict="failed", improved=False, note=note)

    risen = {f.check.key for f in findings if f.check.improved and f.check.cls in names}
    others = judged_with(review, turned)
    failing = [one.amended(verdict="failed") if one.check.key in risen else one for one in others]
    return overruled(findings, failing, asking)


def _refuse_emptied_items(statistic: RatioStatistic, review: Review) -> None:
    """An item of 0 over 0 counts for nothing, so it is as gone as a row that was removed."""
    assert review.gate.against
    for pair in review.pairs:
        allowed = review.gate.against.removable(pair.overlap.baseline_rows)
        emptied = statistic.emptied(pair.new)
        if emptied and emptied + pair.overlap.removed > allowed:
            raise InputError(
                f"In {counted(emptied, 'item')} that the baseline counted, "
                f"{named(statistic.key.cls)} is now 0 over 0. Dropping hard items would hide a "
                "regression: give one that failed its real counts, or accept them with "
                f"allow_removed=. {RENEW}"
            )


def _refuse_a_pass_off_the_scale(statistic: ValueStatistic, review: Review) -> None:
    """Such as through percentages in place of fractions, or through one score of 999."""
    name, pairs, is_higher = statistic.value.name, review.pairs, statistic.metric.higher_is_better
    each = statistic.item_ratios() if isinstance(statistic, RatioStatistic) else statistic.term
    bests = [_scale(statistic, each, pair).best for pair in pairs]
    best = max(bests) if is_higher else min(bests)
    furthest = pairs[0].new.tally((HighestOf if is_higher else LowestOf)(each))
    if is_higher and isinstance(statistic, RatioStatistic):
        had_strays = any(statistic.has_stray_counts(pair.old) for pair in pairs)
        if not had_strays and statistic.has_stray_counts(pairs[0].new):
            furthest = math.inf
    if not statistic.metric.direction * (furthest - best) > 0:
        return

    def cut_back(new: Items) -> Items:
        column = statistic.value.columns[0]
        end = best * statistic.denominator(new) if isinstance(statistic, RatioStatistic) else best
        values = (np.minimum if is_higher else np.maximum)(new.columns[column], end)
        return replace(new, columns={**new.columns, column: values})

    # Cut back, values that are all far beyond it would be perfect.
    is_rescaled = best and statistic.read(pairs[0].new).value / best > _RESCALED
    cut = [with_values(pair, cut_back) for pair in pairs]
    if is_rescaled or any(one.check.failed for one in review.judge(cut)):
        raise InputError(
            f"This passes only through values of {named(name)} beyond the baseline's best, "
            f"{private(f'{best:g}')}, such as {private(f'{furthest:g}')}. If the scale has "
            "changed, or that marks a failure, mend the values. If they are right, declare their "
            f"range: ranges={{{named(name)}: (lowest, highest)}}."
        )


def _plain_range(data: Dataset, value: Value) -> Range | None:
    """Of a share or a grade. A cost or a count that happens to end at a round number has none."""
    if value.range:
        return value.range
    if value.is_ratio:
        excess = Term.of(np.subtract, *map(Term.column, value.columns))
        return (0, 1) if value.way == "higher" and data.tally(HighestOf(excess)) == 0 else None
    lowest, highest = value.seen
    if value.way == "lower":
        return (0, 1) if value.seen == (0, 1) else None
    if lowest >= 0 and _NEARLY_ALL <= highest <= 1:
        return 0, 1
    return next((scale for scale in _GRADES if scale == value.seen), None)


TASK = PerItem()
