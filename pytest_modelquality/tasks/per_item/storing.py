"""Per-item values in a stored baseline: one row for each item, to the last bit."""

from dataclasses import replace

from ...core.inputs import Input
from ...core.rows import Rows
from ...io.baselines import Stored, StoredFile
from .output import items_of
from .parsing import parse

_PREFIX = "value_"  # A value may be called "id".
_WEIGHT = "sample_weight"  # Only to tell whether the candidate's are the same.


def store(rows: Rows) -> Stored:
    items = items_of(rows)
    names = list(items.columns)
    facts = {"values": names, "better": list(map(items.better, names))}
    assumed = [name for name in names if name not in items.declared.better]
    columns = {_PREFIX + name: rows.pick(items.column(name)) for name in names}
    if rows.mass.weight is not None:
        columns[_WEIGHT] = rows.mass.weight
    return Stored({**facts, "assumed": assumed or None}, columns)


def restore(file: StoredFile) -> Rows:
    names = file.name_list("values")
    better = dict(zip(names, file.name_list("better"), strict=True))
    for name in file.name_list("assumed") if "assumed" in file.facts else ():
        del better[name]
    weighted = [_WEIGHT] if _WEIGHT in file.names else []
    columns = file.read([], [*(_PREFIX + name for name in names), *weighted])
    weights = Input([columns[_WEIGHT]]) if weighted else None
    values = Input([replace(columns[_PREFIX + name], name=name) for name in names])
    return parse(file.inputs(columns, values=values, sample_weight=weights), {"better": better})
