"""Row ids: exact as labels are, yet checked and joined at the speed of integers."""

from collections.abc import Sequence

import numpy as np

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.records import Record
from ..base.wording import printable, private, quoted
from .coding import objects
from .column import Column, RowLocator
from .naming import canonical

# Text without these ASCII characters is already canonical.
_UNSETTLED = "\t\n\v\f\r\x1c\x1d\x1e\x1f +."
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Ids(Record):
    """One array for each id column: integers, ASCII bytes, or canonical strings."""

    parts: Sequence[Array]

    @classmethod
    def of(cls, columns: Sequence[Column]) -> "Ids":
        return cls([_without_blanks(_canonical_ids(column), column) for column in columns])

    @classmethod
    def of_key(cls, column: Column) -> "Ids":
        """A column that nobody named as the id, in which a blank is one more value."""
        return cls([_canonical_ids(column)])

    @classmethod
    def unique(cls, columns: Sequence[Column]) -> "Ids":
        ids = cls.of(columns)
        if repeat := ids.first_repeat():
            origin, (first, row) = columns[0].origin, repeat
            raise repeated_id(origin.at(row), ids.name(row), f" (first at {origin.cite([first])})")
        return ids

    def __len__(self) -> int:
        return len(self.parts[0])

    def take(self, index: Array) -> "Ids":
        return Ids([part[index] for part in self.parts])

    def name(self, row: int) -> str:
        return " / ".join(canonical(part[row]) for part in self.parts)

    def cite(self, rows: Sequence[int], origin: RowLocator) -> str:
        """By lines, if there are any. Or else by these ids, and in reports by positions."""
        if not origin.gives_positions:
            return origin.cite(rows)
        names = ", ".join(printable(self.name(row)) for row in rows)
        return private(f"{'ids' if len(rows) > 1 else 'id'} {names}", origin.cite(rows))

    def texts(self) -> list[list[str]]:
        return [_as_strings(part).tolist() for part in self.parts]

    def find_in(self, other: "Ids") -> Array:
        """The row of `other` that has each of these ids, or -1."""
        if len(self.parts) != len(other.parts):
            raise InputError(
                f"One side has {len(self.parts)} id columns and the other {len(other.parts)}. "
                "Give both the same ids=."
            )
        alike = [_alike(*parts) for parts in zip(self.parts, other.parts, strict=True)]
        mine, theirs = [pair[0] for pair in alike], [pair[1] for pair in alike]
        if all(np.array_equal(*pair) for pair in alike):
            return np.arange(len(self))
        wanted, held = _hashes(mine), _hashes(theirs)
        asking, order = np.argsort(wanted), np.argsort(held)
        found = np.empty(len(self), np.intp)
        found[asking] = order.take(np.searchsorted(held[order], wanted[asking]), mode="clip")
        equal = np.logical_and.reduce([a == b[found] for a, b in alike])
        for row in np.flatnonzero(~equal & (held[found] == wanted)):  # Two ids share a hash.
            same = np.logical_and.reduce([b == a[row] for a, b in alike])
            found[row], equal[row] = np.argmax(same), same.any()
        return np.where(equal, found, -1)

    def equal_to(self, other: "Ids") -> Array:
        """For each row, whether it has the same id in both."""
        alike = map(_alike, self.parts, other.parts)
        return np.asarray(np.logical_and.reduce([a == b for a, b in alike]))

    def first_repeat(self) -> tuple[int, int] | None:
        first = self.parts[0]
        if first.dtype.kind == "i" and (first[1:] > first[:-1]).all():
            return None
        ordered = _hashes(self.parts)
        ordered.sort()
        shared = ordered[1:][ordered[1:] == ordered[:-1]]
        seen: dict[tuple[object, ...], int] = {}
        for row in np.flatnonzero(np.isin(_hashes(self.parts), shared)) if len(shared) else ():
            earlier = seen.setdefault(tuple(part[row] for part in self.parts), int(row))
            if earlier != row:
                return earlier, int(row)
        return None


def repeated_id(place: str, name: str, detail: str = "") -> InputError:
    return InputError(
        f"{place}: the id {quoted(name)} is repeated{detail}, so that row would count twice. "
        'Remove the repeats; or name all the columns that identify a row, as ids=["id", ...]; '
        "or pass ids=False.",
    )


def _canonical_ids(column: Column) -> Array:
    cells = column.array
    if cells.ndim > 1:
        raise InputError(f"{printable(column.name)} must hold one id for each row.")
    _refuse_rounded(column, cells)
    if cells.dtype.kind == "M" and np.array_equal(cells, microseconds := cells.astype("M8[us]")):
        cells = microseconds
    if cells.dtype.kind == "f":
        with np.errstate(invalid="ignore"):
            whole = cells.astype(np.int64)
        cells = whole if np.array_equal(whole, cells) else cells
    if cells.dtype.kind in "iu" and cells.max(initial=0) < 2**63:
        return cells.astype(np.int64, copy=False)
    if cells.dtype.kind == "S" and _is_settled_ascii(cells):
        return cells
    return _canonical_strings(cells.tolist())


def _without_blanks(ids: Array, column: Column) -> Array:
    if ids.dtype.kind == "i":
        return ids
    blank = ids == "" if ids.dtype == object else ids.view(np.uint8)[:: ids.itemsize] == 0
    if blank.any():
        problem = f"the id in {column.title} is blank. Give every row an id, or pass ids=False."
        raise column.error(int(np.argmax(blank)), problem)
    return ids


def _refuse_rounded(column: Column, cells: Array) -> None:
    if cells.dtype == object and float in set(map(type, cells)):
        cells = np.array([cell if isinstance(cell, float) else 0.0 for cell in cells])
    if cells.dtype.kind != "f":
        return
    rounded = np.abs(cells) >= 2.0 ** (np.finfo(cells.dtype).nmant + 1)
    if rounded.any():
        raise column.error(
            int(np.argmax(rounded)),
            f"the id in {column.title} is a float too large to be exact, so it may have been "
            "rounded. Keep ids as integers or text from where they are made, or pass ids=False.",
        )


def _is_settled_ascii(cells: Array) -> bool:
    if not cells.flags.c_contiguous:
        return False
    chunks = (cells[start : start + 50_000].tobytes() for start in range(0, len(cells), 50_000))
    marks = _UNSETTLED.encode()
    return all(chunk.isascii() and not any(mark in chunk for mark in marks) for chunk in chunks)


def _canonical_strings(values: list[object]) -> Array:
    if set(map(type, values)) == {str}:
        text = "".join(values)  # type: ignore[arg-type]
        if text.isascii() and not any(mark in text for mark in _UNSETTLED + "\0"):
            return np.array(values, object)
    return np.array(list(map(canonical, values)), object)


def _as_strings(part: Array) -> Array:
    if part.dtype == object:
        return part
    return objects(list(map(bytes.decode if part.dtype.kind == "S" else str, part.tolist())))


def _alike(one: Array, other: Array) -> tuple[Array, Array]:
    """Two arrays of ids in one type, so that equal ids hash alike."""
    if one.dtype == other.dtype:
        return one, other
    if object in (one.dtype, other.dtype):
        return _as_strings(one), _as_strings(other)
    width = max(20 if part.dtype.kind == "i" else part.itemsize for part in (one, other))
    return one.astype(f"S{width}"), other.astype(f"S{width}")


def _hashes(parts: Sequence[Array]) -> Array:
    first, *words = (word for part in parts for word in _words(part))
    hashes: Array = first * _MIXER
    for word in words:
        # Adding half of the hash to the other half keeps late bytes from cancelling out.
        halves = hashes.view(np.uint32)
        halves[::2] += halves[1::2]
        hashes ^= word
        hashes *= _MIXER
    return hashes


def _words(part: Array) -> Array:
    """The first eight bytes of every id, then the second eight, and so on."""
    if part.dtype == object:
        part = np.fromiter(map(hash, part), np.int64, len(part))
    elif part.itemsize % 8:
        part = part.astype(f"S{part.itemsize + -part.itemsize % 8}")
    return np.ascontiguousarray(part).view(np.uint64).reshape(len(part), -1).T
