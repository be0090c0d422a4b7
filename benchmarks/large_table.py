"""Gate 200 million Parquet rows beside DuckDB by hand: `python benchmarks/large_table.py [ROWS]`.

It needs about 3 GB of disk for the table.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet
from timing import binary_scores, duration, machine, measured, row, scratch

SHARD = 5_000_000
REGIONS = ["africa", "americas", "asia", "europe"]
METRICS = ("recall", "macro_f1", "auc", "average_precision")

GATES = "predictions: {{path: 'table/*.parquet', engine: duckdb{}}}\ngates:\n" + "".join(
    f"  - {{{{metric: {name}, by: region, min: 0.1}}}}\n" for name in METRICS
)
# One scan, with buckets as fine as the same precision needs; no validation, and no bounds.
BY_HAND = """
import json, duckdb, numpy as np
counts = duckdb.sql('''
    SELECT region, label, pred, floor(ln(score / (1 - score)) * 16384) AS bucket, count(*) AS n
    FROM 'table/*.parquet' GROUP BY ALL
''').to_arrow_table()
regions = counts["region"].dictionary_encode().combine_chunks()
values = {}
for code, region in enumerate(regions.dictionary.to_pylist()):
    mine = regions.indices.to_numpy() == code
    y, pred, bucket, n = (column.to_numpy()[mine] for column in counts.columns[1:])
    tn, fp, fn, tp = np.bincount(2 * y + pred, n)
    step = np.unique(-bucket, return_inverse=True)[1]
    positive, negative = np.bincount(step, n * y), np.bincount(step, n * (1 - y))
    found, false = positive.cumsum(), negative.cumsum()
    values[f"recall region={region}"] = tp / (tp + fn)
    values[f"macro_f1 region={region}"] = tp / (2 * tp + fp + fn) + tn / (2 * tn + fp + fn)
    values[f"auc region={region}"] = 1 - positive @ (false - negative / 2) / found[-1] / false[-1]
    values[f"average_precision region={region}"] = positive @ (found / (found + false)) / found[-1]
json.dump(values, open("by_hand.json", "w"))
"""


def write_table(folder, rows):
    folder.mkdir()
    for number, start in enumerate(range(0, rows, SHARD)):
        y, score = binary_scores(min(SHARD, rows - start), 0.03, seed=number)
        region = np.random.default_rng([1, number]).integers(
            len(REGIONS), size=len(y), dtype=np.int8
        )
        columns = {
            "id": np.arange(start, start + len(y)),
            "label": y.astype(np.int8),
            "pred": (score >= 0.5).astype(np.int8),
            "score": score,
            "region": pa.DictionaryArray.from_arrays(region, REGIONS),
        }
        parquet.write_table(pa.table(columns), folder / f"part-{number}.parquet")


def gate(folder, options, *flags):
    (folder / "modelquality.yaml").write_text(GATES.format(options))
    return measured("-m", "pytest", "-p", "no:cacheprovider", *flags, cwd=folder)[1:]


def check_values(folder):
    gate(folder, ", ids: false", "--modelquality-json=ours.json")
    by_hand = json.loads((folder / "by_hand.json").read_text())
    widths = dict.fromkeys(METRICS, 0)
    for check in json.loads((folder / "ours.json").read_text())["checks"]:
        np.testing.assert_allclose(
            check["value"], by_hand[f"{check['metric']} {check['slice']}"], atol=1e-4
        )
        widths[check["metric"]] = max(
            widths[check["metric"]], (check["high"] or 0) - (check["low"] or 0)
        )
    print(
        f"\nWidest proven interval: AUC {widths['auc']:.1e}, AP {widths['average_precision']:.1e}."
    )


if __name__ == "__main__":
    rows = int(sys.argv[1]) if sys.argv[1:] else 200_000_000
    machine("duckdb", "narwhals", "pyarrow")
    with scratch() as name:
        folder = Path(name)
        write_table(folder / "table", rows)
        row(f"{rows:,} rows", "Time", "Against by hand", "Peak memory", is_header=True)
        runs = {
            "One group-by, written by hand": measured("-c", BY_HAND, cwd=folder)[1:],
            "`pytest`, `ids: false`": gate(folder, ", ids: false"),
            "`pytest`, also checking that no id repeats": gate(folder, ""),
        }
        by_hand = next(iter(runs.values()))[0]
        for title, (seconds, peak) in runs.items():
            row(title, duration(seconds), f"{seconds / by_hand:.2f}x", f"{peak:,.0f} MB")
        check_values(folder)
