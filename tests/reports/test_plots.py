import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from records import check

from pytest_modelquality.base.results import Chart, Line
from pytest_modelquality.reports.plots import SHAPES, Plot, Ruler, bound_of, slice_scale


@pytest.mark.parametrize(("values", "labels"), [
    ([0, 1], "0 0.2 0.4 0.6 0.8 1"),
    ([-3, 7], "-4 -2 0 2 4 6 8"),
    ([1.2e7, 4.9e7], "10M 20M 30M 40M 50M"),
    ([0, 3e-5], "0 1e-05 2e-05 3e-05"),
    ([0], "-1 -0.5 0 0.5 1"),
])  # fmt: skip
def test_ticks_are_round_at_any_magnitude(values, labels):
    assert " ".join(Ruler.covering(values).ticks().values()) == labels


@settings(derandomize=True)
@given(st.lists(st.floats(), max_size=4))
def test_any_numbers_get_an_axis_with_distinct_labels(values):
    labels = list(Ruler.covering(values).ticks().values())
    assert 2 <= len(set(labels)) == len(labels) <= 8


def test_a_scatter_is_dots_and_leaves_out_what_is_undefined():
    line = Line("rows", [0, math.nan, 10], [0, 1, 10], is_scatter=True)
    drawn = Plot(Chart("", "true", "predicted", [line]))
    (trace,), x, y = drawn.traces, drawn.x, drawn.y
    assert trace.path == ""
    assert trace.marks == f"M{x.start:g} {y.start}{SHAPES[0]}M{x.end} {y.end}{SHAPES[0]}"
    assert "rows lies between 0.000 and 10.000" in drawn.description


def test_a_slices_bound_goes_towards_its_limit_and_is_on_the_scale():
    bounded = check(value=0.6, min=0.5, low=0.1, high=0.9)
    assert bound_of(bounded) == (0.1, 0.6)
    assert slice_scale([bounded]).low <= 0.1


@pytest.mark.parametrize(("count", "is_upright"), [(3, False), (12, True)])
def test_names_on_an_axis_turn_when_they_would_overlap(count, is_upright):
    names = [f"label {n}" for n in range(count)]
    drawn = Plot(Chart("", "label", "f1", [Line("f1", [0], [1])], x_names=names))
    assert (set(drawn.x_ticks.values()), drawn.is_upright) == (set(names), is_upright)


def sizes(*values):
    return Plot(Chart("", "x", "y", [Line("y", range(len(values)), values)], is_of_sizes=True))


@pytest.mark.parametrize(("values", "labels"), [
    ([1.72, 1.94], "0 0.5 1 1.5 2"),
    ([2e3, 9e3, 3e5], "1k 10k 100k 1M"),
    ([0, 2, 3, 400], "0 1 10 100 1k"),
    ([-40, -2, 3], "-100 -10 -1 0 1 10"),
])  # fmt: skip
def test_sizes_start_at_zero_or_go_by_powers_of_ten(values, labels):
    assert " ".join(label for _, label in sorted(sizes(*values).y_ticks.items())) == labels


@settings(derandomize=True)
@given(st.lists(st.floats(), max_size=5))
def test_any_sizes_can_be_drawn(values):
    assert len(sizes(*values).y_ticks) >= 2


def test_curves_differ_in_shape_as_well_as_colour():
    lines = [Line(name, range(30), range(30)) for name in "abc"]
    traces = Plot(Chart("", "x", "y", lines)).traces
    assert [trace.marks.count(shape) for trace, shape in zip(traces, SHAPES, strict=False)] == [
        3
    ] * 3
