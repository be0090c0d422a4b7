"""Every format and container gives the same tallies, or the same refusal."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from cases import Sample, refusal
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import feather, parquet

import pytest_modelquality as mq
from pytest_modelquality.io.formats import files

NAMES = [
    "007",
    "7",
    "None",
    "a,b",
    'say "hi"',
    "\u00e9t\u00e9",
    "\u732b",
    "two\nlines",
    "1.10",
    "x;y",
    "true",
]


def random_frame(seed):
    random = np.random.default_rng(seed)
    s = Sample.draw(seed, classes=2 + seed % 3, rows=60, weighted=True, decimals=12)
    names = random.choice(NAMES, s.scores.shape[1], replace=False)
    columns = {
        "id": [f"{n:04d}" for n in random.permutation(60)],
        "label": names[s.y],
        "pred": names[s.pred],
        **{f"prob_{name}": s.scores[:, k] for k, name in enumerate(names)},
        "sample_weight": s.weights,
        "region": random.choice(["EU", "NA", "01", "1"], 60),
    }
    frame = pd.DataFrame(columns)
    return frame[random.permutation(frame.columns)], s.preds(
        classes=dict(enumerate(names)), columns=frame[["region"]]
    )


def tallies(preds):
    classes = sorted(preds.classes)
    matrix = mq.confusion_matrix(preds.where(region=["NA", "01"])).loc[classes, classes]
    return np.concatenate(
        [
            matrix.to_numpy().ravel(),
            *(mq.threshold_table(preds, cls=k).to_numpy().ravel() for k in classes),
        ]
    )


def as_arrays(frame):
    return {name: np.array(column.tolist()) for name, column in frame.items()}


WRITERS = {
    "p.csv": lambda frame, path: frame.to_csv(path),
    "p.tsv.gz": lambda frame, path: frame.to_csv(path, sep="\t", index=False),
    "semicolons.csv": lambda frame, path: frame.to_csv(path, sep=";", decimal=",", index=False),
    "p.jsonl": lambda frame, path: path.write_text(
        "".join(json.dumps(r) + "\n" for r in frame.to_dict("records"))
    ),
    "lines.json": lambda frame, path: path.write_text(
        "\n".join(map(json.dumps, frame.to_dict("records")))
    ),
    **{
        f"{way}.json": lambda frame, path, way=way: path.write_text(
            json.dumps(frame.to_dict(way), indent=1)
        )
        for way in ("records", "list", "dict", "split")
    },
    "p.parquet": lambda frame, path: frame.set_index("id").to_parquet(path),
    "categories.parquet": lambda frame, path: frame.astype({"label": "category"}).to_parquet(path),
    "p.feather": lambda frame, path: feather.write_feather(frame, path),
    "p.xlsx": lambda frame, path: frame.to_excel(path),
    "p.npz": lambda frame, path: np.savez(path, **as_arrays(frame)),
    "p.npy": lambda frame, path: np.save(
        path, np.rec.fromarrays(as_arrays(frame).values(), names=list(frame))
    ),
}


@pytest.mark.filterwarnings("ignore:Stored array in format 3.0")
@pytest.mark.parametrize("name", WRITERS)
def test_any_predictions_survive_any_format(tmp_path, monkeypatch, csv_reader, name):
    for seed in range(3):
        frame, preds = random_frame(seed)
        WRITERS[name](frame, tmp_path / name)
        # A workbook keeps 16 digits; everything else is exact.
        rtol = 1e-14 if name.endswith("xlsx") else 0
        np.testing.assert_allclose(
            tallies(mq.read_predictions(tmp_path / name)), tallies(preds), rtol, 1e-13 * bool(rtol)
        )


@pytest.mark.parametrize("name", [name for name in WRITERS if "sv" in name or "parquet" in name])
def test_any_predictions_survive_the_engine(tmp_path, name):
    for seed in range(3):
        frame, preds = random_frame(seed)
        WRITERS[name](frame, tmp_path / name)
        scanned = mq.read_predictions(tmp_path / name, engine="duckdb")
        np.testing.assert_allclose(tallies(scanned), tallies(preds), 1e-12, 1e-12)


@pytest.mark.parametrize(
    "container",
    [
        pd.DataFrame,
        pl.DataFrame,
        pa.table,
        dict,
        lambda c: pd.DataFrame(c).convert_dtypes(),
        lambda c: pd.DataFrame(c).convert_dtypes(dtype_backend="pyarrow"),
    ],
)
def test_any_predictions_survive_any_frame(container):
    for seed in range(6):
        frame, preds = random_frame(seed)
        assert np.array_equal(
            tallies(mq.read_predictions(container(frame.to_dict("list")))),
            tallies(preds),
            equal_nan=True,
        )


def test_a_list_column_of_logits(tmp_path):
    table = {"labels": [0, 1, 1], "logits": [[2.0, -1], [0, 3], [1, 0.5]]}
    pd.DataFrame(table).to_parquet(tmp_path / "p.parquet")
    pd.DataFrame(table).to_json(tmp_path / "p.jsonl", orient="records", lines=True)
    np.savez(tmp_path / "p.npz", labels=table["labels"], predictions=table["logits"])
    for source in (*tmp_path.iterdir(), pl.DataFrame(table, strict=False), pa.table(table)):
        preds = mq.read_predictions(source, score_type="logits")
        assert (mq.measure(preds, "recall"), mq.measure(preds, "auc")) == (0.5, 1)


def write_stream(table, path):
    with pa.OSFile(str(path), "wb") as sink, pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table, max_chunksize=2)


def as_objects(table):
    return pd.DataFrame(table.to_pydict(), dtype=object)


def coded(table):
    return pa.table({name: table[name].dictionary_encode() for name in table.column_names})


SHARD_WRITERS = {
    "csv": lambda table, path: as_objects(table).to_csv(path, index=False),
    "tsv.bz2": lambda table, path: as_objects(table).to_csv(path, sep="\t", index=False),
    "jsonl": lambda table, path: path.write_text(
        "".join(json.dumps(row) + "\n" for row in table.to_pylist())
    ),
    "json": lambda table, path: path.write_text(json.dumps(table.to_pydict())),
    "parquet": parquet.write_table,
    "feather": lambda table, path: feather.write_feather(coded(table), path),
    "arrow": write_stream,
}
SCHEMA = pa.schema(
    {"id": pa.uint64(), "label": pa.string(), "pred": pa.string(), "shop.no": pa.int64()}
)
ROW = st.tuples(
    st.integers(0, 30) | st.integers(2**63, 2**63 + 30),
    st.sampled_from(NAMES),
    st.sampled_from([*NAMES, *NAMES, None]),
    st.sampled_from([None, 7, 2**53, 2**53 + 1]),
)


def by_hand(rows):
    ids, _, predictions, shops = zip(*rows, strict=True)
    if None in predictions:
        return "blank"
    if len(set(ids)) < len(ids):
        return "repeated"
    right = {shop: [row[1] == row[2] for row in rows if row[3] == shop] for shop in shops}
    return {shop: (len(hits), pytest.approx(np.mean(hits))) for shop, hits in right.items()}


@settings(max_examples=120, deadline=None, derandomize=True, database=None)
@given(
    st.lists(ROW, min_size=1, max_size=8),
    st.sampled_from(list(SHARD_WRITERS)),
    st.integers(1, 8),
    st.sampled_from([0, 1 << 20]),
    st.booleans(),
)
def test_any_rows_in_any_shards(tmp_path_factory, rows, ending, shard_rows, small, in_engine):
    folder = tmp_path_factory.mktemp("shards")
    table = pa.table(list(map(list, zip(*rows, strict=True))), SCHEMA)
    for start in range(0, len(rows), shard_rows):
        SHARD_WRITERS[ending](table.slice(start, shard_rows), folder / f"{start}.{ending}")
    expected, options = by_hand(rows), {"y_pred": "pred", "classes": NAMES}
    if in_engine and ending in ("csv", "tsv.bz2", "parquet"):
        options["engine"] = "duckdb"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "SMALL_FILE", small)
        if isinstance(expected, str):
            assert expected in refusal(mq.read_predictions, folder, **options)
        else:
            preds = mq.read_predictions(folder, **options)
            views = {shop: preds.where(**{"shop.no": shop}) for shop in expected}
            assert {
                shop: (len(view), mq.measure(view, "accuracy")) for shop, view in views.items()
            } == expected


def damaged(content, random):
    at = int(random.integers(len(content)))
    yield content[:at]
    yield content[:at] + random.bytes(2) + content[at + 2 :]
    yield content[:at] + bytes([content[at] ^ 1 << int(random.integers(7))]) + content[at + 1 :]
    yield content[:at] + content[at + 9 :]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("small", [0, 1 << 20])
@pytest.mark.parametrize("name", WRITERS)
def test_a_damaged_file_raises_nothing_but_input_errors(tmp_path, monkeypatch, name, small):
    monkeypatch.setattr(files, "SMALL_FILE", small)
    path, random = tmp_path / name, np.random.default_rng(0)
    WRITERS[name](random_frame(1)[0][:8], path)
    whole, refused = path.read_bytes(), 0
    for _ in range(6):
        for content in damaged(whole, random):
            path.write_bytes(content)
            try:
                mq.measure(mq.read_predictions(path).where(region="EU"), "log_loss")
            except mq.InputError:
                refused += 1
    assert refused


def test_reading_and_storing_never_import_pandas(tmp_path):
    rows = np.arange(70_000)
    table = pa.table(
        {
            "id": rows.astype(str),
            "label": np.array(["a", "b"])[rows % 2],
            "pred": ["a"] * len(rows),
            "p_a": 0.5 + rows % 3 / 4,
            "at": pa.array(rows % 3, pa.timestamp("ns", "UTC")),
        }
    )
    for ending in ("parquet", "feather", "arrow"):
        SHARD_WRITERS[ending](
            table.slice(0, 200) if ending == "arrow" else table, tmp_path / f"p.{ending}"
        )
    for ending in ("csv", "jsonl"):
        SHARD_WRITERS[ending](
            table.set_column(4, "at", pa.array(["x" * 40] * len(rows))), tmp_path / f"p.{ending}"
        )
    program = """
import sys, pytest_modelquality as mq
for path in sys.argv[1:]:
    mq.assert_accuracy(preds := mq.read_predictions(path), by="at", min=0.4)
    mq.write_baseline(preds, f"{path}.stored.csv")
assert "pandas" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", program, *tmp_path.iterdir()]).returncode == 0
