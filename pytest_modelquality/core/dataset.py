"""A data set: rows in memory, or a table in an engine. It knows nothing of any task."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from ..base.arrays import Array
from ..base.errors import InputError
from ..base.records import Record, ValueRecord
from ..base.results import SliceKey
from ..table.row_order import IdPairs
from ..table.table import Table
from .slicing import By, Range

if TYPE_CHECKING:
    from .pair import Pair

T = TypeVar("T")


class Output(Record):
    """What a task made of a data set's columns. Only that task looks inside."""

    @abstractmethod
    def contents(self) -> Iterable[Array]:
        """Enough of the values to tell one model's output from another's."""

    @abstractmethod
    def describe(self) -> str:
        """A few words for a repr."""

    def notes(self) -> Iterable[str]:
        """What was assumed of the rows, which every report must say."""
        return ()

    def class_names(self) -> Sequence[str]:
        raise InputError('Only task="classification", "multilabel" and "spans" have classes.')

    def free_text(self, is_suspect: Callable[[str], bool], is_stored: bool) -> dict[str, bool]:
        """The names that may be a model's own words, and whether only its answers have each."""
        return {}


class TallySpec(ValueRecord, Generic[T]):
    """A request for a summary of some rows. Each is its own cache key."""

    @abstractmethod
    def count(self, rows: Any) -> T:
        """The tally of some `Rows`."""

    def fetch(self, rows: Any) -> T:
        """The tally of some `Rows`, counted only once."""
        tally: T = rows.cached(self, lambda: self.count(rows))
        return tally


class Tallies(Record):
    """All that a statistic sees: a data set, a slice of one, or an imagined model on its rows."""

    @property
    @abstractmethod
    def output(self) -> Output: ...

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of rows."""

    @property
    @abstractmethod
    def is_slice(self) -> bool: ...

    @abstractmethod
    def tally(self, spec: TallySpec[T]) -> T: ...


class ImaginedModel(Tallies):
    """A model that nobody trained, on the real rows."""

    real: Tallies

    @property
    def output(self) -> Output:
        return self.real.output

    @property
    def size(self) -> int:
        return self.real.size

    @property
    def is_slice(self) -> bool:
        return self.real.is_slice


class Dataset(Tallies):
    table: Table
    """The columns that slices and costs may name."""
    output: Output

    @cached_property
    def _cache(self) -> dict[Hashable, Any]:
        return {}

    def cached(self, key: Hashable, build: Callable[[], T]) -> T:
        return kept(self._cache, key, build)

    def contents(self) -> Iterable[Array]:
        """Enough of the values to tell it from another data set."""
        return self.output.contents()

    @property
    def whole(self) -> Self:
        """With the rows that `where` hid, if they are at hand."""
        return self

    @abstractmethod
    def split(self, by: By) -> Mapping[SliceKey, Tallies]: ...

    @abstractmethod
    def group_counts(self, by: By) -> Mapping[SliceKey, int]:
        """How many groups each slice's rows are in. Empty if the rows are independent."""

    @abstractmethod
    def where(self, column: str, values: tuple[str, ...] | Range) -> Self: ...

    @abstractmethod
    def id_pairs(self, old: "Dataset") -> IdPairs | None:
        """This one's rows beside a baseline's, if ids can pair them."""

    def paired_with(self, old: "Dataset") -> "Pair":
        """An engine joins its own tables. Rows in memory are aligned by their task."""
        raise InputError(
            "One of the baseline and the candidate is in an engine and the other in memory, and "
            "rows are never moved between them. Read the old predictions as the new ones are read."
        )

    def agrees_with(self, other: Self, keywords: Sequence[str]) -> bool:
        """In an engine: whether some roles' columns are the same in every row that both have."""
        raise NotImplementedError


class Sides(Record):
    """The two models in one slice."""

    old: Tallies
    new: Tallies
    aligned: bool = False
    """Whether the two sides' entries are the same rows in the same order."""
    groups: int | None = None
    """How many groups those rows are in, if they are not independent."""


def kept(cache: dict[Hashable, Any], key: Hashable, build: Callable[[], T]) -> T:
    if key not in cache:
        cache[key] = build()
    return cache[key]  # type: ignore[no-any-return]
