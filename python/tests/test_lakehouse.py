"""Other software finds the partitions of a folder, and reads in it the rows of the whole table."""

from collections.abc import Callable, Iterable
from pathlib import Path

import deltalake
import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pytest
from pyspark.sql import SparkSession

import polydat

PROGRAM = r"""
table sales rows 3000 {
    id     := cycle + 1
    note   := nullable(draw(), 0.1, "note {id}")
    day    := date("2024-02-28") + below(draw(), 2)
    region := nullable(draw(), 0.1, choose(
        draw(), "EU", "../up", "a=b", "50%", "x y+z", "日本", "c:\\d", "it's #1?", "NULL"
    ))
}
"""
COLUMNS = ["id", "note", "day", "region"]
SUFFIXES = ["parquet", "csv.gz", "jsonl"]

Table = list[tuple[object, ...]]


@pytest.fixture
def sales() -> polydat.Rows:
    return polydat.compile(PROGRAM).rows()


def ordered(rows: Iterable[dict[str, object]]) -> Table:
    return sorted(tuple(row[column] for column in COLUMNS) for row in rows)


@pytest.fixture
def wanted(sales: polydat.Rows) -> Table:
    return ordered(pa.table(sales).to_pylist())


def written(sales: polydat.Rows, suffix: str, **options: object) -> str:
    sales.write(f"lake.{suffix}", partition_by=["day", "region"], **options)
    return str(Path(f"lake.{suffix}/sales").resolve())


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_duckdb(sales: polydat.Rows, wanted: Table, suffix: str) -> None:
    read = duckdb.sql(f"from '{written(sales, suffix)}/**/*.{suffix}'")
    assert ordered(pa.table(read).to_pylist()) == wanted


@pytest.mark.parametrize("compression", ["zstd", "snappy", "none"])
def test_polars_and_pyarrow(sales: polydat.Rows, wanted: Table, compression: str) -> None:
    folder = written(sales, "parquet", compression=compression, file_size=2000)
    assert ordered(pl.read_parquet(folder).to_dicts()) == wanted
    folders = pyarrow.dataset.partitioning(pa.schema({"day": pa.date32(), "region": pa.string()}), flavor="hive")
    assert ordered(pyarrow.dataset.dataset(folder, partitioning=folders).to_table().to_pylist()) == wanted


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_spark(sales: polydat.Rows, wanted: Table, spark: SparkSession, suffix: str) -> None:
    folder = written(sales, suffix, compression="zstd" if suffix == "parquet" else None)
    form = {"parquet": "parquet", "csv.gz": "csv", "jsonl": "json"}[suffix]
    read = spark.read.load(folder, form, header=True, inferSchema=True)
    assert ordered(row.asDict() for row in read.collect()) == wanted


def test_delta_lake_takes_the_files_as_they_are(sales: polydat.Rows, wanted: Table) -> None:
    # `convert_to_deltalake` loses the files whose paths have escapes, whoever wrote them, so `region` stays a column.
    sales.write("lake.parquet", partition_by="day", file_size=4000, compression="zstd")
    folder = "lake.parquet/sales"
    files = {path: path.read_bytes() for path in Path(folder).rglob("*.parquet")}
    columns = deltalake.Schema([deltalake.Field("day", "date")])
    deltalake.convert_to_deltalake(folder, partition_by=columns, partition_strategy="hive")
    assert ordered(deltalake.DeltaTable(folder).to_pyarrow_table(engine="datafusion").to_pylist()) == wanted
    assert {path: path.read_bytes() for path in Path(folder).rglob("*.parquet")} == files


def test_write_gives_the_files_of_the_command(binary: Callable[..., bytes], engine: str) -> None:
    Path("sales.polydat").write_text(PROGRAM, "utf-8")
    options = ["--partition-by=region", "--file-size=2KB", "--compression=zstd", "--shard=1/2"]
    binary("run", "sales.polydat", "--out=theirs.parquet", *options)
    rows = polydat.load("sales.polydat", engine=engine).rows(shard=(1, 2))
    rows.write("ours.parquet", partition_by="region", file_size=2000, compression="zstd")
    ours, theirs = (
        {path.relative_to(root): path.read_bytes() for path in Path(root).rglob("*") if path.is_file()}
        for root in ("ours.parquet", "theirs.parquet")
    )
    assert len(ours) > 10
    assert ours == theirs


@pytest.mark.parametrize(
    ("options", "words"),
    [({"partition_by": "regoin"}, "did you mean"), ({"compression": "gzip"}, "zstd"), ({"file_size": 5}, "1KB")],
)
def test_a_wrong_option_writes_nothing(sales: polydat.Rows, options: dict[str, object], words: str) -> None:
    with pytest.raises(polydat.Error, match=words):
        sales.write("lake.parquet", **options)
    assert not Path("lake.parquet").exists()
