"""From a table in an engine to validated items, with any repeats averaged there."""

from collections.abc import Mapping
from functools import partial

import narwhals as nw
from msgspec.structs import replace

from ...base.errors import InputError
from ...base.wording import named
from ...engines.ids import check_ids, id_key
from ...engines.table import TEXT, EngineTable, flag
from ...io.roles import Roles
from ..means.engine import EngineValues, in_comparison, survey_of
from ..means.values import Term
from ..task import Keywords
from .items import NO_IDS, Items, checked, declared_values, disagreement, filled


def survey(table: EngineTable, roles: Roles, options: Keywords) -> EngineValues:
    given = next(one for role, one in roles.filled.items() if role.keyword == "values")
    sources = dict(zip(map(str, given.keys or given.names), given.names, strict=True))
    nouns, values = dict.fromkeys(given.names, "value"), declared_values(options, sources)
    fills = {value.name: value.fill for value in values if value.fill is not None}
    counts = (sources[name] for value in values if value.is_ratio for name in value.columns)
    if shared := [source for source in counts if source in fills]:
        raise InputError(
            f"missing= would fill column {named(shared[0])}, which a ratio sums too. Give every "
            "try its counts, and leave that value out of missing=."
        )
    texts = [name for name in nouns if table.type_of(name) in TEXT]
    table = table.with_columns({name: _truth_as_digits(table, name) for name in texts})
    flags, cells, declared = {}, {}, {}
    for name, fill in fills.items():
        numbers = table.numbers(name)
        is_blank = numbers.is_null() | numbers.is_nan().fill_null(True)
        flags[f"blank_{table.alias(name)}"] = flag(is_blank)
        cells[name] = nw.when(is_blank).then(nw.lit(fill)).otherwise(numbers)
    found = survey_of(table.with_columns(cells), roles, nouns, flags)
    blanks = {name: int(found.totals[key].sum()) for name, key in zip(cells, flags, strict=True)}
    for value in values:
        for source in (sources[name] for name in value.columns):
            for end in (ends := found.range_of(source, "value")):
                if problem := value.objection(end, f"column {named(source)}"):
                    raise table.error(problem)
            declared[value.name] = replace(value, blanks=blanks.get(value.name, 0)).seeing(*ends)
    rows, most = found.mass.rows, 1
    if roles.name("repeats"):
        table, most = _by_item(found.table, roles, fills)
        found = survey_of(table, roles, nouns, {})
    absent = most * found.mass.rows - rows
    items = partial(Items, declared=declared, most_tries=most, absent_tries=absent)
    usual = [term for name in sources for term in in_comparison(Term.column(name))]
    return checked(EngineValues.of(found, roles, sources, items, usual))


def _truth_as_digits(table: EngineTable, name: str) -> nw.Expr:
    text = table.raw(name).cast(nw.String).str.to_lowercase().str.strip_chars()
    return text.str.replace_all("^true$", "1").str.replace_all("^false$", "0")


def _by_item(
    table: EngineTable, roles: Roles, fills: Mapping[str, float]
) -> tuple[EngineTable, int]:
    """One row for each item, and the most tries. A cell is blank where an item's tries disagree."""
    if not (ids := roles.names("ids")):
        raise InputError(NO_IDS)
    check_ids(table, [*ids, *roles.names("repeats")])
    keys = {table.alias(name): id_key(table, name) for name in ids}
    values = {table.alias(name): table.numbers(name) for name in roles.names("values")}
    fields = {n: table.fields[n] for n in table.names if not table.type_of(n).is_nested()}
    others = [one.alias for one in fields.values() if one.alias not in keys | values]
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
    for name in [*roles.names("sample_weight"), *roles.names("groups")]:
        alias = table.alias(name)
        if alias in others and table.engine.example(grouped.filter(~_agrees(alias)).select(alias)):
            raise table.error(disagreement(table.sample(name)))
    (most,) = table.engine.integers(grouped, nw.col("tries").max())
    cells: dict[str, nw.Expr] = {alias: nw.col(alias) for alias in keys | values}
    cells |= {alias: nw.when(_agrees(alias)).then(nw.col(alias)) for alias in others}
    for name, fill in fills.items():
        tries = nw.col("tries").cast(nw.Float64)
        cells[table.alias(name)] = filled(table.raw(name), tries, most, fill)
    return EngineTable(grouped.select(**cells), fields, table.engine, table.parts), most


def _agrees(alias: str) -> nw.Expr:
    """Whether all of an item's repeats hold one value. The least and the greatest skip blanks."""
    is_filled = nw.col(f"filled_{alias}") == nw.col("tries")
    return is_filled & (nw.col(alias) == nw.col(f"last_{alias}"))
