"""A JSON Schema for gate files, from the tables that the parser reads them by.

An editor types the YAML before it validates it, and the parser never does. So text may look
like a number or a flag, and a number such as 1e-3 like text.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from ..core.metric import Metric, every_metric
from ..evaluation.reading import reading_keywords
from ..gates.reducers import REDUCERS
from . import values
from .parsing import COMPARISON, OWN_KEYS, keywords_of, source_keys

Schema = dict[str, Any]

_HELP = {
    "path": "the predictions: a file, a glob or a folder, from this file's folder",
    "metric": "what to measure",
    "name": "the test's name",
    "xfail": "why the gate is expected to fail",
    "where": "gate only the rows with these values, as {region: EU}",
    "at_threshold": "gate the predictions that this cut-off gives",
    "at_prevalence": "gate the rows as weighted to these class shares",
    "min": "the lowest value that passes",
    "max": "the highest value that passes",
    "by": "check each slice of these columns; {age: [25, 40]} cuts numbers into bands",
    "reduce": "check one number made of all the slices",
    "skip_below": "skip a slice with fewer rows",
    "confidence": "hold the one-sided bound at this level against the limit",
    "baseline": "the predictions to compare with, or a list of runs, from this file's folder",
    "max_drop": "the largest drop that passes: a number, or a share such as 2%",
    "allow_removed": "how many of the baseline's rows may be gone: a number, or a share",
    "metrics": "the metrics to compare, in place of the usual ones",
    "tolerance": "the drop that passes without a test, for all metrics or by metric",
    "alpha": "the chance of blocking a model that is no worse",
    "scan": "the columns in which a slice that got worse blocks; or false, to search none",
}
_SHAPES: Mapping[values.Convert, str] = {
    values.text: "text",
    values.number: "number",
    values.number_or_percent: "amount",
    values.flag: "flag",
    values.names: "names",
    values.column: "names",
    values.slices: "names",
    values.anything: "names",
    values.numbers: "numbers",
    values.amounts: "amounts",
}


def schema() -> Schema:
    gates: dict[str, Sequence[Metric]] = {**every_metric(), COMPARISON: ()}
    source = _object(_source_keys())
    gate = {
        "type": "object",
        "required": ["metric"],
        "properties": {"metric": {"description": _HELP["metric"], "enum": sorted(gates)}},
        "allOf": [_gate(name, metrics) for name, metrics in gates.items()],
    }
    properties: dict[str, Schema] = {
        "predictions": {"description": _HELP["path"], "anyOf": [_shape("text"), source]},
        "gates": {"description": "each is a test", "type": "array", "minItems": 1, "items": gate},
    }
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A gate file of pytest-modelquality",
        **_object(properties),
        "required": ["gates"],
        "definitions": _definitions(),
    }


def _gate(name: str, metrics: Sequence[Metric]) -> Schema:
    """It takes the keys of every task's metric of that name. A comparison has no metric."""
    readers = OWN_KEYS | ({} if metrics else keywords_of(None))
    for metric in metrics:
        readers |= keywords_of(metric)
    keys = {
        key: _key(read, _HELP.get(key, f"a parameter of {name}")) for key, read in readers.items()
    }
    if not metrics:
        keys["metric"] = {"description": "Fails if the model is worse than its baseline."}
        compared = {"enum": sorted(every_metric())}
        keys["metrics"]["anyOf"] = [compared, {"type": "array", "items": compared}]
        needs: Schema = {"required": ["baseline"]}
    else:
        keys["metric"] = {"description": " ".join(metric.summary for metric in metrics)}
        keys["reduce"]["enum"] = list(REDUCERS)
        for key, option in (item for metric in metrics for item in metric.scope_options.items()):
            keys[key] = _key(readers[key], option.help, option.choices)
        parameters = metrics[0].parameters if len(metrics) == 1 else {}
        needs = {
            "required": [key for key, one in parameters.items() if one.default is one.empty],
            "anyOf": [{"required": [limit]} for limit in ("min", "max", "baseline")],
            "dependencies": {"max_drop": ["baseline"]},
        }
    is_this = {"properties": {"metric": {"const": name}}, "required": ["metric"]}
    return {"if": is_this, "then": {**_object(keys), **needs}}


def _source_keys() -> dict[str, Schema]:
    options = reading_keywords()
    convert = source_keys(options)
    described = {key: _key(convert[key], one.help, one.choices) for key, one in options.items()}
    return {"path": _key(convert["path"], _HELP["path"]), **described}


def _key(read: values.Convert, description: str, choices: tuple[str, ...] = ()) -> Schema:
    # Draft 7 ignores whatever stands beside a reference.
    allowed = {"enum": list(choices)} if choices else {"allOf": [_shape(_SHAPES[read])]}
    return {"description": description, **allowed}


def _object(properties: Mapping[str, Schema]) -> Schema:
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _shape(name: str) -> Schema:
    return {"$ref": f"#/definitions/{name}"}


def _definitions() -> Schema:
    def nested(name: str, one: Schema) -> Schema:
        listed = {"type": "array", "minItems": 1, "items": _shape(name)}
        mapped = {"type": "object", "minProperties": 1, "additionalProperties": _shape(name)}
        return {"anyOf": [one, listed, mapped]}

    amount = {"type": ["number", "string"], "pattern": f"^{values.NUMBER.pattern} *%?$"}
    or_skip = {"anyOf": [amount, {"const": "skip"}]}
    return {
        "text": {"type": ["string", "number", "boolean"]},
        "number": {"type": ["number", "string"], "pattern": f"^{values.NUMBER.pattern}$"},
        "amount": amount,
        "flag": {"enum": [True, False, *values.FLAGS]},
        "names": nested("names", _shape("text")),
        "numbers": nested("numbers", _shape("number")),
        "amounts": nested("amounts", or_skip),
    }
