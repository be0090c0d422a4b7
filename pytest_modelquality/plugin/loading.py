"""Which predictions a test gets, and where their paths start."""

from pathlib import Path
from typing import Any

import pytest

from ..api.predictions import Predictions, wrap
from ..base.errors import InputError
from ..base.files import located
from ..evaluation.context import Context
from ..evaluation.reading import load
from ..io.sources import is_path


def load_predictions(source: Any, **options: Any) -> Predictions:
    given: Any = source, options.get("truth")
    folder = Context.current().folder
    source, truth = (located(one, folder) if is_path(one) else one for one in given)
    return wrap(load(source, {**options, "truth": truth}))


def load_marked(item: pytest.Item) -> Predictions:
    marker = item.get_closest_marker("predictions")
    arguments, options = (marker.args, dict(marker.kwargs)) if marker else ((), {})
    sources = [*arguments, *(options.pop(name) for name in ("path", "source") if name in options)]
    if len(sources) > 1:
        raise InputError("The predictions marker takes one path. Give everything else as keywords.")
    source = sources[0] if sources else None
    return load_predictions(configured_path(item.config) if source is None else source, **options)


def configured_path(config: pytest.Config) -> Path:
    """The command line's, else the ini file's."""
    if flag := config.option.modelquality_predictions:
        return located(flag, config.invocation_params.dir)
    if ini := config.getini("modelquality_predictions"):
        folder = config.inipath.parent if config.inipath else config.invocation_params.dir
        return located(ini, folder)
    raise InputError(
        'No predictions are named. Add @pytest.mark.predictions("predictions.csv") to the test, or '
        "`predictions:` to the gate file; or pass --modelquality-predictions=PATH; or set "
        "modelquality_predictions in the ini file."
    )
