"""What a metric is, and the decorator that makes one known by name."""

import inspect
import math
import pickle
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from hashlib import blake2b
from itertools import count
from numbers import Real
from operator import attrgetter
from typing import Any, ClassVar, Literal, Self, overload

from ..base.arguments import Option
from ..base.errors import InputError
from ..base.records import Record
from ..base.results import CheckKey
from ..base.wording import name_list, named, printable, suggestion, whole_name

Function = Callable[..., Any]

# Words that gates use themselves, which a metric's parameters therefore cannot.
GATE_KEYWORDS = (
    *("min", "max", "by", "reduce", "skip_below", "confidence"),
    *("baseline", "max_drop", "allow_removed", "allow_relabelled"),
)

TEST_KEYWORDS = ("tolerance", "alpha")
"""These are a gate's too, unless its metric has a parameter of that name."""

REGISTRY: dict[str, list["Metric"]] = {}
"""The metrics that have been defined so far. Those that share a name share no task."""
TASK_KINDS: dict[str, tuple[type["Metric"], ...]] = {}
"""The kinds of metric that each task offers."""
SOURCES: list[Callable[[], object]] = []
"""Each defines further metrics. They are called only when a name is not yet known."""
KINDS: dict[str, type["Metric"]] = {}
"""Each kind of metric, by the name of the tally that its functions take first."""

_UNLIKE_ANY = count()


class Metric(Record):
    """A function of a tally, and what gates must know about it. See `metric`.

    A task subclasses it once for each tally that it offers, and names that in `reads`.
    """

    name: str
    compute: Function
    range: tuple[float, float] = (-math.inf, math.inf)
    higher_is_better: bool | None = True
    undefined: str = "it has no finite value on this data"
    smooth: bool = False
    no_skill: float | Literal["constant"] | None = None
    """Its value for a model with no skill, or "constant" for what a constant model gets. None
    leaves it to the range: a rate's worst end, and 0 for a correlation."""
    is_share_of_rows: bool = False
    """Whether it is the share of all rows that are right, or that are wrong."""
    is_ratio_of_sums: bool = False
    """Or a root of one. Its value on some rows then lies between those on their slices."""
    is_open_share: bool = False
    """Whether it is a share of something, though it may be over 1."""
    is_best_at_zero: bool = False
    has_outliers: bool = False
    """Whether a few rows often decide it, as they do a squared error."""

    scope_options: ClassVar[Mapping[str, Option]] = {}
    """The keywords, such as `cls`, that say which part of the output the metric is about."""

    is_of_two_models: ClassVar[bool] = False
    """Whether it measures a model against its baseline, and so has no value for one alone."""

    reads: ClassVar[str] = ""

    def __init_subclass__(cls) -> None:
        if cls.reads:
            KINDS.setdefault(cls.reads, cls)  # Its own subclasses read the same.

    @classmethod
    def define(cls, name: str | None = None, **traits: Any) -> Callable[[Function], Self]:
        """A decorator that registers a function as a metric of this kind."""

        def register(compute: Function) -> Any:
            made = cls(name or compute.__name__, compute, **traits)
            REGISTRY[made.name] = [*_namesakes(made), made]
            return made

        return register

    def __call__(self, *tally: Any, **parameters: Any) -> Any:
        return self.compute(*tally, **parameters)

    @cached_property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        return parameters_of(self.compute)

    @property
    def direction(self) -> int:
        return -1 if self.higher_is_better is False else 1

    @property
    def worst(self) -> float:
        return self.range[self.direction < 0]

    @property
    def best(self) -> float:
        return self.range[self.direction > 0]

    @property
    def is_rate(self) -> bool:
        """Whether it is in points of 1, as a rate, a correlation and R2 are, and in no unit."""
        low, high = self.range
        return high == 1 or (low >= -1 and high <= 1)

    @property
    def gate_keywords(self) -> tuple[str, ...]:
        return (*GATE_KEYWORDS, *(word for word in TEST_KEYWORDS if word not in self.parameters))

    @property
    def unit(self) -> float:
        """The size against which a difference is only rounding. 0 if it is in the user's units."""
        return 1

    @property
    def summary(self) -> str:
        return " ".join((inspect.getdoc(self.compute) or "").partition("\n\n")[0].split())

    def scale(self, tally: Any, **parameters: Any) -> tuple[float, float]:
        """The range on some data, where that is narrower than `range`."""
        return self.range

    def columns_named(self, parameters: Mapping[str, Any]) -> Mapping[str, str]:
        """The parameters that name a column of the model's own, which a baseline must keep."""
        return {}

    def query(self, **keywords: Any) -> "Query":
        return Query(self, self.check_parameters(keywords))

    def check_parameters(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The parameters that were given, each through the check that its annotation carries."""
        checked = {}
        for name, value in given.items():
            if name not in self.parameters:
                known = [*self.parameters, *self.scope_options, *self.gate_keywords]
                raise TypeError(
                    f"{self.name} takes no keyword {named(name)}.{suggestion(name, known, named)}"
                )
            if value is not None:
                for check in getattr(self.parameters[name].annotation, "__metadata__", ()):
                    value = check(value, name) if callable(check) else value
                checked[name] = value
        for name, parameter in self.parameters.items():
            if name not in checked and parameter.default is parameter.empty:
                raise InputError(f"{self.name} needs {name}=. {self.summary}")
        return checked


class Query(Record):
    """What a user asked to measure, checked before any data is seen."""

    metric: Metric
    parameters: Mapping[str, Any]

    @property
    def is_several(self) -> bool:
        """Whether it asks for a statistic for each part of the output, such as each class."""
        return False

    def label(self, scope: str | None = None) -> str:
        """As reports print it: `recall[C]`, `f1[macro]`, `fbeta[1](beta=2)`."""
        brackets = "" if scope is None else f"[{whole_name(scope)}]"
        return self.metric.name + brackets + self._shown_parameters

    def key(self, cls: str | None = None, average: str | None = None) -> CheckKey:
        return CheckKey(self.metric.name, self._exact_parameters, cls, average)

    @cached_property
    def _shown_parameters(self) -> str:
        shown = ", ".join(
            f"{name}={value:g}" if isinstance(value, float) else f"{name}={printable(value)}"
            for name, value in self.parameters.items()
            if isinstance(value, Real | str)
        )
        return f"({shown})" if shown else ""

    @cached_property
    def _exact_parameters(self) -> str:
        return digest_of(self.parameters) if self.parameters else ""


def digest_of(keywords: Mapping[str, Any]) -> str:
    """The same for two sets of keywords only if their values are."""
    exact = _in_full(dict(sorted(keywords.items())))
    return blake2b(ascii(exact).encode(), digest_size=8).hexdigest()


def _in_full(value: Any) -> object:
    """Something whose repr tells a parameter from any other, as that of a long array does not."""
    if value is None or isinstance(value, Real | str):
        return value
    if isinstance(value, Mapping):
        return {name: _in_full(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_in_full, value))
    try:
        return blake2b(pickle.dumps(value)).hexdigest()
    except (pickle.PicklingError, AttributeError, TypeError):  # Such as a lambda.
        return next(_UNLIKE_ANY)


@overload
def metric(function: Function, /) -> Metric: ...
@overload
def metric(
    *,
    name: str | None = ...,
    range: tuple[float, float] = ...,
    higher_is_better: bool | None = ...,
    undefined: str = ...,
    smooth: bool = ...,
) -> Callable[[Function], Metric]: ...
def metric(function: Function | None = None, /, *, name: str | None = None, **traits: Any) -> Any:
    """Make a function a metric, which then works by name everywhere.

    The name of its first parameter picks its tally: `counts` (one class against the rest),
    `confusion`, `ranking`, `scored`... Its other parameters become a gate's keywords.
    It returns NaN where it is undefined.

    Args:
        name: The metric's name, if not the function's.
        range: Its lowest and highest values. A limit outside them is refused.
        higher_is_better: False for a cost or an error; None if neither way is better.
        undefined: Why it can be undefined. `{cls}` stands for the class.
        smooth: For `counts`: it uses only arithmetic and powers (no abs, min or max), so it
            can be differentiated. With a finite range, that is all `confidence=` needs.
    """

    def register(compute: Function) -> Metric:
        reads = next(iter(inspect.signature(compute).parameters), "")
        if reads not in KINDS:
            raise InputError(
                f"The first parameter of {name or compute.__name__} picks its tally, so it must be "
                f"called one of {name_list(list(KINDS))}."
            )
        return KINDS[reads].define(name, **traits)(compute)

    return register if function is None else register(function)


def parameters_of(function: Function) -> dict[str, inspect.Parameter]:
    """All but the first."""
    return dict(list(inspect.signature(function).parameters.items())[1:])


def find_metric(name: str | Metric, task: str | None = None) -> Metric:
    """The task's metric of that name; or another's, if it has none."""
    if isinstance(name, Metric):
        return name
    if not is_metric(name):
        names = sorted(every_metric())
        hint = suggestion(name, names, named) or f" The metrics are {', '.join(names)}."
        raise InputError(f"There is no metric {named(name)}.{hint}")
    return next((one for one in REGISTRY[name] if task in _tasks_of(one)), REGISTRY[name][0])


def is_metric(name: object) -> bool:
    return isinstance(name, str) and (name in REGISTRY or name in every_metric())


def every_metric() -> Mapping[str, Sequence[Metric]]:
    for define in SOURCES:
        define()
    return REGISTRY


def metrics_of(task: str) -> dict[str, Metric]:
    return {one.name: one for each in REGISTRY.values() for one in each if task in _tasks_of(one)}


def _tasks_of(definition: Metric) -> set[str]:
    return {task for task, kinds in TASK_KINDS.items() if isinstance(definition, kinds)}


def _namesakes(made: Metric) -> list[Metric]:
    """The other metrics of a new one's name, once its names are known to be free."""
    reserved = {*GATE_KEYWORDS, *made.scope_options}
    if taken := [word for word in made.parameters if word in reserved]:
        raise InputError(f"{name_list(taken)} is a keyword of every gate. Rename the parameter.")
    # A module that is imported twice may define its own metric again.
    source = attrgetter("compute.__module__", "compute.__qualname__")
    others = [one for one in REGISTRY.get(made.name, ()) if source(one) != source(made)]
    if made.name == "no_regression" or any(_tasks_of(made) & _tasks_of(one) for one in others):
        raise InputError(f"There already is a metric {named(made.name)}. Pick another name.")
    return others
