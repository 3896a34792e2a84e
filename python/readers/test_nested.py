"""Other software reads declared and nested columns as the types that they are, with the values of JSON lines."""

import json
import os
import subprocess
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest

PROGRAM = Path(__file__).with_name("nested.polydat")


@pytest.fixture(scope="module")
def folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("nested")
    for name in ["rows.jsonl", "rows.parquet", "rows.arrow"]:
        command = [os.environ["POLYDAT_BINARY"], "run", PROGRAM, "--table", "orders", "--out", folder / name]
        subprocess.run(command, check=True)
    return folder


def as_in_json(value: object, name: str = "") -> object:  # noqa: C901, PLR0911
    match value:
        case list() if name == "stock":
            return dict(tuple(entry.values()) if isinstance(entry, dict) else entry for entry in value)
        case list():
            return [as_in_json(item) for item in value]
        case dict():
            return {key: as_in_json(field, key) for key, field in value.items()}
        case str() | bytes() if name == "doc":
            return json.loads(value)
        case datetime() if value.tzinfo:
            return value.astimezone(UTC).strftime("%FT%T.%fZ")
        case time():
            return value.isoformat("milliseconds")
        case date():
            return value.isoformat()
        case Decimal():
            return float(value)
        case bytes():
            return str(UUID(bytes=value))
        case UUID():
            return str(value)
    return value


def check(rows: list[dict[str, object]], folder: Path) -> None:
    with (folder / "rows.jsonl").open(encoding="utf-8") as lines:
        wanted = [json.loads(line) for line in lines]
    assert len(wanted) == 9000
    for row, expected in zip(rows, wanted, strict=True):
        assert as_in_json(row) == expected


def test_pyarrow(folder: Path) -> None:
    check(pyarrow.parquet.read_table(folder / "rows.parquet").to_pylist(), folder)
    table = pa.ipc.open_file(folder / "rows.arrow").read_all()
    table.validate(full=True)
    check(table.to_pylist(), folder)


def test_polars(folder: Path) -> None:
    check(pl.read_parquet(folder / "rows.parquet").to_dicts(), folder)


def test_duckdb(folder: Path) -> None:
    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    rows = database.read_parquet(str(folder / "rows.parquet"))
    check(pa.table(rows).to_pylist(), folder)
    assert "; ".join(map(str, rows.types)) == (
        "INTEGER; TINYINT; USMALLINT; UINTEGER; UBIGINT; FLOAT; DECIMAL(7,2); DECIMAL(30,3); VARCHAR; UUID; JSON; "
        "TIMESTAMP WITH TIME ZONE; TIMESTAMP; TIME; VARCHAR[]; "
        "STRUCT(sku VARCHAR, quantity SMALLINT, note VARCHAR, batch UUID, due DATE)[]; "
        "MAP(VARCHAR, SMALLINT); STRUCT(city VARCHAR, grid TINYINT[][])"
    )


def test_fields_have_the_ids_of_a_new_iceberg_table(folder: Path) -> None:
    schema = pyarrow.parquet.read_schema(folder / "rows.parquet")
    item = schema.field("items").type.value_field
    fields = [*schema, schema.field("tags").type.value_field, item, *item.type]
    assert [int(field.metadata[b"PARQUET:field_id"]) for field in fields] == list(range(1, 26))
