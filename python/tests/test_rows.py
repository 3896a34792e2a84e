"""Rows as Arrow streams and as files."""

import gzip
import sqlite3
import subprocess
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import polydat

SHOP = "examples/shop.polydat"
FAILING = "table t rows 100K {\n  n := below(draw(), 70000 - cycle) /* \0 */\n}"


def test_each_reader_gets_the_rows_of_the_binary(engine: str, binary: Callable[..., bytes]) -> None:
    program = polydat.load(SHOP, params={"scale": 2}, seed=7, engine=engine)
    assert list(program.tables) == ["customers", "products", "orders", "lines"]
    for table in program.tables:
        rows, path = program.rows(table, count=3000), f"{table}.parquet"
        binary("run", SHOP, "scale=2", "--seed", "7", "--cycles", "3000", "--table", table, "--out", path, "-q")
        assert pa.table(rows).equals(pq.read_table(path))
        assert pa.schema(rows) == pq.read_schema(path)
        assert pl.DataFrame(rows).equals(pl.read_parquet(path))
        assert duckdb.sql("from rows").fetchall() == duckdb.read_parquet(path).fetchall()


def test_one_query_reads_the_same_rows_twice(engine: str) -> None:
    t = polydat.compile("table t rows 100K { id := cycle }", engine=engine).rows()  # noqa: F841
    assert duckdb.sql("select count(*) from t a join t b on a.id = b.id + 1").fetchall() == [(99_999,)]


def test_rows_are_narrowed_as_on_the_command_line(engine: str) -> None:
    def ids(source: str, **choice: object) -> list[int]:
        return pa.table(polydat.compile(source, engine=engine).rows(**choice))["id"].to_pylist()

    table, plain = "table t rows 12 { id := cycle }", "id := cycle"
    assert ids(table) == list(range(12))
    assert ids(table, start=10) == ids(table, start=10, count=2**64 - 1) == [10, 11]
    assert ids(table, start=20) == ids(table, count=0) == []
    assert ids(table, start=2, shard=(1, 4), threads=1) == [4, 5, 6]
    assert ids(plain) == list(range(10))
    assert ids(plain, start=2**63, count=2) == [2**63, 2**63 + 1]
    assert ids("for k in 1..3 { id := k }") == [1, 2]
    chosen = polydat.compile("a := cycle  b := 1  c := 2", engine=engine).rows(outputs=["c", "a"])
    assert pa.schema(chosen).names == ["c", "a"]


@pytest.mark.parametrize(
    ("source", "choice", "words"),
    [
        ("table users rows 1 { a := 1 }", {"table": "user"}, "did you mean `users`"),
        ("a := cycle", {"outputs": ["b"]}, "`b`"),
        ("a := cycle", {"shard": (4, 4)}, "no shard 4 of 4"),
        ("a := cycle", {"start": 2**64 - 5}, "less than 2"),
    ],
)
def test_a_wrong_choice_is_refused_at_once(source: str, choice: dict[str, object], words: str) -> None:
    with pytest.raises(polydat.Error, match=words) as caught:
        polydat.compile(source).rows(**choice)
    assert caught.value.kind == "usage"


def test_several_tables_are_no_stream() -> None:
    with pytest.raises(polydat.Error, match="name one of them: customers, products"):
        pa.table(polydat.load(SHOP).rows())


@pytest.mark.parametrize(
    ("read", "raised"),
    [
        (pa.table, pa.ArrowInvalid),
        (pl.DataFrame, pl.exceptions.PolarsError),
        (lambda rows: duckdb.from_arrow(rows).sum("n").fetchall(), duckdb.Error),
    ],
)
def test_a_failure_reaches_the_reader(engine: str, read: Callable[..., object], raised: type[Exception]) -> None:
    with pytest.raises(raised, match=r"(?s)<source>:2:8.*n := below\(draw\(\), 70000 - cycle\)"):
        read(polydat.compile(FAILING, engine=engine).rows())


def test_a_reader_may_stop_early_and_outlive_its_program(engine: str) -> None:
    with pa.RecordBatchReader.from_stream(polydat.compile("id := cycle", engine=engine).rows(count=2**63)) as reader:
        batch = reader.read_next_batch()
    assert batch["id"].to_pylist() == list(range(len(batch)))


@pytest.mark.skipif(sys.platform != "linux", reason="it reads its peak memory from /proc")
def test_streaming_takes_flat_memory() -> None:
    # 40 million rows are 640 MB.
    script = """
import polydat, pyarrow as pa
def peak_after(count):
    rows = polydat.compile("a := cycle  b := cycle + 1").rows(count=count, threads=2)
    assert sum(map(len, pa.RecordBatchReader.from_stream(rows))) == count
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
before = peak_after(1_000_000)
assert peak_after(40_000_000) < 2 * before
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_write_gives_the_files_of_the_binary(engine: str, binary: Callable[..., bytes]) -> None:
    program = polydat.load(SHOP, engine=engine)
    for name in ["c.parquet", "c.arrow", "c.jsonl"]:
        program.rows("customers", count=200).write(Path(name))
        binary("run", SHOP, "--table", "customers", "--cycles", "200", "--out", f"wanted-{name}")
        assert Path(name).read_bytes() == Path(f"wanted-{name}").read_bytes()

    with pytest.raises(polydat.Error, match="only 5 of the 10000 rows of `customers`"):
        program.rows(count=5).write("shop.csv/")
    small = "table users rows 2 { id := cycle }  table orders rows 5 { buyer := users[cycle % 2].id }"
    program = polydat.compile(small, engine=engine)
    program.rows().write("shop.csv/")
    assert sorted(path.stem for path in Path("shop.csv").iterdir()) == sorted(program.tables)
    program.rows().write("shop.sql", dialect="sqlite")
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(Path("shop.sql").read_text())
        assert database.execute("select count(*) from orders").fetchone() == (5,)
    program.rows().write("rows.sql", dialect="mysql", data_only=True)
    script = Path("rows.sql").read_text()
    assert "INSERT INTO `orders`" in script
    assert "CREATE" not in script


def test_write_takes_the_options_of_csv(engine: str) -> None:
    rows = polydat.compile('extern e: str = null  a := e  b := "=1"', engine=engine).rows(count=1)
    rows.write("t.csv.gz", header=False, null="NULL", spreadsheet=True)
    assert gzip.decompress(Path("t.csv.gz").read_bytes()) == b"NULL,'=1\n"


def test_a_failed_write_keeps_the_old_file(engine: str) -> None:
    Path("t.csv").write_text("old")
    rows = polydat.compile(FAILING, engine=engine).rows()
    for path, kind in [("t.csv", "runtime"), ("t.xlsx", "usage"), ("missing/t.csv", "io")]:
        with pytest.raises(polydat.Error) as caught:
            rows.write(path)
        assert caught.value.kind == kind
    assert Path("t.csv").read_text() == "old"
