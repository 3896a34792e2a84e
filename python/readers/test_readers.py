"""Other software reads in Parquet and Arrow files the values that JSON lines have. `.ci/readers` runs this."""

import importlib
import json
import math
import os
import subprocess
from array import array
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest

PROGRAM = Path(__file__).with_name("every_type.polydat")
ROWS = 20_000
CODECS = ["zstd", "none"]

Columns = dict[str, list[object]]


@pytest.fixture(scope="session")
def folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("files")
    for name in ["rows.jsonl", "rows.parquet", "rows.arrow"]:
        command = [os.environ["POLYDAT_BINARY"], "run", PROGRAM, "--cycles", str(ROWS), "--out", folder / name]
        subprocess.run(command, check=True)
    for codec in CODECS:
        command[-1] = folder / f"{codec}.parquet"
        subprocess.run([*command, "--compression", codec], check=True)
    return folder


@pytest.fixture(scope="session")
def wanted(folder: Path) -> Columns:
    with (folder / "rows.jsonl").open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    assert len(rows) == ROWS
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    return columns | {
        "doc": [json.dumps(doc) for doc in columns["doc"]],
        "f32s": [list(array("f", items)) for items in columns["f32s"]],
    }


def as_in_json(value: object) -> object:
    match value:
        case datetime():
            return value.replace(tzinfo=value.tzinfo or UTC).astimezone(UTC).strftime("%FT%T.%f")[:-3] + "Z"
        case date():
            return value.isoformat()
        case Decimal():
            return float(value)
        case bytes():
            return value.hex()
        case float() if math.isnan(value):
            return None
    return value


def check(read: Columns, wanted: Columns) -> None:
    assert list(read) == list(wanted)
    assert [name for name in read if list(map(as_in_json, read[name])) != wanted[name]] == []


def test_pyarrow(folder: Path, wanted: Columns) -> None:
    check(pyarrow.parquet.read_table(folder / "rows.parquet").to_pydict(), wanted)
    check(pa.ipc.open_file(folder / "rows.arrow").read_all().to_pydict(), wanted)


def test_polars(folder: Path, wanted: Columns) -> None:
    check(pl.read_parquet(folder / "rows.parquet").to_dict(as_series=False), wanted)
    check(pl.read_ipc(folder / "rows.arrow").to_dict(as_series=False), wanted)


def test_duckdb(folder: Path, wanted: Columns) -> None:
    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    rows = database.read_parquet(str(folder / "rows.parquet"))
    check(pa.table(rows).to_pydict(), wanted)
    # DuckDB sorts NaN last, and would skip a row group whose bounds left it out.
    assert len(rows.filter("root > 100")) == wanted["root"].count(None)


@pytest.mark.parametrize("codec", CODECS)
def test_every_compression_reads_alike(folder: Path, wanted: Columns, codec: str) -> None:
    path = folder / f"{codec}.parquet"
    check(pyarrow.parquet.read_table(path).to_pydict(), wanted)
    check(pl.read_parquet(path).to_dict(as_series=False), wanted)
    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    check(pa.table(database.read_parquet(str(path))).to_pydict(), wanted)


def test_datafusion(folder: Path, wanted: Columns) -> None:
    context = importlib.import_module("datafusion").SessionContext()
    check(context.read_parquet(folder / "rows.parquet").sort("id").to_pydict(), wanted)


def test_fastparquet(folder: Path, wanted: Columns) -> None:
    with (folder / "rows.parquet").open("rb") as file:
        frame = importlib.import_module("fastparquet").ParquetFile(file).to_pandas()
    # pandas has no dates and no decimals, so it gives times and floats.
    frame["day"], frame["money"] = frame["day"].dt.date, frame["money"].round(2)
    check(frame.astype(object).where(frame.notna(), None).to_dict("list"), wanted)
