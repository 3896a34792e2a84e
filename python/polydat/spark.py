"""A PySpark data source, in which each partition is one shard. It needs the extra `spark`."""

import math
import os
import re
import uuid
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.sql.datasource import DataSource, DataSourceReader, InputPartition
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType

import polydat

__all__ = ["PolydatSource"]

_OPTIONS = ("path", "table", "partitions", "seed", "start", "cycles", "outputs", "lib", "engine")
_ASSIGNMENT = "set."
_COMMENT = re.compile(r"/\*.*?\*/|(?://|#)[^\n]*", re.DOTALL)
_ROWS_PER_PARTITION = 1_000_000
_MAX_PARTITIONS = 100_000
_UUID = pa.binary(16)
_SIGNED = {pa.uint8(): pa.int16(), pa.uint16(): pa.int32(), pa.uint32(): pa.int64(), pa.uint64(): pa.decimal128(20, 0)}


class PolydatSource(DataSource):
    """The format `polydat`, whose path is a program.

    The driver reads the program and its files once. They reach the executors in its pickle.
    """

    @classmethod
    def name(cls) -> str:
        """Give the name for `spark.read.format`."""
        return "polydat"

    def __init__(self, options: dict[str, str]) -> None:
        super().__init__(options)
        program, start, cycles = _load(options), _count(options, "start") or 0, _count(options, "cycles")
        if not program.deterministic:
            raise polydat.Error(
                "the program is not deterministic, so a retried task would give other rows; "
                "use `cycle` and `draw()` in place of `counter()`, the clock and the `random_` nodes"
            )
        table = options.get("table")
        if table is None and len(program.tables) > 1:
            raise polydat.Error(f"the option `table` must name one of {', '.join(program.tables)}")
        if cycles is None and not program.tables:
            raise polydat.Error("a program without tables needs the option `cycles`, its number of rows")
        outputs = [name.strip() for name in options["outputs"].split(",")] if "outputs" in options else None
        choice = {"table": table, "start": start, "count": cycles, "outputs": outputs}
        self._reader = _ShardReader(program, choice, _count(options, "partitions"))

    def schema(self) -> StructType:
        """Give the columns, before any row is generated."""
        return self._reader.schema

    def reader(self, schema: StructType) -> DataSourceReader:
        """Give the reader of the shards."""
        if schema != self.schema():
            raise polydat.Error("the program decides the schema, so give none; select and cast the columns instead")
        return self._reader


class _ShardReader(DataSourceReader):
    def __init__(self, program: polydat.Program, choice: dict[str, Any], shards: int | None) -> None:
        self._program = program
        self._choice = choice
        # The rows are asked for first, since that refuses an unknown table.
        columns = pa.schema(program.rows(**choice, shard=(0, 1 if shards is None else shards)))
        self.schema = from_arrow_schema(pa.schema(_for_spark(field) for field in columns))
        self._shards = shards or min(math.ceil(_cycles(program, choice) / _ROWS_PER_PARTITION) or 1, _MAX_PARTITIONS)
        if self._shards > _MAX_PARTITIONS:
            raise polydat.Error(f"{shards} partitions are more than {_MAX_PARTITIONS}")

    def partitions(self) -> list[InputPartition]:
        return [InputPartition(index) for index in range(self._shards)]

    def read(self, partition: InputPartition) -> Iterator[pa.RecordBatch]:
        # Spark gives a task one core, and takes only the very Arrow types that it would use itself.
        rows = self._program.rows(**self._choice, shard=(partition.value, self._shards), threads=1)
        wanted = to_arrow_schema(self.schema, timezone="UTC")
        with pa.RecordBatchReader.from_stream(rows) as batches:
            for batch in batches:
                columns = [_with_text_uuids(column) for column in batch.columns]
                yield pa.record_batch(columns, names=wanted.names).cast(wanted)


def _load(options: Mapping[str, str]) -> polydat.Program:
    for name in options:
        if name not in _OPTIONS and not name.startswith(_ASSIGNMENT):
            raise polydat.Error(f"unknown option `{name}`; the options are {', '.join(_OPTIONS)} and set.NAME")
    if "path" not in options:
        raise polydat.Error("`load` needs the path of one program")
    engine: Any = options.get("engine", "auto")
    libraries = options["lib"].split(os.pathsep) if "lib" in options else None
    seed = _count(options, "seed")
    return polydat.load(options["path"], params=_params(options), seed=seed, engine=engine, libraries=libraries)


def _params(options: Mapping[str, str]) -> dict[str, str]:
    """Give the assignments. Spark puts their names in lower case, so each is spelt again as the program declares it."""
    given = {name.removeprefix(_ASSIGNMENT): value for name, value in options.items() if name.startswith(_ASSIGNMENT)}
    path = Path(options["path"])
    source = path.read_text("utf-8", "replace") if given and path.is_file() else ""
    declared = set(re.findall(r"\b(?:extern|shared|input)\s+(\w+)", _COMMENT.sub(" ", source)))
    params = {}
    for name, value in given.items():
        spellings = sorted(known for known in declared if known.lower() == name) or [name]
        if len(spellings) > 1:
            raise polydat.Error(f"Spark's options have no case, so `set.{name}` could be {' or '.join(spellings)}")
        params[spellings[0]] = value
    return params


def _count(options: Mapping[str, str], name: str) -> int | None:
    """Give an option that is a count, which the compiler reads as it does on the command line."""
    if name not in options:
        return None
    try:
        return int(polydat.compile("shared n := 0", params={"n": options[name]}, engine="closures").kernel()["n"])
    except polydat.Error:
        raise polydat.Error(f"the option `{name}` is a count such as 500 or 10M, not {options[name]!r}") from None


def _cycles(program: polydat.Program, choice: Mapping[str, Any]) -> int:
    """Give the number of cycles, or of rows of the root table, that the shards share."""
    tables = program.tables
    if not tables:
        return int(choice["count"])
    table = tables[choice["table"] or next(iter(tables))]
    while table.parent:
        table = tables[table.parent]
    left: int = max((table.row_count or 0) - choice["start"], 0)
    return left if choice["count"] is None else min(left, int(choice["count"]))


def _for_spark(field: pa.Field) -> pa.Field:
    """Give a field that Spark can hold, which has no unsigned integers, times of day, UUIDs or other extensions."""
    kind = field.type.storage_type if isinstance(field.type, pa.BaseExtensionType) else field.type
    if pa.types.is_list(kind):
        kind = pa.list_(_for_spark(kind.value_field))
    elif pa.types.is_map(kind):
        kind = pa.map_(_for_spark(kind.key_field), _for_spark(kind.item_field))
    elif pa.types.is_struct(kind):
        kind = pa.struct([_for_spark(own) for own in kind])
    elif pa.types.is_time(kind) or kind == _UUID:
        kind = pa.string()
    return pa.field(field.name, _SIGNED.get(kind, kind), field.nullable)


def _with_text_uuids(array: pa.Array) -> pa.Array:
    """Give an array without extensions, in which each UUID is its text. No cast does that."""
    if isinstance(array, pa.ExtensionArray):
        array = array.storage
    kind, nulls = array.type, array.is_null() if array.null_count else None
    if pa.types.is_map(kind):
        keys, items = _with_text_uuids(array.keys), _with_text_uuids(array.items)
        return pa.MapArray.from_arrays(array.offsets, keys, items, mask=nulls)
    if pa.types.is_list(kind):
        return pa.ListArray.from_arrays(array.offsets, _with_text_uuids(array.values), mask=nulls)
    if pa.types.is_struct(kind):
        fields = [_with_text_uuids(array.field(place)) for place in range(kind.num_fields)]
        return pa.StructArray.from_arrays(fields, names=[field.name for field in kind], mask=nulls)
    if kind == _UUID:
        return pa.array([bits and str(uuid.UUID(bytes=bits)) for bits in array.to_pylist()], pa.string())
    return array
