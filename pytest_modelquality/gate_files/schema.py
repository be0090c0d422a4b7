"""A JSON Schema for gate files, from the tables that the parser reads them by.

An editor types the YAML before it validates it, and the parser never does. So text may look
like a number or a flag, and a number such as 1e-3 like text.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from ..base.arguments import Option
from ..core.metric import Metric, every_metric
from ..core.slicing import ENDS
from ..evaluation.reading import reading_keywords
from . import values
from .parsing import COMPARISON, OWN_KEYS, PATH, keywords_of

Schema = dict[str, Any]

_SHAPES = {"columns": "names", "by": "names", "any": "names"}
"""Every other kind of option has a definition of its own name."""


def schema() -> Schema:
    gates: dict[str, Sequence[Metric]] = {**every_metric(), COMPARISON: ()}
    source = _object(_described({"path": PATH, **reading_keywords()}))
    gate = {
        "type": "object",
        "required": ["metric"],
        "properties": {"metric": {"description": OWN_KEYS["metric"].help, "enum": sorted(gates)}},
        "allOf": [_gate(name, metrics) for name, metrics in gates.items()],
    }
    properties: dict[str, Schema] = {
        "predictions": {"description": PATH.help, "anyOf": [_shape("text"), source]},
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
    known = OWN_KEYS | ({} if metrics else keywords_of(None))
    for metric in metrics:
        known |= keywords_of(metric)
    keys = _described(known)
    if not metrics:
        keys["metric"] = {"description": "Fails if the model is worse than its baseline."}
        compared = {"enum": sorted(every_metric())}
        keys["metrics"]["anyOf"] = [compared, {"type": "array", "items": compared}]
        needs: Schema = {"required": ["baseline"]}
    else:
        keys["metric"] = {"description": " ".join(metric.summary for metric in metrics)}
        parameters = metrics[0].parameters if len(metrics) == 1 else {}
        needs = {
            "required": [key for key, one in parameters.items() if one.default is one.empty],
            "anyOf": [{"required": [limit]} for limit in ("min", "max", "baseline")],
            "dependencies": {"max_drop": ["baseline"]},
        }
        if all(metric.is_of_two_models for metric in metrics):
            needs = {"required": ["baseline", "min"]}
    is_this = {"properties": {"metric": {"const": name}}, "required": ["metric"]}
    return {"if": is_this, "then": {**_object(keys), **needs}}


def _described(keys: Mapping[str, Option]) -> dict[str, Schema]:
    return {name: {"description": key.help, **_allowed(key)} for name, key in keys.items()}


def _allowed(key: Option) -> Schema:
    # Draft 7 ignores whatever stands beside a reference.
    shape = {"allOf": [_shape(_SHAPES.get(key.kind, key.kind))]}
    return {"enum": list(key.choices)} if key.choices else shape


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
    between = {**_object(dict.fromkeys(ENDS, _shape("text"))), "minProperties": 1}
    wanted = {"anyOf": [_shape("text"), {"type": "array", "minItems": 1}, between]}
    return {
        "filters": {"type": "object", "minProperties": 1, "additionalProperties": wanted},
        "text": {"type": ["string", "number", "boolean"]},
        "number": {"type": ["number", "string"], "pattern": f"^{values.NUMBER.pattern}$"},
        "amount": amount,
        "flag": {"enum": [True, False, *values.FLAGS]},
        "names": nested("names", _shape("text")),
        "numbers": nested("numbers", _shape("number")),
        "amounts": nested("amounts", or_skip),
    }
