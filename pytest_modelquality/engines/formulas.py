"""numpy's arithmetic on columns in an engine, so that a formula is written only once."""

import operator
from collections.abc import Callable, Hashable, Mapping
from functools import partial
from numbers import Real
from typing import Any, NoReturn

import narwhals as nw
import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from ..base.errors import InputError
from ..base.records import Record

_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)
_LOGIC = np.bitwise_and, np.bitwise_or, np.invert


class Formula(NDArrayOperatorsMixin, Record):
    """Stands in for an array. The engine holds floats: true is 1, and null is undefined."""

    expression: nw.Expr
    key: Hashable
    """Its columns and its steps. Formulas with one key give the same numbers."""
    dtype: Any = np.float64
    """The type that the array would have."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "__call__":
            _refuse(f"numpy.{ufunc.__name__}.{method}")
        return _applied(ufunc, inputs, options)

    def __array_function__(self, function: Any, types: Any, inputs: Any, options: Any) -> Any:
        return _applied(function, inputs, options)

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        _refuse("an array of all the rows")

    def __bool__(self) -> NoReturn:
        _refuse("`if` on a column")

    def astype(self, dtype: Any) -> "Formula":
        if dtype is np.float32:  # Some engines refuse a cast that overflows.
            values = self.expression.clip(-_LARGEST_FLOAT32, _LARGEST_FLOAT32).cast(nw.Float32)
            return Formula(values.cast(nw.Float64), (dtype, self.key))
        if dtype not in (float, np.float64):
            _refuse(f"astype({np.dtype(dtype)})")
        return Formula(self.expression, self.key)


def _applied(function: Any, inputs: Any, options: Mapping[str, Any]) -> Formula:
    if function not in _TRANSLATIONS or options:
        _refuse(f"numpy.{function.__name__}")
    values = _TRANSLATIONS[function](*map(_expression, inputs)).cast(nw.Float64)
    dtype = _result_type(function, inputs)
    if dtype == np.bool_ and function is np.add:  # In numpy, true + true is true.
        values = values.clip(0.0, 1.0)
    keys = (one.key if isinstance(one, Formula) else float(one) for one in inputs)
    return Formula(values, (function, dtype, *keys), dtype)


def _result_type(function: Any, inputs: Any) -> Any:
    """numpy is asked, on one row. What it refuses raises the same TypeError here."""
    ones = [np.ones(1, one.dtype) if isinstance(one, Formula) else one for one in inputs]
    with np.errstate(all="ignore"):
        dtype = function(*ones).dtype
    needs_integers = function in _LOGIC or function is np.power
    if dtype not in (np.bool_, np.int64, np.float64) or (needs_integers and dtype == np.int64):
        _refuse(f"numpy.{function.__name__} in {dtype}")
    return dtype


def _expression(value: Any) -> nw.Expr:
    if isinstance(value, Formula):
        return value.expression
    if not isinstance(value, Real):
        _refuse(f"a {type(value).__name__} beside a column")
    return nw.lit(float(value), nw.Float64)


def _refuse(what: str) -> NoReturn:
    raise InputError(
        f"This metric uses {what}, which does not run in an engine. Write it with arithmetic, "
        "comparisons, abs, log, exp, sqrt, maximum, minimum and where; or read it into memory."
    )


def _where(condition: nw.Expr, one: nw.Expr, other: nw.Expr) -> nw.Expr:
    return nw.when(condition.abs() > 0).then(one).otherwise(nw.when(condition == 0).then(other))


def _compared(holds: Callable[..., nw.Expr], one: nw.Expr, other: nw.Expr) -> nw.Expr:
    """Null beside a null, which Dask would take for false."""
    return nw.when(~(one + other).is_null()).then(holds(one, other).cast(nw.Float64))


def _finite(values: nw.Expr) -> nw.Expr:
    """To an engine NaN is the largest number, where to numpy no comparison with it holds."""
    return nw.when(values.is_finite()).then(values)


def _log1p(values: nw.Expr) -> nw.Expr:
    """The last term gives back the digits that adding 1 took away."""
    above = nw.when(values > -1).then(values + 1)
    return above.log() + (values - (above - 1)) / above


# Engines disagree about dividing by 0 and the like, and some raise. Here it is null in all.
_TRANSLATIONS: Mapping[Any, Callable[..., nw.Expr]] = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.true_divide: lambda a, b: a / nw.when(b != 0).then(b),
    np.power: lambda a, b: _finite(a**b),
    np.square: lambda a: a * a,
    np.sqrt: lambda a: nw.when(a >= 0).then(a).sqrt(),
    np.negative: lambda a: 0 - a,
    np.absolute: lambda a: a.abs(),
    np.exp: lambda a: _finite(a.exp()),
    np.log: lambda a: nw.when(a > 0).then(a).log(),
    np.log1p: _log1p,
    np.maximum: lambda a, b: nw.when(a > b).then(a).otherwise(nw.when(a <= b).then(b)),
    np.minimum: lambda a, b: nw.when(a < b).then(a).otherwise(nw.when(a >= b).then(b)),
    np.where: _where,
    np.less: partial(_compared, operator.lt),
    np.less_equal: partial(_compared, operator.le),
    np.greater: partial(_compared, operator.gt),
    np.greater_equal: partial(_compared, operator.ge),
    np.equal: partial(_compared, operator.eq),
    np.not_equal: partial(_compared, operator.ne),
    np.bitwise_and: operator.mul,
    np.bitwise_or: lambda a, b: a + b - a * b,
    np.invert: lambda a: 1 - a,
}
