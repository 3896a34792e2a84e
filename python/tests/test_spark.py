"""The data source, in a local session. What the driver alone decides is tested without one, which is quicker."""

import json
import shutil
from collections.abc import Callable
from datetime import date, datetime, timezone
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.datasource import CaseInsensitiveDict
from pyspark.sql.types import StructType

import polydat
from polydat.spark import PolydatSource

SHOP = "examples/shop.polydat"


def read(spark: SparkSession, path: Path | str, **options: object) -> DataFrame:
    return spark.read.format("polydat").options(**options).load(str(Path(path).resolve()))


def source_of(text: str, **options: str) -> PolydatSource:
    Path("main.polydat").write_text(text)
    return PolydatSource(CaseInsensitiveDict({"path": "main.polydat", **options}))


def shards(source: PolydatSource) -> list[list[int]]:
    reader = source.reader(source.schema())
    return [[n for batch in reader.read(part) for n in batch[0].to_pylist()] for part in reader.partitions()]


@pytest.mark.parametrize("partitions", [1, 7])
def test_the_shop_has_the_rows_of_the_binary(
    spark: SparkSession, binary: Callable[..., bytes], partitions: int
) -> None:
    binary("run", SHOP, "--seed", "7", "--emit", "parquet", "--out", "data/")
    for table in ["customers", "products", "orders", "lines"]:
        frame = read(spark, SHOP, table=table, partitions=partitions, seed=7)
        assert frame.toArrow().equals(pq.read_table(f"data/{table}.parquet"))
    assert frame.rdd.getNumPartitions() == partitions


def test_a_join_on_the_keys_loses_no_row(spark: SparkSession) -> None:
    counts = {"customers": 2, "products": 1, "orders": 7, "lines": 3}
    frames = {table: read(spark, SHOP, table=table, partitions=count) for table, count in counts.items()}
    query = """select count(*), sum(amount) from {lines} l join {orders} o on l.order_id = o.id
        join {customers} c on o.customer_id = c.id join {products} p on l.product_id = p.id"""
    program = polydat.load(SHOP)
    lines, totals = pa.table(program.rows("lines")), pa.table(program.rows("orders"))["total"]
    assert tuple(spark.sql(query, **frames).first()) == (len(lines), sum(totals.to_pylist()))


def test_executors_need_none_of_the_files(spark: SparkSession, engine: str, with_files: Path) -> None:
    frame = read(spark, with_files, partitions=4, engine=engine)
    shutil.rmtree(with_files.parent)
    assert frame.collect() == [(0, "Oslo"), (2, "Lima"), (4, "Oslo")]


def test_every_type_reaches_spark(spark: SparkSession, engine: str) -> None:
    Path("types.polydat").write_text("""
        input cycle: u64  extern Offset: i64 = 0  extern missing: str = null  extern no_vector: vec_f32 = null
        u := u64_not(cycle)  i := Offset  f := 0.5  b := true  s := missing  raw := "a" as bytes
        day := date("0001-01-01")  time := timestamp("9999-12-31T23:59:59.999Z")  price := decimal("-0.50")
        doc := 5 as json  vector := no_vector""")
    frame = read(spark, "types.polydat", cycles=1, engine=engine, **{"set.Offset": -3})
    assert frame.schema.simpleString() == (
        "struct<u:decimal(20,0),i:bigint,f:double,b:boolean,s:string,raw:binary,"
        "day:date,time:timestamp,price:decimal(18,2),doc:string,vector:array<float>>"
    )
    time = datetime(9999, 12, 31, 23, 59, 59, 999_000, timezone.utc)
    wanted = [Decimal(2**64 - 1), -3, 0.5, True, None, b"a", date.min, time, Decimal("-0.50"), "5", None]
    assert [column[0].as_py() for column in frame.toArrow().columns] == wanted


def test_errors_keep_their_snippets(spark: SparkSession) -> None:
    Path("refused.polydat").write_text("a := hsah(cycle)")
    with pytest.raises(PySparkException, match=r"1 \| a := hsah\(cycle\)"):
        read(spark, "refused.polydat", cycles=1)
    Path("fails.polydat").write_text("a := below(draw(), cycle)")
    with pytest.raises(PySparkException, match=r"1 \| a := below\(draw\(\), cycle\)"):
        read(spark, "fails.polydat", cycles=1).collect()


def test_each_partition_is_a_shard_on_every_try(engine: str) -> None:
    text = "table t rows 20 { a := 0  n := cycle }"
    source = source_of(text, start="2", cycles="10", partitions="4", outputs="n, a", engine=engine)
    assert shards(source) == shards(source) == [[2, 3], [4, 5, 6], [7, 8], [9, 10, 11]]


def test_modules_are_found_in_lib(engine: str, with_files: Path) -> None:
    assert shards(source_of("n := twice(cycle)", cycles="3", lib=str(with_files.parent), engine=engine)) == [[0, 2, 4]]


@pytest.mark.parametrize(
    ("text", "options", "wanted"),
    [
        ("a := cycle", {"cycles": "0"}, 1),
        ("a := cycle", {"cycles": "2M"}, 2),
        ("table a rows 4500K { x := 1 }  table b per a rows 2 { y := 1 }", {"table": "b", "start": "2M"}, 3),
    ],
)
def test_a_partition_has_a_million_rows_by_default(text: str, options: dict[str, str], wanted: int) -> None:
    source = source_of(text, **options)
    assert len(source.reader(source.schema()).partitions()) == wanted


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("table t rows 5 { a := random_range(1, 7) }", {}, "not deterministic"),
        ("const n := current_epoch_millis()  table t rows 5 { a := n }", {}, "not deterministic"),
        ("a := cycle", {}, "needs the option `cycles`"),
        ("a := cycle", {"cycles": "-1"}, "`cycles` is a count"),
        ("a := cycle", {"cycles": "1", "partitions": "0"}, "0 parts"),
        ("a := cycle", {"cycles": "1", "partitions": "1M"}, "more than 100000"),
        ("a := cycle", {"cycles": "1", "sed": "7"}, "unknown option `sed`"),
        ("extern n: u64 = 1  extern N: u64 = 2", {"set.N": "3"}, "could be N or n"),
        ("table a rows 1 { x := 1 }  table b rows 1 { x := 1 }", {}, "must name one of a, b"),
        ("table a rows 1 { x := 1 }", {"table": "b"}, "unknown table"),
        ("for k in 1..3 { a := k }", {"cycles": "1"}, "traversals"),
    ],
)
def test_the_driver_refuses(text: str, options: dict[str, str], words: str) -> None:
    with pytest.raises(polydat.Error, match=words):
        source_of(text, **options)


def test_another_schema_is_refused() -> None:
    with pytest.raises(polydat.Error, match="the program decides the schema"):
        source_of("a := cycle", cycles="1").reader(StructType().add("a", "integer"))


def test_declared_and_nested_columns_keep_their_types(spark: SparkSession, binary: Callable[..., bytes]) -> None:
    program = Path(__file__).parent.parent / "readers" / "nested.polydat"
    frame = read(spark, program, table="orders", cycles=200, partitions=2)
    assert "; ".join(kind for _, kind in frame.dtypes) == (
        "int; tinyint; int; bigint; decimal(20,0); float; decimal(7,2); decimal(30,3); string; string; string; "
        "timestamp; timestamp_ntz; string; array<string>; "
        "array<struct<sku:string,quantity:smallint,note:string,batch:string,due:date>>; "
        "map<string,smallint>; struct<city:string,grid:array<array<tinyint>>>"
    )
    columns = "key,clock,tags,items,stock,home"
    lines = binary("run", str(program), "--table=orders", "--cycles=200", f"--outputs={columns}", "--emit=jsonl")
    rows = [row.asDict(recursive=True) for row in frame.select(columns.split(",")).collect()]
    assert json.loads(json.dumps(rows, default=str)) == [json.loads(line) for line in lines.splitlines()]


def test_an_ordered_table_is_in_order_within_each_partition() -> None:
    source = source_of("table t rows 40 order by n { n := 100 - cycle }", partitions="2")
    parts = shards(source)
    assert all(part == sorted(part) for part in parts)
    assert sorted(n for part in parts for n in part) == list(range(61, 101))
