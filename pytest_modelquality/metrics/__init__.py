"""One short definition per metric. Importing a module of definitions registers them."""

from . import costs, labels, probabilities, ranks

__all__ = ["costs", "labels", "probabilities", "ranks"]
