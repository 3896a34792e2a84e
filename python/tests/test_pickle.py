"""A program pickles as its source, its options and what it read."""

import io
import pickle
import shutil
from datetime import date
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest

import polydat

DATA = Path(__file__).with_name("data")


def test_a_pickle_needs_none_of_the_files(engine: str, with_files: Path) -> None:
    pickled = pickle.dumps(polydat.load(with_files, engine=engine).rows("t", start=1))
    shutil.rmtree(with_files.parent)
    Path("cities.txt").write_text("another file of that name")
    assert pa.table(pickle.loads(pickled)).to_pydict() == {"n": [2, 4], "city": ["Lima", "Oslo"]}


def test_a_pickle_keeps_the_environment(engine: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("REGION", "north")
    monkeypatch.setenv("TMPDIR", "/first")
    monkeypatch.delenv("ZONE", raising=False)
    source = 'a := env("REGION")  b := env_or("ZONE", "none")  c := tmp_dir()'
    pickled = pickle.dumps(polydat.compile(source, engine=engine))
    for name in ["REGION", "ZONE", "TMPDIR"]:
        monkeypatch.setenv(name, "/changed")
    kernel = pickle.loads(pickle.dumps(pickle.loads(pickled))).kernel()
    assert [kernel[name] for name in "abc"] == ["north", "none", "/first"]


def test_a_pickle_is_plain_data_of_the_time_of_compiling(engine: str, with_files: Path) -> None:
    class Strict(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> object:
            assert (module, name) == ("polydat._native", "restore")
            return super().find_class(module, name)

    source = """extern day: date  extern price: decimal = "0.00"  extern doc: json  extern weights: vec_f64
        tile all := "${day} ${price} ${doc} ${weights} ${twice(draw() % 1000)}" """
    params = {"day": date(2024, 2, 29), "price": Decimal("1.5"), "doc": {"a": [1]}, "weights": [0.5]}
    program = polydat.compile(source, params=params, seed=7, libraries=[with_files.parent], engine=engine)
    params["doc"]["a"].clear()
    assert Strict(io.BytesIO(pickle.dumps(program))).load().kernel()["all"] == program.kernel()["all"]


def test_pickles_of_the_first_release_open_whole() -> None:
    """Commit c3653c1 made these files, and gave these rows. Never make them again."""
    program, rows = (pickle.loads((DATA / f"{name}-v1.pickle").read_bytes()) for name in ["program", "rows"])
    wanted = {
        "n": [5, 7, 9],
        "luck": [531, 178, 771],
        "code": ["no. 0", "no. 1", "no. 2"],
        "city": ["Oslo", "São Paulo", "Oslo"],
        "day": [date(2024, 2, 28), date(2024, 2, 29), date(2024, 3, 1)],
        "cost": [Decimal("0.00"), Decimal("1.50"), Decimal("3.00")],
        "shown": ["[0.5,2.0]"] * 3,
        "region": ["north"] * 3,
        "scratch": ["/scratch"] * 3,
    }
    assert pa.table(program.rows("t")).to_pydict() == wanted
    assert pa.table(pickle.loads(pickle.dumps(program)).rows("t")).to_pydict() == wanted
    assert pa.table(rows).to_pydict() == {name: values[1:] for name, values in wanted.items()}


def test_the_first_version_is_read_and_a_later_one_refused(engine: str) -> None:
    state = {
        "version": 1,
        "path": "shop/main.polydat",
        "source": "",
        "params": {"n": 4},
        "seed": None,
        "engine": engine,
        "strict": False,
        "libraries": [],
        "files": {"shop/main.polydat": "extern n: u64  a := n + 1"},
        "variables": {},
        "temp_dir": None,
    }
    restore, _ = polydat.compile("a := 1").__reduce__()
    assert restore(state).kernel()["a"] == 5
    with pytest.raises(polydat.Error, match="this pickle is of version 2"):
        restore({"version": 2})


def test_an_error_crosses_processes_whole() -> None:
    with pytest.raises(polydat.Error) as caught:
        polydat.compile("a := hsah(1)")
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (str(copy), vars(copy)) == (str(caught.value), vars(caught.value))
