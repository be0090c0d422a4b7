"""Per-item values, as the rest of the package sees them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from ...base.arrays import Array
from ...base.errors import InputError
from ...base.wording import counted, name_list, named, printable, private
from ...core.dataset import Dataset, Tallies
from ...core.inputs import Input, Inputs
from ...core.metric import Metric, Query
from ...core.pair import RENEW, Pair
from ...core.rows import Rows
from ...core.source import Source
from ...core.statistic import MIN_GROUPS, Statistic
from ...gates.findings import Finding
from ...gates.rules import LOSS_TOLERANCE, SLACK, Rule, Scale
from ...io.baselines import Stored, StoredFile
from ...io.roles import ColumnMatcher, Peek, Roles
from ..means.statistic import Constants, MeanStatistic, SizeMetric
from ..means.tallies import CountOf, HighestOf, LowestOf, MeanOf, each_row
from ..means.task import MeansTask, own_row_loss, read_stored, with_values
from ..means.values import Numbers, Term
from ..task import Caveat, Keywords, Review, RowLoss, Starter, Suggestion, overruled
from . import evidence, parsing
from .items import ONE_NAME, OPTIONS, Items, Range, counts_of, direction_of, items_of, ratios_of
from .metrics import InOwnUnits, ValuesMetric, mean, ratio, statistic_of
from .statistics import PercentileStatistic, RatioStatistic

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
    roles = parsing.ROLES
    options = OPTIONS
    kinds = ValuesMetric, SizeMetric
    advice = "Tighten the limits, or compare with a baseline."

    def spelled_out(self, keywords: Keywords) -> Keywords:
        if "truth" in keywords:
            raise InputError("Per-item values are already scored, and need no truth=. Remove it.")
        if not isinstance(values := keywords.get("values"), Mapping):
            return keywords
        better, ratios = keywords.get("better", {}), ratios_of(keywords)
        of_ratios = better if isinstance(better, Mapping) else dict.fromkeys(ratios, better)
        if (better and not ratios) or of_ratios.keys() & values.keys():
            raise InputError("values= already says which way each value is better. Remove better=.")
        better = {name: direction_of(way) for name, way in {**values, **of_ratios}.items()}
        return {**keywords, "values": list(values), "better": better}

    def widest_blank_row(self, keywords: Keywords) -> float:
        """In a file of nothing but values, such a row is an item that was not scored."""
        values = keywords.get("values")
        return (len(values) if isinstance(values, list | tuple) else 1) + 2 * len(
            ratios_of(keywords)
        )

    def find_roles(self, matcher: ColumnMatcher, options: Keywords, peek: Peek) -> Roles:
        return parsing.find_roles(matcher, options)

    def parse(self, inputs: Inputs, options: Keywords) -> Rows:
        return parsing.parse(inputs, options)

    def bind_mean(self, query: Query, data: Dataset) -> MeanStatistic:
        return statistic_of(query, data)

    def useless_models(self, data: Dataset) -> Iterator[tuple[str, Constants]]:
        """Of a value whose range has no ends, only the worst that was seen is known."""
        items, worst = items_of(data), {}
        for name in items.declared.values:
            ends = items.range(name) if math.isfinite(sum(items.range(name))) else items.seen[name]
            worst[name] = ends[items.better(name) == "lower"]
        for name in items.declared.ratios:  # A share is at worst all wrong; others have no end.
            is_share = self.bind_mean(ratio.query(of=name), data).read(data).value < 1
            ends = items.declared.ranges.get(name, (0, 1 if is_share else math.inf))
            top, bottom = counts_of(name)
            worst |= {top: ends[items.better(name) == "lower"], bottom: 1}
        yield "the worst value on every item", worst

    def store(self, rows: Rows) -> Stored:
        items = items_of(rows)
        declared = items.declared
        facts = {
            "values": declared.values or None,
            "ratios": declared.ratios or None,
            "better": list(map(items.better, declared.names)),
            "assumed": [name for name in declared.names if name not in declared.better] or None,
        }
        columns = {name: items.column(name) for name in declared.values}
        for name in declared.ratios:
            columns |= {count: items.column(name, at) for at, count in enumerate(counts_of(name))}
        columns = {_PREFIX + name: rows.pick(column) for name, column in columns.items()}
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
        weighted = [_WEIGHT] if _WEIGHT in file.names else []
        columns, further = read_stored(file, [*(_PREFIX + name for name in names), *weighted])
        weights = Input([columns[_WEIGHT]]) if weighted else None
        values = Input([replace(columns[_PREFIX + name], name=name) for name in names])
        options = {"better": better, "ratios": {name: counts_of(name) for name in ratios}}
        rows = parsing.parse(file.inputs(columns, values=values, sample_weight=weights), options)
        return replace(rows, output=replace(items_of(rows), further=further))

    def rules(self, pair: Pair, metrics: Sequence[Metric] | None) -> list[Rule]:
        """Each metric, for every value or ratio."""
        declared = items_of(pair.new).declared
        if lost := [
            name for name in items_of(pair.old).declared.names if name not in declared.names
        ]:
            raise InputError(
                f"The baseline has {name_list(lost)} and the candidate has not, so a fall there "
                f"would go unseen. Name it in values= or ratios=. {ONE_NAME} {RENEW}"
            )
        queries = [] if metrics else list(self.usual_queries(pair.new, {}))
        for metric in metrics or ():
            # If there is none of its kind, binding it to any other says so.
            names = (declared.ratios if metric is ratio else declared.values) or declared.names
            scopes = [{"of": name} for name in names] if isinstance(metric, ValuesMetric) else [{}]
            queries += [metric.query(**scope) for scope in scopes]
        found = [self.rule(self.bind(query, pair.new)[0], pair) for query in queries]
        # With an allowance each, many values would block an equal model too often.
        return found if len(found) == 1 else [replace(one, stands_alone=False) for one in found]

    def rule(self, statistic: Statistic, pair: Pair) -> Rule:
        """On its own scale, a value takes accuracy's rule. Only a cost has another tolerance."""
        if not (isinstance(statistic, MeanStatistic) and isinstance(statistic.metric, InOwnUnits)):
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
        is_between = each.then(_is_between, scale.worst)
        is_declared = statistic.key.cls in items_of(pair.new).declared.ranges
        scale = replace(
            scale, worst_is_known=is_declared or not pair.old.tally(CountOf(is_between))
        )
        return replace(Rule.headline(statistic, scale), tolerance=LOSS_TOLERANCE)

    def safeguarded(self, findings: Sequence[Finding], review: Review) -> Sequence[Finding]:
        """Nothing is assumed in the model's favour: neither a direction nor a scale."""
        findings = super().safeguarded(findings, review)
        declared = items_of(review.pairs[0].new).declared
        compared = {
            f.check.cls: f.statistic for f in findings if isinstance(f.statistic.metric, InOwnUnits)
        }
        if undirected := [name for name in compared if name and name not in declared.better]:
            findings = self._either_way(findings, review, undirected)
        if any(one.check.failed for one in findings):
            return findings
        for name, statistic in compared.items():
            if isinstance(statistic, RatioStatistic):
                _refuse_emptied_items(statistic, review)
            if name not in declared.ranges:
                _refuse_a_pass_off_the_scale(_a_mean(review.pairs[0].new, statistic), review)
        return findings

    def notes(self, findings: Sequence[Finding], review: Review) -> Iterator[str]:
        """A ratio also improves if its denominator is counted in another unit."""
        pair = review.pairs[0]
        passed = [] if any(one.check.failed for one in findings) else findings
        for name, statistic in {one.check.cls: one.statistic for one in passed}.items():
            if isinstance(statistic, RatioStatistic):
                was, now = (
                    side.tally(MeanOf(statistic.denominator)) for side in (pair.old, pair.new)
                )
                if was and abs(now - was) > _DENOMINATOR_SHIFT * was:
                    yield Caveat(
                        f"the denominator of {printable(name)} changed by {now / was - 1:+.0%}. If "
                        "it should not depend on the model, mend the counts; if it may, gate it too"
                    )

    def _either_way(
        self, findings: Sequence[Finding], review: Review, names: Sequence[str]
    ) -> list[Finding]:
        """A rise fails too if it would as a drop, or if lower were better."""

        def turned(items: Items) -> Items:
            better = {**items.declared.better, **dict.fromkeys(names, "lower")}
            return replace(items, declared=replace(items.declared, better=better))

        def asking(own: Finding, other: Finding) -> Finding:
            value = named(other.check.cls) if other.check.cls else name_list(names)
            note = (
                f"nobody said which way is better for {value}. "
                'If this rise is good, pass better="higher"'
            )
            return other.amended(verdict="failed", improved=False, note=note)

        risen = {f.check.key for f in findings if f.check.improved and f.check.cls in names}
        turned_review = review._replace(pairs=[with_values(pair, turned) for pair in review.pairs])
        others = super().safeguarded(review.judge(turned_review.pairs), turned_review)
        failing = [
            one.amended(verdict="failed") if one.check.key in risen else one for one in others
        ]
        return overruled(findings, failing, asking)

    def row_loss(self, rows: Rows, compared: Statistic) -> RowLoss:
        statistic = _a_mean(rows, compared)
        answers = each_row(rows, items_of(rows).own(str(statistic.key.cls)))
        loss = own_row_loss(rows, statistic)._replace(answers=answers)
        if isinstance(statistic, RatioStatistic):
            return loss._replace(denominators=each_row(rows, statistic.denominator))
        if isinstance(statistic, PercentileStatistic):
            return loss._replace(concerned=each_row(rows, statistic.tail(rows)))
        return loss

    def row_values(self, rows: Rows, entries: Array) -> tuple[None, Array]:
        return None, next(iter(items_of(rows).columns.values()))[rows.entries[entries]]

    explainer = evidence

    def usual_queries(self, data: Dataset, options: Keywords) -> Iterator[Query]:
        declared = items_of(data).declared
        for name in declared.names:
            yield (ratio if name in declared.ratios else mean).query(of=name)

    def starter(self, data: Dataset, source: Source, options: Keywords) -> Starter:
        items = items_of(data)
        if undirected := [
            name for name in items.declared.names if name not in items.declared.better
        ]:
            raise InputError(
                f"Nothing says which way is better for {name_list(undirected)}, and a wrong guess "
                "would pass a worse model. Pass --better higher or --better lower for all values, "
                "or a way for each, as in --better correct=higher,seconds=lower."
            )
        gates = []
        for name in items.declared.names:
            metric, what = (
                ("ratio", "ratio") if name in items.declared.ratios else ("mean", "mean of")
            )
            reason = f"The {what} {printable(name)}, where {items.better(name)} is better."
            gates.append(Suggestion(metric, reason, {"of": name}))
        ranges = {name: ends for name in items.declared.names if (ends := _plain_range(data, name))}
        declared = {
            "better": items.declared.better,
            "ranges": {**ranges, **items.declared.ranges},
            "missing": {
                name: items.declared.fills.get(name, "skip") for name in items.declared.missing
            },
        }
        pinned = {**options, **source.roles, **{key: one for key, one in declared.items() if one}}
        if items.declared.ratios:
            pinned |= {"values": items.declared.values or False, "ratios": ratios_of(options)}
        # Beside the values, an evaluation's log is full of what the model and its judges wrote.
        return Starter(pinned, gates, skills=gates, guesses_scan=False)

    def survey(
        self, table: "EngineTable", matcher: ColumnMatcher, options: Keywords
    ) -> "EngineDataset":
        from .engine import survey

        return survey(table, matcher, options)


def _scale(statistic: MeanStatistic, each: Term, pair: Pair) -> Scale:
    def reach(side: Tallies) -> Range | None:
        lowest, highest = (side.tally(end(each)) for end in (LowestOf, HighestOf))
        return (min(lowest, 0), max(highest, 0)) if lowest or highest else None

    declared = items_of(pair.new).declared.ranges.get(str(statistic.key.cls))
    low, high = declared or reach(pair.old) or reach(pair.new) or (0, 1)
    scale = Scale(high, low) if statistic.metric.higher_is_better else Scale(low, high)
    # The best of a few items, or of one score for a whole corpus, is no sign of perfection.
    return replace(scale, best_is_known=bool(declared) or pair.old.size >= MIN_GROUPS)


def _is_between(values: Numbers, end: float) -> Numbers:
    return (values != 0) & (values != end)


def _refuse_emptied_items(statistic: RatioStatistic, review: Review) -> None:
    """An item of 0 over 0 counts for nothing, so it is as gone as a row that was removed."""
    assert review.gate.against
    for pair in review.pairs:
        allowed = review.gate.against.allow_removed.of_value(pair.overlap.baseline_rows)
        emptied = statistic.emptied(pair.new)
        if emptied and emptied + pair.overlap.removed > allowed * (1 + SLACK):
            raise InputError(
                f"In {counted(emptied, 'item')} that the baseline counted, "
                f"{named(statistic.key.cls)} is now 0 over 0. Dropping hard items would hide a "
                "regression: give one that failed its real counts, or accept them with "
                f"allow_removed=. {RENEW}"
            )


def _refuse_a_pass_off_the_scale(statistic: MeanStatistic, review: Review) -> None:
    """Such as through percentages in place of fractions, or through one score of 999."""
    name, pairs, is_higher = str(statistic.key.cls), review.pairs, statistic.metric.higher_is_better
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

    def cut_back(items: Items) -> Items:
        column, end = name, best
        if isinstance(statistic, RatioStatistic):
            column, end = counts_of(name)[0], best * statistic.denominator(items)
        values = (np.minimum if is_higher else np.maximum)(items.columns[column], end)
        return replace(items, columns={**items.columns, column: values})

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


def _a_mean(rows: Tallies, compared: Statistic) -> MeanStatistic:
    """The count of rows is about no value, so the first stands in."""
    if isinstance(compared, MeanStatistic):
        return compared
    declared = items_of(rows).declared
    return statistic_of((mean if declared.values else ratio).query(of=declared.names[0]), rows)


def _plain_range(data: Dataset, name: str) -> Range | None:
    """Of a share or a grade. A cost or a count that happens to end at a round number has none."""
    items = items_of(data)
    if name in items.declared.ratios:
        top, bottom = map(Term.column, counts_of(name))
        is_share = data.tally(HighestOf(top.combined(bottom, np.subtract))) == 0
        return (0, 1) if is_share and items.better(name) == "higher" else None
    lowest, highest = seen = items.seen[name]
    if items.better(name) == "lower":
        return (0, 1) if seen == (0, 1) else None
    if lowest >= 0 and _NEARLY_ALL <= highest <= 1:
        return 0, 1
    return next((scale for scale in _GRADES if scale == seen), None)


TASK = PerItem()
