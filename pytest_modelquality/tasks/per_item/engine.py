"""From a table in an engine to validated items, with any repeats averaged there."""

from collections.abc import Mapping, Sequence

import narwhals as nw

from ...base.errors import InputError
from ...base.wording import named, printable
from ...engines.counting import check_ids, id_key
from ...engines.table import TEXT, EngineTable, flag
from ...io.roles import ColumnMatcher, Roles
from ..means.engine import EngineValues, Survey, formulas
from ..task import Keywords
from .items import Declared, Gaps, Items
from .parsing import (
    NEGATIVE,
    ROLES,
    disagreement,
    filled,
    find_roles,
    no_ids,
    with_fills,
    with_ratios_checked,
)


def survey(table: EngineTable, matcher: ColumnMatcher, options: Keywords) -> EngineValues:
    roles = find_roles(matcher, options)
    given = roles.filled[ROLES[0]]
    sources = dict(zip(map(str, given.keys or given.names), given.names, strict=True))
    nouns, declared = dict.fromkeys(given.names, "value"), Declared.of(options, sources)
    if shared := [sources[name] for name in declared.counts if sources[name] in declared.fills]:
        raise InputError(
            f"missing= would fill column {named(shared[0])}, which a ratio sums too. Give every "
            "try its counts, and leave that value out of missing=."
        )
    table = _with_truth_as_numbers(table, list(nouns))
    table, blanks = _with_blanks_filled(table, declared.fills)
    found = Survey.of(table, roles, nouns, {f"blank{at}": one for at, one in enumerate(blanks)})
    blank = {
        name: int(found.counted.floats(f"blank{at}").sum())
        for at, name in enumerate(declared.fills)
    }
    ranges, gaps = dict(zip(nouns, found.ranges, strict=True)), Gaps(blank=blank)
    seen = {name: ranges[source] for name, source in sources.items()}
    for name, source in sources.items():
        if name in declared.counts and seen[name][0] < 0:
            place = printable(table.origin.name)
            raise InputError(f"{place}: a count in column {named(source)} is {NEGATIVE}")
        if problem := declared.outside(name, *seen[name]):
            raise InputError(f"{printable(table.origin.name)}: {problem}")
    if roles.name("repeats"):
        rows, (table, most) = found.counted.mass.rows, _by_item(table, roles, declared.fills)
        found = Survey.of(table, roles, nouns, {})
        gaps = Gaps(most * found.counted.mass.rows - rows, most, blank)
    seen = with_fills(seen, declared)
    columns = formulas(table, sources)
    items = Items(columns, surveyed=found.numbers, seen=seen, declared=declared, gaps=gaps)
    return with_ratios_checked(found.dataset(table, roles, items, sources))


def _with_blanks_filled(
    table: EngineTable, fills: Mapping[str, float]
) -> tuple[EngineTable, list[nw.Expr]]:
    """And for each value that has a fill, a flag of where it was blank."""
    columns = {}
    for name, fill in fills.items():
        values, alias = table.numbers(name), table.aliases[name]
        is_blank = values.is_null() | values.is_nan().fill_null(True)
        columns[alias] = nw.when(is_blank).then(nw.lit(fill)).otherwise(values)
        columns[f"was_blank_{alias}"] = flag(is_blank)
    flags = [nw.col(f"was_blank_{table.aliases[name]}") for name in fills]
    return table.over(table.frame.with_columns(**columns)) if fills else table, flags


def _with_truth_as_numbers(table: EngineTable, names: Sequence[str]) -> EngineTable:
    texts = {
        table.aliases[name]: table.raw(name).cast(nw.String).str.to_lowercase().str.strip_chars()
        for name in names
        if table.type_of(name) in TEXT
    }
    if not texts:
        return table
    digits = {
        alias: text.str.replace_all("^true$", "1").str.replace_all("^false$", "0")
        for alias, text in texts.items()
    }
    return table.over(table.frame.with_columns(**digits))


def _by_item(
    table: EngineTable, roles: Roles, fills: Mapping[str, float]
) -> tuple[EngineTable, int]:
    """One row for each item, and the most tries. A cell is blank where an item's tries disagree."""
    if not (ids := roles.names("ids")):
        raise no_ids()
    check_ids(table, [*ids, *roles.names("repeats")])
    keys = {table.aliases[name]: id_key(table, name) for name in ids}
    values = {table.aliases[name]: table.numbers(name) for name in roles.names("values")}
    plain = (table.aliases[name] for name in table.names if not table.type_of(name).is_nested())
    others = [alias for alias in plain if alias not in keys | values]
    grouped = (
        table.frame.with_columns(**keys, **values)
        .group_by(*keys)
        .agg(
            *(nw.col(alias).mean() for alias in values),
            *(nw.col(alias).min() for alias in others),
            *(nw.col(alias).max().alias(f"last_{alias}") for alias in others),
            *(nw.col(alias).count().alias(f"filled_{alias}") for alias in others),
            tries=nw.len(),
        )
    )
    agrees = {alias: _agrees(alias) for alias in others}
    for name in [*roles.names("sample_weight"), *roles.names("groups")]:
        if (alias := table.aliases[name]) in agrees:
            strays = table.engine.first(grouped.filter(~agrees[alias]).select(alias))
            if len(strays.column(alias)):
                problem = disagreement(table.sample(name))
                raise InputError(f"{printable(table.origin.name)}: {problem}")
    cells: dict[str, nw.Expr] = {
        alias: nw.when(agrees[alias]).then(nw.col(alias)) for alias in others
    }
    most = int(table.engine.first(grouped.select(nw.col("tries").max())).column("tries").array[0])
    for name, fill in fills.items():
        alias = table.aliases[name]
        cells[alias] = filled(nw.col(alias), nw.col("tries").cast(nw.Float64), most, fill)
    return table.over(grouped.select(*keys, *(values.keys() - cells.keys()), **cells)), most


def _agrees(alias: str) -> nw.Expr:
    """Whether all of an item's repeats hold one value. The least and the greatest skip blanks."""
    is_filled = nw.col(f"filled_{alias}") == nw.col("tries")
    return is_filled & (nw.col(alias) == nw.col(f"last_{alias}"))
