"""Pairs of programs that should cost about the same, for the section `cliffs` of measure.py."""

from typing import NamedTuple


class Side(NamedTuple):
    """A program, its options, and the units of work that its time is divided by."""

    source: str
    options: str
    units: int


def cycles(source: str, count: int, each: int = 1) -> Side:
    """Write so many cycles of a program as CSV."""
    return Side(source, f"--emit csv --cycles {count}", count * each)


def by_engine(source: str, options: str, rows: int) -> tuple[Side, Side]:
    """Leave the engine to polydat, and ask for native code."""
    return Side(source, options, rows), Side(source, f"{options} --engine native", rows)


def total(modifier: str) -> Side:
    """Have each row read a total that is the same for all."""
    source = f"""table shops rows 1 {{ id := cycle }}
        table sales per shops rows 20K {{ amount := below(draw(), 500) }}
        {modifier} all := sum_of(shops[0].sales.amount)
        table shares rows 20M {{ share := below(draw(), all) }}"""
    return Side(source, "--table shares --emit csv", 20_000_000)


def columns(count: int) -> Side:
    """Write so many columns of numbers and words."""
    shapes = ["below(draw(), 100K)", 'choose(draw(), "red", "green", "blue")']
    return cycles("".join(f"c{n} := {shapes[n % 2]}\n" for n in range(count)), 200_000_000 // count, count)


def document(member: str) -> Side:
    """Build a JSON object with this as its second member."""
    source = f'doc := json_object(json_with("id", cycle), json_with("version", {member}))'
    return Side(source, "--emit tile:doc --cycles 20M", 20_000_000)


def projection(header: str, body: str) -> Side:
    """Repeat a text about four times in each row."""
    source = f"""n := between(draw(), 2, 6)
        xs := [below(draw(), 9), below(draw(), 9), below(draw(), 9), below(draw(), 9)]
        tile doc := "@for {header} {{{body},}}" """
    return Side(source, "--emit tile:doc --cycles 3M", 3_000_000)


def traversals(count: int) -> Side:
    """Walk 8 million tuples in so many sibling traversals."""
    one = f"for a in 0..{8000 // count}, b in 0..1000 {{ n := a * b  h := hash(a + b) % 1000 }}\n"
    return Side(one * count, "--emit csv", 8_000_000)


def descendants(depth: int) -> Side:
    """Write the last of a chain of children, counting a unit for each level."""
    chain = "".join(f"table t{n + 1} per t{n} rows 1 {{ x := t{n}.x + below(draw(), 9) }}\n" for n in range(depth))
    rows = 100_000_000 // depth
    return Side(f"table t0 rows {rows} {{ x := cycle }}\n{chain}", f"--table t{depth} --emit csv", rows * depth)


STORES = """table stores rows 100 { total := sum_of(sales.amount) }
    table sales per stores rows 500K { amount := below(draw(), 500) }"""
ITEMS = 'tile doc : json := [@for k in 0..20K {{"n": ${hash(cycle + k) % 1000}}}]'

# What is measured, the slow side, and its twin.
PAIRS = [
    ("`auto` on 100 sums of 500K; `native`", *by_engine(STORES, "--table stores --emit csv", 50_000_000)),
    ("`auto` on 1,000 lists of 20K; `native`", *by_engine(ITEMS, "--emit tile:doc --cycles 1000", 20_000_000)),
    ("a total that all rows read; with `const`", total(""), total("const")),
    ("a cell among 1,000; among 100", columns(1000), columns(100)),
    ("`json_object` with a constant; without", document("2"), document("cycle % 3")),
    ("`@for` over a list; over a range", projection("x in xs", "${x}"), projection("k in 0..4", "${hash(k + n) % 9}")),
    (
        "`@for` over a dependent range; a plain one",
        projection("a in 1..3, b in a..n", "${b}"),
        projection("b in 0..n", "${b}"),
    ),
    (
        "`@for` over a zip; a range",
        projection("(a, b) in (0..n, 5..5 + n)", "${b}"),
        projection("b in 5..5 + n", "${b}"),
    ),
    ("sibling traversals; one", traversals(2), traversals(1)),
    ("a level among 50 of children; among 5", descendants(50), descendants(5)),
]

# Single nodes: an expression, and how many rows to write.
NODES = [
    ('from_regex(draw(), "[A-Z]{3}-\\d{7}")', 10_000_000),
    ('from_regex(draw(), "[a-z0-9]{20,40}")', 3_000_000),
    ('from_regex(draw(), "[a-zA-Z0-9 ]{100,200}")', 1_000_000),
    ('char_buf(cycle, "a-zA-Z0-9", 24)', 4_000_000),
    ('char_buf(cycle, "a-zA-Z0-9", 200)', 500_000),
    ("permute(cycle, 1G)", 10_000_000),
]
