from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Final, Literal, TypeAlias, final

from polydat import Counts, Table

__all__ = ["VERSION", "Kernel", "Program", "Rows", "compile", "draft", "load", "main", "restore"]

_Engine: TypeAlias = Literal["auto", "interpreter", "closures", "native"]
_Dialect: TypeAlias = Literal["postgres", "mysql", "sqlite", "duckdb"]
_Path: TypeAlias = str | PathLike[str]

VERSION: Final[str]

def compile(  # noqa: A001
    source: str,
    *,
    params: Mapping[str, object] | None = None,
    seed: int | None = None,
    engine: _Engine = "auto",
    strict: bool = False,
    libraries: Sequence[_Path] | None = None,
) -> Program: ...
def load(
    path: _Path,
    *,
    params: Mapping[str, object] | None = None,
    seed: int | None = None,
    engine: _Engine = "auto",
    strict: bool = False,
    libraries: Sequence[_Path] | None = None,
) -> Program: ...
def draft(*files: _Path, sql: str | None = None, dialect: _Dialect | None = None) -> str: ...
def restore(state: dict[str, object]) -> Program: ...
def main(arguments: Sequence[str]) -> int: ...

@final
class Program:
    @property
    def inputs(self) -> dict[str, str]: ...
    @property
    def outputs(self) -> dict[str, str]: ...
    @property
    def tables(self) -> dict[str, Table]: ...
    @property
    def deterministic(self) -> bool: ...
    def rows(
        self,
        table: str | None = None,
        *,
        start: int = 0,
        count: int | None = None,
        outputs: Sequence[str] | None = None,
        shard: tuple[int, int] | None = None,
        threads: int | None = None,
    ) -> Rows: ...
    def kernel(self) -> Kernel: ...

@final
class Rows:
    def write(
        self,
        path: _Path,
        *,
        header: bool = True,
        null: str | None = None,
        spreadsheet: bool = False,
        dialect: _Dialect = "postgres",
        data_only: bool = False,
        compression: Literal["zstd", "snappy", "none"] | None = None,
        partition_by: str | Sequence[str] | None = None,
        file_size: int | None = None,
    ) -> None: ...
    def __arrow_c_schema__(self) -> object: ...
    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object: ...

@final
class Kernel:
    @property
    def counts(self) -> Counts: ...
    def __getitem__(self, name: str, /) -> Any: ...  # noqa: ANN401
    def __setitem__(self, name: str, value: object, /) -> None: ...
