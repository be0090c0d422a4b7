"""Every metric has an assertion of its own name."""

import inspect
import pickle

import pytest
from cases import Sample, every_metric, failure, parameters_of, passes
from internals import METRICS

import pytest_modelquality as mq
from pytest_modelquality.api.assertions import ComparisonKeywords, Keywords
from pytest_modelquality.api.predictions import ReadOptions
from pytest_modelquality.evaluation.reading import reading_keywords
from pytest_modelquality.gate_files.parsing import KEYWORDS


def assertion(name):
    return getattr(mq, f"assert_{name}")


@pytest.mark.parametrize("name", METRICS)
def test_it_is_exported_and_documented(name):
    assert f"assert_{name}" in mq.__all__
    assert assertion(name).__doc__


@pytest.mark.parametrize("name", METRICS)
def test_its_signature_names_the_limits_and_the_metrics_parameters(name):
    keywords = set(inspect.signature(assertion(name)).parameters)
    assert keywords >= {"min", "max", *METRICS[name].parameters}


@pytest.mark.parametrize("name", METRICS)
def test_a_misspelt_keyword_is_a_type_error(name):
    with pytest.raises(TypeError, match="mxa"):
        assertion(name)(Sample.draw(0).preds(), min=0, mxa=1, **parameters_of(METRICS[name]))


@every_metric
def test_it_passes_on_its_limit(name, keywords):
    preds = Sample.draw(4).with_invalid_answers().preds()
    value = mq.measure(preds, name, **keywords)
    assert passes(assertion(name), preds, min=value, max=value, **keywords)


@every_metric
def test_a_miss_names_the_metric_and_shows_the_matrix(name, keywords):
    preds = Sample.draw(4).preds()
    value, (low, high) = mq.measure(preds, name, **keywords), METRICS[name].range
    for side, limit in {"min": value + 1e-6, "max": value - 1e-6}.items():
        if low <= limit <= high:
            text = failure(assertion(name), preds, **{side: limit}, **keywords)
            assert text.startswith(name)
            assert "\ntrue \\ predicted" in text


def test_an_unknown_name_is_no_export():
    assert not hasattr(mq, "assert_nothing")


@pytest.mark.parametrize("name", METRICS)
def test_it_goes_by_its_own_name(name):
    assert assertion(name).__name__ == f"assert_{name}"
    assert pickle.loads(pickle.dumps(assertion(name))) is assertion(name)


def test_the_typed_keywords_are_those_that_are_read():
    def keywords(function):
        parameters = inspect.signature(function).parameters.values()
        return {one.name for one in parameters if one.kind is one.KEYWORD_ONLY}

    assert {*ReadOptions.__annotations__, *keywords(mq.read_predictions)} == {*reading_keywords()}
    compared = {*ComparisonKeywords.__annotations__}
    assert compared == keywords(mq.assert_no_regression)
    assert {*KEYWORDS} == {"min", "max", "normalize", *compared, *Keywords.__annotations__}
