"""Markdown tables: a line for each recipe, and the means over recipes. A refusal is a block."""

from collections import Counter
from statistics import fmean

RATES = "Retrainings blocked", "Ruins passed", "Ruins passed that the rows show"


def report(title, all_verdicts):
    print(f"### {title}\n")
    _header("Recipe", "Rows", "Ruins", *RATES, "Harms that passed")
    large, small = [], []
    for verdicts in all_verdicts:
        recipe, rates = verdicts.recipe, _rates(verdicts)
        (small if recipe.rows else large).append(rates)
        blocked, *passed = map(_percent, rates)
        if refused := verdicts.retrainings.count("refused"):
            blocked += f" ({refused} refused)"
        rows = f"{recipe.rows or len(recipe.truth):,}"
        _row(recipe.name, rows, len(verdicts.ruins), blocked, *passed, _harms_passed(verdicts))

    print()
    _header("Percent, mean over recipes (and the worst)", "Recipes", *RATES)
    groups = {"Whole test sets": large, "100 to 500 rows": small, "All": large + small}
    for name, group in groups.items():
        if group:
            _row(name, len(group), *map(_mean_and_worst, zip(*group, strict=True)))
    print()


def _rates(verdicts):
    return (
        _share([verdict != "passed" for verdict in verdicts.retrainings]),
        _share([verdict == "passed" for _, _, verdict in verdicts.ruins]),
        _share([verdict == "passed" for _, is_shown, verdict in verdicts.ruins if is_shown]),
    )


def _harms_passed(verdicts):
    tried = Counter(harm for harm, _, _ in verdicts.ruins)
    passed = Counter(harm for harm, _, verdict in verdicts.ruins if verdict == "passed")
    return "; ".join(f"{harm} {count}/{tried[harm]}" for harm, count in passed.items())


def _share(flags):
    return fmean(flags) if flags else None


def _mean_and_worst(rates):
    known = [rate for rate in rates if rate is not None]
    return f"{_percent(fmean(known))} ({_percent(max(known))})" if known else ""


def _percent(rate):
    return "" if rate is None else f"{100 * rate:.1f}"


def _header(*cells):
    _row(*cells)
    print("|" + "---|" * len(cells))


def _row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
