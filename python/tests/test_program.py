"""Compiling, values, kernels and errors."""

from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import pytest

import polydat

UTC = timezone.utc
ENDLESS: list[object] = []
ENDLESS.append(ENDLESS)
VALUES = [
    ("u64", 2**64 - 1),
    ("i64", -(2**63)),
    ("f64", 0.1),
    ("bool", True),
    ("str", "naïve \0 🙂"),
    ("bytes", b"\x00\xff"),
    ("date", date.min),
    ("date", date.max),
    ("timestamp", datetime(1969, 12, 31, 23, 59, 59, 999_000, UTC)),
    ("timestamp", datetime(9999, 12, 31, 23, 59, 59, 999_000, UTC)),
    ('decimal = "0.00"', Decimal("-9999999999999999.50")),
    ('timestamp = timestamp("2024-01-01") + 0us', datetime(1969, 12, 31, 23, 59, 59, 999_999, UTC)),
    ('timestamp = timestamp("2024-01-01") + 0ns', datetime(2261, 12, 31, 23, 59, 59, 999_999, UTC)),
    ("json", {"b": [1, -2.5, None, "x"], "a": {}}),
    ("json", [1, 2]),
    ("vec_f32", [0.5, -1.0]),
    ("vec_f64", [0.1]),
    ("vec_i32", [-1, 2]),
    ("vec_i64", []),
]


@pytest.mark.parametrize(("declared", "value"), VALUES)
def test_a_value_comes_back_as_it_went_in(engine: str, declared: str, value: object) -> None:
    source = f"extern x: {declared}  y := x"
    kernel = polydat.compile(source, engine=engine).kernel()
    kernel["x"] = value
    assert repr(kernel["y"]) == repr(value)
    assert repr(polydat.compile(source, params={"x": value}, engine=engine).kernel()["y"]) == repr(value)


@pytest.mark.parametrize(
    ("declared", "value", "shown"),
    [
        ("f64", 2, "2"),
        ("date", date(2024, 2, 29), "2024-02-29"),
        ("timestamp", datetime(2024, 1, 1, 1, tzinfo=timezone(timedelta(hours=2))), "2023-12-31T23:00:00.000Z"),
        ("timestamp", datetime(2024, 1, 1, 1), "2024-01-01T01:00:00.000Z"),  # noqa: DTZ001
        ("duration", timedelta(minutes=-1, milliseconds=500), "-59.500"),
        ("duration = 0ns", timedelta(microseconds=250), "0.000250000"),
        ('decimal = "0.00"', 3, "3.00"),
        ('decimal = "0.00"', Decimal("1E+3"), "1000.00"),
        ('decimal = "0.00"', Decimal("-0.5000"), "-0.50"),
    ],
)
def test_the_program_sees_what_python_meant(engine: str, declared: str, value: object, shown: str) -> None:
    source = f"extern x: {declared}  y := x as str"
    kernel = polydat.compile(source, engine=engine).kernel()
    kernel["x"] = value
    assert kernel["y"] == polydat.compile(source, params={"x": value}, engine=engine).kernel()["y"] == shown


@pytest.mark.parametrize(
    ("declared", "value"),
    [
        ("u64", -1),
        ("u64", 2**64),
        ("u64", 1.5),
        ("u64", "seven"),
        ("u64 = 1", None),
        ("str", "\ud800"),
        ("str", object()),
        ("date", datetime(2024, 1, 1, 12, tzinfo=UTC)),
        ("timestamp", datetime(2024, 1, 1, microsecond=1, tzinfo=UTC)),
        ("timestamp", datetime(1, 1, 1, tzinfo=timezone(timedelta(hours=2)))),
        ("duration", timedelta(microseconds=1)),
        ("duration", 30),
        ("duration = 0ns", timedelta(days=36500)),
        ('decimal = "0.00"', 0.1),
        ('decimal = "0.00"', Decimal("0.001")),
        ('decimal = "0.00"', Decimal("1E+16")),
        ('decimal = "0.00"', Decimal("1E+999999999")),
        ('decimal = "0.00"', Decimal("NaN")),
        ("json", {"x": float("nan")}),
        ("json", {"x": {1}}),
        ("json", {"x": 2**64}),
        ("json", {1: 2}),
        ("json", ENDLESS),
        ("vec_i32", [2**31]),
    ],
)
def test_a_value_that_does_not_fit_is_refused(engine: str, declared: str, value: object) -> None:
    source = f"extern x: {declared}  y := x  z := 5"
    kernel = polydat.compile(source, engine=engine).kernel()
    with pytest.raises(polydat.Error, match="`x`"):
        kernel["x"] = value
    assert kernel["z"] == 5
    with pytest.raises(polydat.Error, match="`x`"):
        polydat.compile(source, params={"x": value}, engine=engine)


def test_none_is_no_value_or_else_json_null(engine: str) -> None:
    source = "input j: json  extern e: json  a := is_null(e)  b := j as str"
    kernel = polydat.compile(source, engine=engine).kernel()
    for value, wanted in [(1, (False, "1")), (None, (True, "null"))]:
        kernel["e"] = kernel["j"] = value
        assert (kernel["a"], kernel["b"]) == wanted
    assert polydat.compile("extern e: u64  a := e", engine=engine).kernel()["a"] is None


def test_partitions_are_ranges(engine: str) -> None:
    kernel = polydat.compile('all := partitions("50%,50%", 10)  last := partition_at(all, 1)', engine=engine).kernel()
    assert (kernel["all"], kernel["last"]) == ([range(5), range(5, 10)], range(5, 10))


def test_kernels_share_nothing_and_skip_what_did_not_change(engine: str) -> None:
    program = polydat.compile('input seconds  tile label := "day ${seconds / 86400}"', engine=engine)
    kernel, other = program.kernel(), program.kernel()
    for seconds, label in [(0, "day 0"), (60, "day 0"), (86_400, "day 1")]:
        kernel["seconds"] = seconds
        assert kernel["label"] == label
    assert kernel.counts == polydat.Counts(pulls=3, steps=2)
    assert other["label"] == "day 0"


def test_a_kernel_works_after_an_error(engine: str) -> None:
    kernel = polydat.compile("input text: str\nnumber := text as u64", engine=engine).kernel()
    with pytest.raises(polydat.Error, match="number := text as u64") as caught:
        kernel["number"]
    assert (caught.value.kind, caught.value.position.line) == ("runtime", 2)
    with pytest.raises(polydat.Error, match="did you mean `text`"):
        kernel["test"] = "1"
    with pytest.raises(polydat.Error, match="did you mean `number`"):
        kernel["numbr"]
    kernel["text"] = "12"
    assert kernel["number"] == 12


def test_an_error_has_its_place_and_its_snippet() -> None:
    Path("bad.polydat").write_text("input cycle: u64\nid := hsah(cycle)\n")
    with pytest.raises(polydat.Error) as caught:
        polydat.load("bad.polydat")
    error = caught.value
    assert (error.kind, error.position) == ("compile", ("bad.polydat", 2, 7))
    assert str(error).startswith(f"{error.message}\n --> bad.polydat:2:7\n")
    assert "2 | id := hsah(cycle)\n  |       ^^^^" in str(error)


def test_the_options_reach_the_compiler(with_files: Path) -> None:
    assert polydat.compile("a := twice(4)", libraries=[with_files.parent]).kernel()["a"] == 8
    assert len({polydat.compile("a := draw()", seed=seed).kernel()["a"] for seed in [None, 0, 1]}) == 2
    with pytest.raises(polydat.Error, match="strict mode"):
        polydat.compile("a := cycle", strict=True)
    with pytest.raises(polydat.Error, match="choose one of auto, interpreter, closures, native"):
        polydat.compile("a := cycle", engine="fast")
    with pytest.raises(polydat.Error, match="did you mean `scale`"):
        polydat.load("examples/shop.polydat", params={"scael": 2})
    with pytest.warns(polydat.CompileWarning, match="the seed 7 changes nothing") as caught:
        polydat.compile("a := cycle", seed=7)
    assert caught[0].filename == __file__


def test_a_program_lists_its_parts() -> None:
    program = polydat.compile('extern n: u64 = 2  s := "x"  table a rows n { i := 1 }  table b per a rows 2 { j := s }')
    assert (program.inputs, program.outputs) == ({"n": "u64"}, {"s": "str"})
    assert program.tables == {"a": polydat.Table(None, 2, {"i": "u64"}), "b": polydat.Table("a", None, {"j": "str"})}
    assert program.deterministic
    assert not polydat.compile("const n := random_range(1, 7)").deterministic
