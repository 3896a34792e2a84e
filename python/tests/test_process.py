"""What takes a process of its own: the command, imports and Ctrl-C."""

import signal
import subprocess
import sys
from collections.abc import Callable
from importlib.metadata import distribution, version
from pathlib import Path

import pytest

import polydat

PATIENCE = 30

# The signal is sent once the process is busy, by a Python thread, which needs the GIL to do so.
INTERRUPTED = """
import os, signal, sys, threading, time, polydat
{setup}
source = "table a rows 1000000000000000 {{ x := 1 }}  table b per a rows {children} {{ y := 1 }}"
rows = polydat.compile(source, engine=sys.argv[1]).rows("b")
def interrupt():
    start = time.process_time()
    while time.process_time() < start + 0.5:
        time.sleep(0.01)
    os.kill(os.getpid(), signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=interrupt).start()
try:
    try:
        {statement}
    except Exception:
        print("the reader failed", file=sys.stderr)
    print("went on")
except KeyboardInterrupt:
    print("interrupted")
"""
NO_CHILDREN = "hash(cycle) == 1"
# With threads of its own, DuckDB may take the signal itself and then wait for the end of any Arrow stream.
# The first query does its lazy imports, which a signal must not meet.
LONE_DUCKDB = """
import duckdb
rows = polydat.compile("y := 1").rows()
duckdb.execute("set threads = 1; select sum(y) from rows").fetchall()
"""


@pytest.mark.parametrize(
    ("setup", "statement", "children"),
    [
        ("", "rows.write('b.parquet')", "1"),
        # A reader must get an answer even while no batch comes.
        (LONE_DUCKDB, "duckdb.sql('select sum(y) from rows').fetchall()", NO_CHILDREN),
        ("import pyarrow", "pyarrow.table(rows)", NO_CHILDREN),
        ("import polars", "polars.DataFrame(rows)", NO_CHILDREN),
    ],
    ids=["write", "duckdb", "pyarrow", "polars"],
)
def test_ctrl_c_ends_a_reading(engine: str, setup: str, statement: str, children: str, folder: Path) -> None:
    script = INTERRUPTED.format(setup=setup, statement=statement, children=children)
    assert subprocess.check_output([sys.executable, "-c", script, engine], timeout=PATIENCE) == b"interrupted\n"
    assert [path.name for path in folder.iterdir()] == ["examples"]


def test_the_package_needs_no_other() -> None:
    script = """
import sys
sys.modules.update(pyarrow=None, pyspark=None, numpy=None)
import polydat
rows = polydat.compile("a := cycle").rows()
rows.__arrow_c_stream__()
rows.write("a.parquet")
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert Path("a.parquet").read_bytes().startswith(b"PAR1")


def test_the_spark_module_is_imported_on_use() -> None:
    subprocess.run([sys.executable, "-c", "import polydat; polydat.spark.PolydatSource"], check=True)


def test_the_command_is_the_binary(engine: str, command: str, binary: Callable[..., bytes]) -> None:
    arguments = ["run", "examples/shop.polydat", "--table", "lines", "--cycles", "50", "--emit", "csv"]
    assert subprocess.check_output([command, *arguments, "--engine", engine]) == binary(*arguments)


def test_the_command_tells_its_version_and_its_failures(command: str) -> None:
    assert version("polydat") == polydat.__version__
    assert subprocess.check_output([command, "--version"], text=True) == f"polydat {polydat.__version__}\n"
    for arguments, status in [(["run", "missing.polydat"], 1), (["run", "--nonsense"], 2)]:
        ended = subprocess.run([sys.executable, "-m", "polydat", *arguments], capture_output=True, check=False)
        assert (ended.returncode, ended.stderr[:7]) == (status, b"error: ")


def test_ctrl_c_ends_the_command_on_a_whole_row(command: str) -> None:
    Path("a.polydat").write_text("a := 1000")
    arguments = [command, "run", "a.polydat", "--emit", "tsv", "--forever"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0) as run:
        first = run.stdout.readline()
        run.send_signal(signal.SIGINT)
        rest, errors = run.communicate(timeout=PATIENCE)
    assert (run.returncode, errors, set((first + rest).splitlines(keepends=True))) == (0, b"", {b"1000\n"})


def test_the_wheel_carries_the_notice() -> None:
    notice = (Path(__file__).parents[2] / "NOTICE").read_text()
    assert distribution("polydat").read_text("licenses/NOTICE") == notice
