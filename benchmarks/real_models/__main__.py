"""Real models on public data: is an honest retraining passed, and a ruined model blocked?

    python benchmarks/real_models [--set held-out] [--ways default init runs] [WORD...]

Change a rule by the tuning set alone, and quote the held-out set. It needs the `test` extra and
`pip install --group benchmarks`.
"""

import argparse

from recipes import SETS
from report import report
from ways import WAYS, judge

parser = argparse.ArgumentParser(
    description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
)
parser.add_argument("words", metavar="WORD", nargs="*", help="only recipes with one in their name")
parser.add_argument("--set", choices=SETS, default="tuning")
parser.add_argument("--ways", choices=WAYS, nargs="+", default=list(WAYS))
given = parser.parse_args()

recipes = [
    recipe
    for recipe in SETS[given.set]
    if not given.words or any(word in recipe.name for word in given.words)
]
if not recipes:
    parser.error(f"no {given.set} recipe has one of those words in its name")
for name in given.ways:
    way = WAYS[name]
    report(f"{way.title}, {given.set} recipes", (judge(recipe, way) for recipe in recipes))
