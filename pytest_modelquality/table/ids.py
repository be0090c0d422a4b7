"""Row ids: exact as labels are, yet checked and joined at the speed of integers."""

import math
from collections.abc import Sequence
from functools import reduce
from operator import and_

import numpy as np

from ..base.arrays import Array, narrow
from ..base.errors import InputError
from ..base.records import Record
from ..base.wording import printable, private, quoted
from .coding import objects
from .column import Column, RowLocator
from .naming import canonical, canonical_bytes, canonical_texts

_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Ids(Record):
    """One array for each id column: integers, or canonical names as UTF-8 bytes or as strings."""

    parts: Sequence[Array]

    @classmethod
    def of(cls, columns: Sequence[Column]) -> "Ids":
        ids = cls(list(map(canonical_ids, columns)))
        for part, column in zip(ids.parts, columns, strict=True):
            _refuse_blanks(part, column)
        return ids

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
        return Ids([part.take(index) for part in self.parts])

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
        mine, theirs = self._in_one_type(other)
        if len(mine) == len(theirs) and mine.equal_to(theirs).all():
            return np.arange(len(mine))
        row_bits = max(len(mine), len(theirs)).bit_length()
        wanted, asking = _sorted_by_hash(mine, row_bits)
        held, rows = _sorted_by_hash(theirs, row_bits)
        # Most often both have the same ids, and nothing need be searched for.
        are_same = np.array_equal(wanted, held)
        places = slice(None) if are_same else held.searchsorted(wanted).clip(max=len(held) - 1)
        found = np.empty(len(mine), np.intp)
        found[asking] = rows[places]
        is_found = mine.equal_to(theirs.take(found))
        if is_found.all():
            return found
        # Where several ids share a hash, that may have been the wrong one of them.
        for at in np.flatnonzero((held[places] == wanted) & ~is_found[asking]):
            sharing = rows[held.searchsorted(wanted[at]) : held.searchsorted(wanted[at], "right")]
            for row in sharing[theirs.take(sharing).equal_to(mine.take(asking[[at]]))]:
                found[asking[at]], is_found[asking[at]] = row, True
        return np.where(is_found, found, -1)

    def equal_to(self, other: "Ids") -> Array:
        """For each row, whether it has the same id in both."""
        mine, theirs = self._in_one_type(other)
        return np.asarray(reduce(and_, map(_equal, mine.parts, theirs.parts)))

    def _in_one_type(self, other: "Ids") -> tuple["Ids", "Ids"]:
        """So that equal ids hash alike."""
        if len(self.parts) != len(other.parts):
            raise InputError(
                f"One side has {len(self.parts)} id columns and the other {len(other.parts)}. "
                "Give both the same ids=."
            )
        mine, theirs = zip(*map(_alike, self.parts, other.parts), strict=True)
        return Ids(mine), Ids(theirs)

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


def canonical_ids(column: Column) -> Array:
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
    if cells.dtype.kind == "S":
        return canonical_bytes(cells)
    return objects(canonical_texts(cells.tolist()))


def _refuse_blanks(ids: Array, column: Column) -> None:
    if ids.dtype.kind == "i":
        return
    blank = ids == "" if ids.dtype == object else ids.view(np.uint8)[:: ids.itemsize] == 0
    if blank.any():
        problem = f"the id in {column.title} is blank. Give every row an id, or pass ids=False."
        raise column.error(int(np.argmax(blank)), problem)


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


def _as_strings(part: Array) -> Array:
    if part.dtype == object:
        return part
    return objects(list(map(bytes.decode if part.dtype.kind == "S" else str, part.tolist())))


def _alike(one: Array, other: Array) -> tuple[Array, Array]:
    if one.dtype == other.dtype:
        return one, other
    if object in (one.dtype, other.dtype):
        return _as_strings(one), _as_strings(other)
    width = 8 * math.ceil(max(map(_letters, (one, other))) / 8)
    return one.astype(f"S{width}", copy=False), other.astype(f"S{width}", copy=False)


def _letters(ids: Array) -> int:
    """Enough to spell any of some integers or bytes."""
    if ids.dtype.kind == "S":
        return ids.itemsize
    return max(len(str(ids.min(initial=0))), len(str(ids.max(initial=0))))


def _equal(one: Array, other: Array) -> Array:
    """numpy compares bytes far more slowly than the words that they make."""
    if one.dtype == object:
        return np.asarray(one == other)
    return np.asarray(reduce(and_, map(np.equal, _words(one), _words(other))))


def _sorted_by_hash(ids: Ids, row_bits: int) -> tuple[Array, Array]:
    """The hashes, and the row of each.

    Values sort many times as fast as indices, so each row's number rides in its hash's low bits.
    """
    keys, low = _hashes(ids.parts), np.uint64(2**row_bits - 1)
    keys &= ~low
    keys |= np.arange(len(ids), dtype=np.uint64)
    keys.sort()
    rows = narrow(keys & low, len(ids))
    keys &= ~low
    return keys, rows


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
    return np.ascontiguousarray(part).view(np.uint64).reshape(-1, part.itemsize // 8).T
