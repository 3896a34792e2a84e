"""The tests run against the installed wheel, each in an empty folder that has a copy of the examples."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from pyspark.sql import SparkSession

import polydat.spark

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(params=["interpreter", "closures", "native"])
def engine(request: pytest.FixtureRequest) -> str:
    return request.param


@pytest.fixture
def command() -> str:
    """Give the `polydat` command that the wheel installed."""
    return str(Path(sys.executable).with_name("polydat"))


@pytest.fixture
def binary(command: str) -> Callable[..., bytes]:
    """Give a way to run the binary that POLYDAT_BINARY names, or else the wheel's command."""
    path = ROOT / os.environ.get("POLYDAT_BINARY", command)
    return lambda *arguments: subprocess.run([path, *arguments], check=True, stdout=subprocess.PIPE).stdout


@pytest.fixture(scope="session")
def spark(tmp_path_factory: pytest.TempPathFactory) -> Iterator[SparkSession]:
    """Give a local session on loopback. Its working directory has the examples too."""
    home = tmp_path_factory.mktemp("spark")
    shutil.copytree(ROOT / "examples", home / "examples")
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": "2",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_LOCAL_HOSTNAME", "localhost")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    with session:
        session.dataSource.register(polydat.spark.PolydatSource)
        yield session


@pytest.fixture
def with_files(folder: Path) -> Path:
    """Give a program that reads a module file and a data file, in a folder that a test may remove."""
    home = folder / "private"
    home.mkdir()
    (home / "twice.polydat").write_text("twice(n: u64) -> (m: u64) := { m := n * 2 }")
    (home / "cities.txt").write_text("Oslo\nLima\n")
    path = home / "main.polydat"
    path.write_text('table t rows 3 { n := twice(cycle)  city := file_line_at(cycle, "cities.txt") }')
    return path
