"""One column of raw values, read as names or as numbers; and where each row came from."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from datetime import timedelta
from functools import cached_property
from typing import Any

import numpy as np
from msgspec.structs import replace

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.records import Record
from ..base.wording import listing, named, printable, quoted
from .coding import Cells, Coded, code, join_cells, numbering, objects
from .lists import SPANS, are_span_tags, as_list, as_mapping, stack
from .naming import THOUSANDS_MARKS, as_number, canonical, grouped_number, is_fraction, may_be_gap

_ROWS_JUDGED = 100_000
_LISTS_JUDGED = 100
_LISTS = list, tuple, np.ndarray
_CURRENCY_OR_PERCENT = re.compile("[$€£¥₹%]")
IN_ONE_UNIT = "Give durations as numbers in one unit, such as seconds."
ONE_NUMBER = (
    "Reduce each list to one number, such as its mean; or give each item a row of its own, and "
    "name the rows that belong together in groups=."
)


class RowLocator(Record):
    name: str
    unit: str = "row"
    """What the source calls a row: "line", "record"... Empty if its rows have no order."""
    first: int = 0
    numbers: Array | None = None
    """Each row's number, where the numbers do not simply count up from `first`."""
    shards: Sequence[tuple[int, "RowLocator"]] = ()
    """For rows from several files: where each file starts, and its own origin."""

    def at(self, row: int) -> str:
        """The source and the place in it: "p.csv, line 3"."""
        origin, number = self._resolve(row)
        return origin.place(number)

    def place(self, number: int) -> str:
        name = printable(self.name, 200)
        return f"{name}, {self.unit} {number}{self._base}" if self.unit else name

    def cite(self, rows: Sequence[int]) -> str:
        """Several places: "lines 3, 4, 9"."""
        if self.shards:
            return "; ".join(map(self.at, rows))
        numbers = ", ".join(str(self._resolve(row)[1]) for row in rows)
        unit = self.unit if self.first else "position"
        return f"{unit}{'s' if len(rows) > 1 else ''} {numbers}{self._base}"

    @property
    def gives_positions(self) -> bool:
        """Whether its places are of no use in an editor, as a file's lines would be."""
        return not self._resolve(0)[0].first

    def numbered(self, runs: Sequence[Sequence[int]]) -> "RowLocator":
        """For rows that have these rising numbers. Those that just count up take no memory."""
        runs, rows = list(filter(len, runs)), sum(map(len, runs))
        if not runs or (runs[0][0], runs[-1][-1]) == (self.first, self.first + rows - 1):
            return replace(self, numbers=None)
        parts = [np.arange(run.start, run.stop) if isinstance(run, range) else run for run in runs]
        return replace(self, numbers=np.concatenate(parts))

    def take(self, index: Array) -> "RowLocator":
        numbers = index + self.first if self.numbers is None else self.numbers[index]
        return replace(self, numbers=numbers)

    @property
    def _base(self) -> str:
        return "" if self.first else " (counting from 0)"

    def _resolve(self, row: int) -> tuple["RowLocator", int]:
        number = row + self.first if self.numbers is None else int(self.numbers[row])
        if not self.shards:
            return self, number
        starts = [start for start, _ in self.shards]
        start, shard = self.shards[bisect_right(starts, number) - 1]
        return shard._resolve(number - start)


class TooManyValues(Exception):
    """A column has more distinct values than its role allows."""


class FailedCell(str):
    """A spreadsheet's error. It has no hash, so it never becomes a class, an id or a slice."""

    __hash__ = None  # type: ignore[assignment]
    problem = (
        "holds an error such as #N/A, or a formula that was never calculated. No row is dropped "
        "silently: correct it, or open the workbook in a spreadsheet program and save it."
    )


class Column(Record):
    name: str
    cells: Cells
    origin: RowLocator
    decimal: str = "."
    was_nested: bool = False
    """Whether the cells came as lists of one value each."""

    def __len__(self) -> int:
        return len(self.cells)

    def take(self, index: Array) -> "Column":
        return replace(self, cells=self.cells[index], origin=self.origin.take(index))

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.origin.at(row)}: {problem}")

    @property
    def title(self) -> str:
        return f"column {named(self.name)}" if self.name != self.origin.name else self.name

    @property
    def subject(self) -> str:
        """How a sentence about the whole column starts."""
        source = printable(self.origin.name)
        return source if self.name == self.origin.name else f"{source}: {self.title}"

    @property
    def array(self) -> Array:
        return self.cells.decoded() if isinstance(self.cells, Coded) else self.cells

    @cached_property
    def width(self) -> int | None:
        """How many values each cell holds, if the cells are lists or mappings."""
        values = as_list(self._first, self.keys)
        return None if values is None else len(values)

    @cached_property
    def keys(self) -> list[str] | None:
        """The name of each of a cell's numbers, if the cells map names to numbers."""
        mapping = as_mapping(self._first)
        return None if mapping is None else sorted(mapping)

    @property
    def _first(self) -> Any:
        if not len(self):
            return None
        cells = self.cells
        return cells.values[cells.codes[0]] if isinstance(cells, Coded) else cells[0]

    def head(self, rows: int) -> "Column":
        return replace(self, cells=self.cells[:rows])

    def names(self, limit: int | None = None) -> Coded:
        """The canonical names that occur, and which of them each row has."""
        if limit not in self._names:
            self._names[limit] = self._find_names(limit)
        return self._names[limit]

    @cached_property
    def _names(self) -> dict[int | None, Coded]:
        return {}

    def _find_names(self, limit: int | None) -> Coded:
        try:
            raw = code(self.cells)
        except TypeError:
            raise self._not_names() from None
        are_whole = set(map(type, raw.values)) == {int}
        names = map(str if are_whole else self._name, raw.values)
        positions, codes = numbering(), []
        for name in names:
            codes.append(positions[name])
            if limit and len(positions) > limit:
                raise TooManyValues
        return Coded(raw.recoded(codes), list(positions))

    def _not_names(self) -> InputError:
        for row, cell in enumerate(self.array):
            if isinstance(cell, FailedCell):
                return self.error(row, f"{self.title} {cell.problem}")
        if isinstance(self._first, dict):
            return InputError(
                f"{self.subject} holds dicts. Pass one field of each, as [row['label'] for row in "
                f"output]; in a table, name it with a dot, as {named(self.name + '.label')}."
            )
        lists = (cell for cell in self.array[:_LISTS_JUDGED] if isinstance(cell, _LISTS))
        remedy = (
            'For sets of labels pass task="multilabel"; for one-hot labels, their argmax; and '
            "scores as y_score=. If these are batches, concatenate them."
        )
        if are_span_tags({item for cell in lists for item in cell if isinstance(item, str)}):
            remedy = SPANS
        return InputError(
            f"{self.subject} holds several values in a row, and here a row has one. {remedy}"
        )

    def holds_fractions(self) -> bool:
        """Whether this is a column of numbers, some of which are not whole."""
        cells = self.cells
        if isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf":
            return cells.dtype.kind == "f" and bool((np.floor(cells) < cells).any())
        found = False
        try:
            distinct = code(cells[:_ROWS_JUDGED]).values
        except TypeError:
            return False
        for cell in distinct:
            name = self._name(cell)
            if is_fraction(name):
                found = True
            elif name and not may_be_gap(name) and as_number(name) is None:
                return False
        return found

    def holds_durations(self) -> bool:
        """As a float, a duration is a count of whichever unit its library chose."""
        return isinstance(self._first, timedelta | np.timedelta64)

    def refuse_durations(self) -> None:
        if self.holds_durations():
            raise InputError(f"{self.subject} holds durations. {IN_ONE_UNIT}")

    def numbers(self, noun: str) -> Array:
        """Finite floats: one for each row, or a row of them if the cells are lists."""
        self.refuse_durations()
        values = self.floats()
        if values is None:
            raise self.not_a_number(noun)
        if not (finite := np.isfinite(values)).all():
            place = np.unravel_index(np.argmin(finite), values.shape)
            what = "blank or NaN" if np.isnan(values[place]) else "infinite"
            raise self.error(
                int(place[0]),
                f"the {noun} in {self.title} is {what}. No row is dropped silently: "
                f"give every row a finite {noun}.",
            )
        return values

    def floats(self) -> Array | None:
        """The cells as floats, with NaN for blanks; None if some are not numbers."""
        cells = self.cells
        if isinstance(cells, Coded):
            if len(cells.values) == 1 and cells.values[0] is None:  # JSON may have thousands.
                return np.broadcast_to(np.nan, len(cells))
            used = code(cells)
            values = replace(self, cells=objects(used.values)).floats()
            return None if values is None else values[used.codes]
        if cells.dtype.kind in "biuf":
            exact = np.float32 if cells.dtype in (np.float16, np.float32) else np.float64
            return cells.astype(exact, copy=False)
        if cells.dtype.kind == "M":
            return None
        if self.width is not None:
            return stack([as_list(cell, self.keys) for cell in cells])
        if self.decimal == ".":
            try:
                return cells.astype(float)
            except (TypeError, ValueError, OverflowError):
                pass
        parsed = [self._number(cell) for cell in cells.tolist()]
        return None if None in parsed else np.array(parsed, float)

    def _name(self, value: object) -> str:
        name = canonical(value)
        if self.decimal == "," and "," in name:
            pointed = name.replace(",", ".")
            return name if as_number(pointed) is None else canonical(pointed)
        return name

    def _number(self, cell: object) -> float | None:
        text = _as_written(cell)
        if not text or may_be_gap(text):
            return np.nan
        if self.decimal == "," and isinstance(cell, str | bytes):
            return None if "." in text else as_number(text.replace(",", "."))
        return as_number(text)

    def not_a_number(self, noun: str) -> InputError:
        for row, cell in enumerate(self.array):
            if self.width is not None:
                cells = as_list(cell, self.keys)
                if cells is None or len(cells) != self.width or stack([cells]) is None:
                    wanted = f"a list of {self.width} numbers"
                    if self.keys:
                        wanted = f"a number for each of {listing(self.keys)}, and no other,"
                    return self.error(row, f"{self.title} needs {wanted} in every row.")
            elif self._number(cell) is None:
                text = _as_written(cell)
                problem = f"the {noun} {quoted(text)} in {self.title} is not a number."
                return self.error(row, f"{problem} {self._remedy_for(text)}")
        return self.error(0, f"{self.title} does not hold numbers.")

    def _remedy_for(self, text: str) -> str:
        if text.startswith("["):
            return ONE_NUMBER
        if sign := _CURRENCY_OR_PERCENT.search(text):
            return (
                f'Write it without "{sign[0]}", as 1200.5, or 0.12 for 12%. In a spreadsheet, '
                "format the column as plain numbers before saving, or pass the .xlsx file."
            )
        remedies = []
        other = "," if self.decimal == "." else "."
        if as_number(text.replace(",", ".")) is not None:
            remedies.append(f'If "{other}" is the decimal mark, pass decimal="{other}".')
        remedies += [
            f'If "{mark}" groups the digits, pass thousands="{mark}".'
            for mark in THOUSANDS_MARKS
            if grouped_number(mark).fullmatch(text)
        ]
        return " ".join(remedies) or "Correct the cell, or name the right column."


def _as_written(cell: object) -> str:
    """Text keeps its spelling, since beside decimal commas 1.000 is not 1."""
    text = cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else cell
    return text.strip() if isinstance(text, str) else canonical(text)


def concatenate(parts: Sequence[Column], origin: RowLocator) -> Column:
    """The same column of several shards."""
    if len({part.decimal for part in parts}) > 1:
        parts = [replace(part, cells=part.names(), decimal=".") for part in parts]
    cells, was_nested = join_cells([p.cells for p in parts]), any(p.was_nested for p in parts)
    return Column(parts[0].name, cells, origin, parts[0].decimal, was_nested)
