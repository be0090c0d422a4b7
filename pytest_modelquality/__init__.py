"""Block a merge when a classifier gets worse, and say why.

Names load on first use, so a test suite that never gates a model never imports numpy.
PYTEST_DONT_REWRITE: there is no assert here, and a script may import this before it starts pytest.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .assertions import *  # noqa: F403
    from .errors import GateFailed as GateFailed
    from .errors import InputError as InputError
    from .measuring import confusion_matrix as confusion_matrix
    from .measuring import interval as interval
    from .measuring import measure as measure
    from .metrics.registry import metric as metric
    from .predictions.predictions import Predictions as Predictions
    from .readers.baselines import write_baseline as write_baseline
    from .readers.read import read_predictions as read_predictions
    from .thresholds import bayes_threshold as bayes_threshold
    from .thresholds import choose_threshold as choose_threshold
    from .thresholds import threshold_table as threshold_table
else:
    _HOMES = {
        "GateFailed": ".errors",
        "InputError": ".errors",
        "Predictions": ".predictions.predictions",
        "bayes_threshold": ".thresholds",
        "choose_threshold": ".thresholds",
        "confusion_matrix": ".measuring",
        "interval": ".measuring",
        "measure": ".measuring",
        "metric": ".metrics.registry",
        "read_predictions": ".readers.read",
        "threshold_table": ".thresholds",
        "write_baseline": ".readers.baselines",
    }

    def __getattr__(name):
        if name == "__all__":
            return __dir__()
        home = ".assertions" if name.startswith("assert_") else _HOMES.get(name)
        if home is None or not hasattr(module := import_module(home, __name__), name):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(module, name)
        return globals()[name]

    def __dir__():
        assertions = vars(import_module(".assertions", __name__))
        return [*_HOMES, *(name for name in assertions if name.startswith("assert_"))]
