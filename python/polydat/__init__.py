"""Test data in which row N is a pure function of N.

`compile` or `load` a program. Then hand its `rows` to DuckDB, Polars or pyarrow, write them to a file, or call it a
value at a time through a `kernel`. `polydat.spark` has a data source for PySpark.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Literal, NamedTuple

from polydat._native import VERSION, Kernel, Program, Rows, compile, draft, load  # noqa: A004

__all__ = [
    "CompileWarning",
    "Counts",
    "Error",
    "Kernel",
    "Position",
    "Program",
    "Rows",
    "Table",
    "compile",
    "draft",
    "load",
]
__version__ = VERSION


class Position(NamedTuple):
    """A place in a source file. Lines and columns count from 1."""

    file: str
    line: int
    column: int


class Error(Exception):
    """Anything that goes wrong in a program or with its values. Its text shows the line of source that it is about."""

    def __init__(
        self,
        message: str,
        kind: Literal["compile", "usage", "runtime", "io"] = "usage",
        position: tuple[str, int, int] | None = None,
        rendered: str | None = None,
    ) -> None:
        super().__init__(rendered.removeprefix("error: ") if rendered else message)
        self.message = message
        self.kind = kind
        self.position = Position(*position) if position else None


class CompileWarning(UserWarning):
    """A warning of the compiler or of `draft`, with its line of source."""


class Table(NamedTuple):
    """A table of a program. A child has a `parent`, a root a `row_count`, and `columns` has the type of each name."""

    parent: str | None
    row_count: int | None
    columns: dict[str, str]


class Counts(NamedTuple):
    """The work that a kernel has done: its pulls, and the costly steps that they ran."""

    pulls: int
    steps: int


if TYPE_CHECKING:
    from polydat import spark as spark
else:

    def __getattr__(name: str) -> object:
        # PySpark is optional, and slow to import.
        if name == "spark":
            return import_module("polydat.spark")
        raise AttributeError(f"module 'polydat' has no attribute {name!r}")
