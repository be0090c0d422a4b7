"""Block a merge when a model gets worse, and say where it broke.

Names load on first use, so a test suite that never gates a model never imports numpy.
PYTEST_DONT_REWRITE: there is no assert here, and a script may import this before it starts pytest.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .api.assertions import *  # noqa: F403
    from .api.measuring import interval as interval
    from .api.measuring import measure as measure
    from .api.metrics import metric as metric
    from .api.predictions import Predictions as Predictions
    from .api.predictions import read_predictions as read_predictions
    from .api.predictions import write_baseline as write_baseline
    from .api.results import check as check
    from .api.results import compare as compare
    from .base.errors import GateFailed as GateFailed
    from .base.errors import InputError as InputError
    from .tasks.means.values import PerRow as PerRow
    from .tasks.single_label.thresholds import bayes_threshold as bayes_threshold
    from .tasks.single_label.thresholds import choose_threshold as choose_threshold
    from .tasks.single_label.thresholds import confusion_matrix as confusion_matrix
    from .tasks.single_label.thresholds import threshold_table as threshold_table
else:
    _HOMES = {
        "GateFailed": ".base.errors",
        "InputError": ".base.errors",
        "PerRow": ".tasks.means.values",
        "Predictions": ".api.predictions",
        "bayes_threshold": ".tasks.single_label.thresholds",
        "check": ".api.results",
        "choose_threshold": ".tasks.single_label.thresholds",
        "compare": ".api.results",
        "confusion_matrix": ".tasks.single_label.thresholds",
        "interval": ".api.measuring",
        "measure": ".api.measuring",
        "metric": ".api.metrics",
        "read_predictions": ".api.predictions",
        "threshold_table": ".tasks.single_label.thresholds",
        "write_baseline": ".api.predictions",
    }

    def __getattr__(name):
        if name == "__all__":
            return __dir__()
        home = ".api.assertions" if name.startswith("assert_") else _HOMES.get(name)
        module = home and import_module(home, __name__)
        if not module or not hasattr(module, name):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(module, name)
        return globals()[name]

    def __dir__():
        assertions = vars(import_module(".api.assertions", __name__))
        return [*_HOMES, *(name for name in assertions if name.startswith("assert_"))]
