"""Named columns, whatever holds them."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Sequence

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.wording import listing, name_list, named, printable, quoted, suggestion
from .coding import Coded
from .column import Column, RowLocator, TooManyValues
from .naming import canonical, find_name

MAX_SLICES = 100_000
SAMPLE_ROWS = 1000


class Table(ABC):
    origin: RowLocator
    last_row: Sequence[object] = ()
    """The cells of the last row, if people may have typed it."""
    nested: Collection[str] = ()
    """The dotted names, which stand for fields inside other columns."""
    is_lines = False
    """Whether each line of a text file was taken whole, as one value."""

    def __init__(self, names: Sequence[str], origin: RowLocator) -> None:
        self.names = list(filter(None, dict.fromkeys(names)))
        self.origin = origin
        self._slices: dict[str, Coded] = {}
        self._amounts: dict[tuple[str, object], Array] = {}

    @abstractmethod
    def column(self, name: str, numeric: bool = False) -> Column:
        """A column by its exact name. Only a `numeric` one may lose its spelling."""

    @property
    def parts(self) -> Sequence["Table"]:
        """The tables of the single files or frames behind this one."""
        return [self]

    def sample(self, name: str) -> Column:
        """The first rows of a column, cheaply."""
        return self.column(name).head(SAMPLE_ROWS)

    def index(self) -> list[Column]:
        """Each level of the labels that pandas gave the rows, if the source kept them."""
        return []

    def expect(self, text: Collection[str], numbers: Collection[str]) -> None:  # noqa: B027
        """Hear which columns are about to be asked for, so that one pass can fetch them all."""

    def resolve(self, wanted: object, keyword: str) -> str:
        """The exact name of the column that a user means."""
        if (found := find_name(wanted, self.names)) is not None:
            return found
        name = canonical(wanted)
        remedy = (
            f"The columns are {listing(self.names, 30)}.{suggestion(name, self.names)}"
            if self.names
            else "Pass it in Predictions(..., columns={...})."
        )
        source = printable(self.origin.name)
        raise InputError(f"{source} has no column {named(name)} for {keyword}. {remedy}")

    def slices(self, name: str) -> Coded:
        if name not in self._slices:
            try:
                self._slices[name] = self.column(name).names(MAX_SLICES)
            except TooManyValues:
                raise too_many_slices([name]) from None
        return self._slices[name]

    def amounts(self, name: str, read: Callable[[Column, str], Array]) -> Array:
        if (name, read) not in self._amounts:
            column = self.column(self.resolve(name, "a cost"), numeric=True)
            self._amounts[name, read] = read(column, "cost")
        return self._amounts[name, read]


class StoredTable(Table):
    """Columns by their place in a source, where a name may occur more than once."""

    def __init__(self, names: Sequence[str], origin: RowLocator) -> None:
        super().__init__(names, origin)
        self._header = names
        self._places: dict[str, list[int]] = {}
        for at, name in enumerate(names):
            self._places.setdefault(name, []).append(at)

    @abstractmethod
    def column_at(self, at: int, numeric: bool = False) -> Column: ...

    def sample_at(self, at: int) -> Column:
        return self.column_at(at).head(SAMPLE_ROWS)

    def column(self, name: str, numeric: bool = False) -> Column:
        first, *others = (self.column_at(at, numeric) for at in self._places[name])
        for other in others:
            if list(map(canonical, first.array)) != list(map(canonical, other.array)):
                raise duplicate_name(name, self.origin)
        return first

    def sample(self, name: str) -> Column:
        return self.sample_at(self._places[name][0])

    def index(self) -> list[Column]:
        """pandas and R write it as first columns with no name; Arrow makes up names."""
        nameless = next((at for at, name in enumerate(self._header) if name), 0)
        made_up = [at for at, name in enumerate(self._header) if name.startswith("__index_level_")]
        return list(map(self.column_at, made_up or range(nameless)))


class ColumnTable(StoredTable):
    """Columns that are already in memory."""

    def __init__(self, columns: Sequence[Column], origin: RowLocator) -> None:
        super().__init__([column.name for column in columns], origin)
        self._columns = columns

    def column_at(self, at: int, numeric: bool = False) -> Column:
        return self._columns[at]


def too_many_slices(by: Sequence[str]) -> InputError:
    return InputError(
        f"Slicing by {name_list(by)} gives over {MAX_SLICES:,} slices, which is the limit. "
        "That is an id or a measurement: slice by a coarser column."
    )


def check_length(title: str, length: int, rows: int) -> None:
    if length != rows:
        raise InputError(
            f"There are {rows:,} true labels, and {title} has {length:,} values. "
            "Every row needs a value in each."
        )


def duplicates(names: Sequence[str]) -> set[str]:
    return {name for name, times in Counter(names).items() if times > 1}


def duplicate_name(name: str, origin: RowLocator) -> InputError:
    place = origin.place(origin.first - 1) if origin.first > 1 else printable(origin.name)
    return InputError(
        f"{place}: the column name {quoted(name)} is a duplicate. Rename or remove one; "
        "if this is a row of data, put a header above it."
    )
