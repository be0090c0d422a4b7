"""Speed against the fastest peers, side by side: `python benchmarks [WORD...]`.

Both sides must give the same values before either is timed. Words pick the races to run.
"""

import sys

import in_memory
import processes
import spans
from timing import machine, row

machine("numpy", "pyarrow", "pytest", "pandas", "scikit-learn", "polars", "seqeval")
row("Work", "Peer", "Ours", "Peer's", "Ratio", is_header=True)
for race in (*processes.RACES, *in_memory.RACES, *spans.RACES):
    if not sys.argv[1:] or any(word in race.__name__ for word in sys.argv[1:]):
        race()
