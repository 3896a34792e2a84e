#!/usr/bin/env python3
"""Time polydat binaries and their rivals, taking turns, and print the tables of guides/performance.md.

Given two binaries, from before and after a change, it also checks that they write the same bytes.
"""

import argparse
import hashlib
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from cliffs import NODES, PAIRS, Side

HERE = Path(__file__).resolve().parent
ROUNDS = 5
LINEITEM_ROWS = 6_000_000

Command = list[str]

# The label, the program, the options, and the option that sizes the run, with about a quarter of a second's worth.
PROGRAMS = [
    ("one_hole", "one_hole", "--emit tile:doc", "--cycles=", 40_000_000),
    ("flat", "flat", "--emit tile:doc", "--cycles=", 5_000_000),
    ("projected", "projected", "--emit tile:doc", "--cycles=", 3_000_000),
    ("wide", "wide", "--emit tile:doc", "--cycles=", 1_500_000),
    ("access_log", "access_log", "--emit tile:doc", "--cycles=", 2_000_000),
    ("quoted, CSV", "quoted", "--emit csv", "--cycles=", 1_500_000),
    ("quoted, JSON lines", "quoted", "--emit jsonl", "--cycles=", 1_500_000),
    ("shop, customers", "shop", "--table customers --emit csv", "scale=", 30),
    ("shop, orders", "shop", "--table orders --emit csv", "scale=", 30),
    ("shop, lines", "shop", "--table lines --emit csv", "scale=", 30),
    ("nested", "nested", "--emit tile:doc", "--cycles=", 2_000_000),
    ("traversal", "traversal", "--emit csv --cycles 20", "points=", 40_000),
    ("pairs", "pairs", "--emit csv", "points=", 3000),
    ("built_json", "built_json", "--emit tile:doc", "--cycles=", 1_500_000),
    ("nullable", "nullable", "--emit csv", "--cycles=", 2_000_000),
    ("lineitem, CSV", "lineitem", "--table lineitem --emit csv", "--cycles=", 1_000_000),
    ("lineitem, Parquet", "lineitem", "--table lineitem --emit parquet", "--cycles=", 250_000),
]


def seconds(command: Command) -> float:
    """Time a command whose output is thrown away."""
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def best(commands: list[Command], rounds: int = ROUNDS, written: Path | None = None) -> list[float]:
    """Give each command's least time. They take turns, so that all meet the same drift. None finds `written` there."""

    def afresh(command: Command) -> float:
        if written:
            written.unlink(missing_ok=True)
        return seconds(command)

    times = [[afresh(command) for command in commands] for _ in range(rounds)]
    return [min(own) for own in zip(*times, strict=True)]


def run(binary: str, program: str, options: str, threads: int = 1) -> Command:
    """Make the command that runs a benchmark program."""
    return [
        binary,
        "run",
        str(HERE / "programs" / f"{program}.polydat"),
        *options.split(),
        f"--threads={threads}",
        "-q",
    ]


def row(*cells: object) -> None:
    """Print a row of a Markdown table."""
    print("|", " | ".join(f"{cell:,.1f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def output_of(command: Command) -> tuple[int, int, str]:
    """Give the rows, the bytes and their digest."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rows"
        report = subprocess.run([*command, "--timing=json", f"--out={path}"], capture_output=True, check=True)
        with path.open("rb") as rows:
            digest = hashlib.file_digest(rows, "sha256").hexdigest()
        return json.loads(report.stdout)["cycles"], path.stat().st_size, digest


def size_of(command: Command) -> int:
    """Give the number of bytes that a command writes."""
    return int(subprocess.check_output(["sh", "-c", '"$@" | wc -c', "sh", *command]))


def rows_of(command: Command) -> int:
    """Give the number of rows that a command writes."""
    report = subprocess.run([*command, "--timing=json"], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    return int(json.loads(report.stderr)["cycles"])


def programs(binaries: list[str]) -> None:
    """Print nanoseconds a row on one thread, start-up included."""
    row("Program", "Bytes a row", *binaries)
    unlike = []
    for label, program, options, sizer, size in PROGRAMS:
        commands = [run(binary, program, f"{options} {sizer}{size}") for binary in binaries]
        outputs = {output_of(command) for command in commands}
        if len(outputs) > 1:
            unlike.append(label)
        rows, written, _ = outputs.pop()
        row(label, round(written / rows), *(taken * 1e9 / rows for taken in best(commands)))
    if unlike:
        sys.exit(f"the binaries write different bytes for: {'; '.join(unlike)}")


def built_rival(name: str) -> str:
    """Build one of the programs in benches/rival, and give its path."""
    target = HERE.parent / "target" / "rival"
    build = ["cargo", "build", "-q", "--release", "--bin", name, "--target-dir", str(target)]
    subprocess.run(build, cwd=HERE / "rival", check=True)
    return f"{target}/release/{name}"


def by_hand(binaries: list[str]) -> None:
    """Race the same programs as tuned scalar Rust, whose bytes must match."""
    by_hand_binary = built_rival("rival")
    row("Program", "polydat", "By hand", "Ratio")
    for _, program, options, _, size in PROGRAMS[:4]:
        small, large = (
            [run(binaries[0], program, f"{options} --cycles={rows}"), [by_hand_binary, program, str(rows)]]
            for rows in (50_000, size * 2)
        )
        if subprocess.check_output(small[0]) != subprocess.check_output(small[1]):
            sys.exit(f"{program}: the rival writes other bytes")
        own, rival = (taken * 1e9 / size / 2 for taken in best(large))
        row(program, own, rival, f"{rival / own:.2f}")


def duckdb(binaries: list[str]) -> None:
    """Race DuckDB, from PyPI, writing documents of the same shape on one thread. Start-up is subtracted."""
    script = "import duckdb, sys; duckdb.connect(config={'threads': 1}).execute(sys.argv[1])"
    row("Program", "polydat", "DuckDB", "Ratio")
    for _, program, options, _, size in PROGRAMS[:4]:
        query = (HERE / "duckdb" / f"{program}.sql").read_text()
        ours = [run(binaries[0], program, f"{options} --cycles={rows}") for rows in (size, 0)]
        copies = [
            f"COPY ({query.replace('$rows', str(rows))}) TO '{os.devnull}' (FORMAT json, USE_TMP_FILE false)"
            for rows in (size // 2, 0)
        ]
        times = best(ours + [[sys.executable, "-c", script, copy] for copy in copies], 3)
        own, rival = (times[0] - times[1]) * 1e9 / size, (times[2] - times[3]) * 2e9 / size
        row(program, own, rival, rival / own)


def tpchgen(binaries: list[str]) -> None:
    """Race tpchgen-cli, from PyPI, on one core. Start-up is left out by taking scale 2 less scale 1."""
    row("Format", "polydat", "tpchgen-cli", "Ratio", "Size against its")
    for form in ("csv", "parquet"):
        ours = [run(binaries[0], "lineitem", f"--table lineitem --emit {form} scale={scale}") for scale in "12"]
        theirs = [["tpchgen-cli", form, "-T", "lineitem", "--stdout", "--num-threads", "1", "-s", s] for s in "12"]
        commands = [["taskset", "-c", "0", *command] for command in ours + theirs]
        times = best(commands, 2)
        own, rival = ((times[at + 1] - times[at]) * 1e9 / LINEITEM_ROWS for at in (0, 2))
        sizes = [len(subprocess.run(commands[at], capture_output=True, check=True).stdout) for at in (0, 2)]
        row(form, own, rival, rival / own, f"{sizes[0] / sizes[1]:.2f}")


def tpch(binaries: list[str]) -> None:
    """Race tpchgen-cli, from PyPI, at TPC-H itself, start-up included. The bytes of `tbl` must match."""
    program = str(HERE.parent / "examples" / "tpch" / "tpch.polydat")

    def both(form: str, scale: int, count: int) -> list[Command]:
        cores, emit = ["taskset", "-c", f"0-{count - 1}"], "tile:tbl" if form == "tbl" else form
        return [
            [*cores, binaries[0], "run", program, f"scale={scale}", f"--emit={emit}", f"--threads={count}", "-q"],
            [*cores, "tpchgen-cli", form, f"--scale-factor={scale}", f"--num-threads={count}", "--quiet"],
        ]

    row("Rows", "Threads", "polydat, s", "tpchgen-cli, s", "Ratio", "Size against its", "Peak MiB")
    for form, count in [("tbl", 1), ("tbl", 2), ("parquet", 1), ("parquet", 2)]:
        ours, theirs = both(form, 5, count)
        commands = [[*ours, "--table=lineitem"], [*theirs, "--tables=lineitem", "--stdout"]]
        own, rival = best(commands, 2)
        size = f"{size_of(commands[0]) / size_of(commands[1]):.2f}" if (form, count) == ("parquet", 2) else ""
        row(
            f"`lineitem`, scale 5, {form}",
            count,
            f"{own:.2f}",
            f"{rival:.2f}",
            rival / own,
            size,
            peak_mib(commands[0]),
        )
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = both("tbl", 1, 1)
        commands = [[*ours, f"--out={folder}/ours/"], [*theirs, f"--output-dir={folder}/theirs"]]

        def afresh(command: Command, name: str) -> float:
            shutil.rmtree(Path(folder, name), ignore_errors=True)
            return seconds(command)

        times = [[afresh(commands[0], "ours"), afresh(commands[1], "theirs")] for _ in range(3)]
        subprocess.run(["diff", "-rq", "-x", ".*", f"{folder}/ours", f"{folder}/theirs"], check=True)
        own, rival = (min(each) for each in zip(*times, strict=True))
        row("all tables, scale 1, tbl files", 1, f"{own:.2f}", f"{rival:.2f}", rival / own, "", peak_mib(commands[0]))


NUMPY_EMBEDDINGS = """
import sys, numpy as np, pyarrow as pa, pyarrow.parquet as pq
rows, width, batch = int(sys.argv[1]), 768, 10_000
pa.set_cpu_count(1)
random = np.random.default_rng(0)
schema = pa.schema([("id", pa.int64()), ("embedding", pa.list_(pa.float32(), width))])
with pq.ParquetWriter(sys.stdout.buffer, schema, compression="snappy", use_dictionary=False) as file:
    for start in range(0, rows, batch):
        vectors = pa.FixedSizeListArray.from_arrays(random.standard_normal(batch * width, dtype=np.float32), width)
        file.write_table(pa.table([np.arange(start, start + batch), vectors], schema=schema))
"""


def embeddings(binaries: list[str]) -> None:
    """Race numpy's generator with pyarrow, from PyPI, writing 768 f32s a row as Parquet. Start-up is subtracted."""
    sizes = (110_000, 10_000)
    ours = [run(binaries[0], "embeddings", f"--emit parquet width=768 --cycles={rows}") for rows in sizes]
    theirs = [[sys.executable, "-c", NUMPY_EMBEDDINGS, str(rows)] for rows in sizes]
    times = best(ours + theirs)
    own, rival = ((times[at] - times[at + 1]) * 1e9 / (sizes[0] - sizes[1]) for at in (0, 2))
    row("Program", "polydat", "numpy with pyarrow", "Ratio")
    row("embeddings", own, rival, f"{rival / own:.2f}")


def peak_mib(command: Command) -> float:
    """Give the most memory that a command holds."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        return os.wait4(process.pid, 0)[2].ru_maxrss / 1024


def state(binaries: list[str]) -> None:
    """Print what carried values and the order of time cost, each against a variant of the same program."""
    ledger, clicks, devices = (
        ("ledger", "--table entries --emit csv"),
        ("clickstream", "--table clicks --emit csv"),
        ("devices", "--table readings --emit csv"),
    )
    with tempfile.TemporaryDirectory() as folder:

        def edited(program: tuple[str, str], old: str, new: str) -> Command:
            command, path = run(binaries[0], *program), Path(folder) / f"{program[0]}.polydat"
            path.write_text(Path(command[2]).read_text().replace(old, new))
            return [*command[:2], str(path), *command[3:]]

        def sized(program: tuple[str, str], sizes: str = "", threads: int = 1) -> Command:
            return run(binaries[0], program[0], f"{program[1]} {sizes}", threads)

        row("Program", "Against", "ns a row", "The other", "Ratio", "Peak MiB")
        plain = edited(ledger, "prev(balance, holders.opening)", "holders.opening")
        for label, own, against, other in [
            ("ledger", sized(ledger), "no carried column", plain),
            ("ledger accounts=10 most=2M", sized(ledger, "accounts=10 most=2M"), "its default", sized(ledger)),
            ("clickstream", sized(clicks), "no `order by`", edited(clicks, "order by at", "")),
            ("devices", sized(devices), "no `order by`", edited(devices, "order by at", "")),
            ("clickstream, two threads", sized(clicks, threads=2), "one", sized(clicks)),
            ("clickstream visits=10M", sized(clicks, "visits=10M"), "its default", sized(clicks)),
            ("devices ticks=25K", sized(devices, "ticks=25K"), "its default", sized(devices)),
        ]:
            each = [taken * 1e9 / rows_of(c) for c, taken in zip([own, other], best([own, other], 3), strict=True)]
            row(label, against, *each, f"{each[0] / each[1]:.2f}", peak_mib(own))


def nexmark(binaries: list[str]) -> None:
    """Race the crate nexmark, each writing its own auction stream as JSON lines on one thread."""
    example = str(HERE.parent / "examples" / "auctions.polydat")
    ours = [binaries[0], "run", example, "members=100K", "--emit=jsonl", "--threads=1"]
    events = rows_of(ours)
    commands = [ours, [built_rival("nexmark"), str(events)]]
    row("Generator", "ns an event", "Bytes an event")
    for label, command, taken in zip(["polydat", "nexmark"], commands, best(commands, 3), strict=True):
        row(label, taken * 1e9 / events, round(size_of(command) / events))


def threads(binaries: list[str]) -> None:
    """Race two threads against one."""
    row("Program", "Speed-up")
    for label, program, options, sizer, size in [PROGRAMS[1], *PROGRAMS[-2:]]:
        sized = f"{options} {sizer}{size * 6}" + (" scale=4" if program == "lineitem" else "")
        one, two = best([run(binaries[0], program, sized, count) for count in (1, 2)])
        row(label, f"{one / two:.2f}")


def sinks(binaries: list[str]) -> None:
    """Print GB/s of `flat` into nothing, a pipe to `cat`, and a file that is not synced, which dd also writes."""
    row("Threads", "Nothing", "Pipe", "File", "dd", "The file's time over dd's")
    for count in (1, 2):
        command = run(binaries[0], "flat", "--emit tile:doc --cycles=4000000", count)
        with tempfile.TemporaryDirectory() as folder:
            piped = ["sh", "-c", '"$@" | cat', "sh", *command]
            size, path = output_of(command)[1], Path(folder, "rows")
            dd = ["dd", "if=/dev/zero", f"of={path}", "bs=256K", f"count={size}", "iflag=count_bytes", "status=none"]
            times = best([command, piped, [*command, f"--out={path}"], dd], written=path)
            row(count, *(size / taken / 1e9 for taken in times), f"{times[2] / times[3]:.2f}")


def loading(binaries: list[str]) -> None:
    """Race `pgbench -i` at filling its own tables. Run it under `.ci/databases`, which gives a throwaway server."""
    scale, server = 10, ["-h", os.environ["POLYDAT_TEST_POSTGRES"], "-p", "5432", "-U", "postgres"]
    rows = 100_011 * scale
    pgbench = ["pgbench", *server, "--initialize", "--quiet", f"--scale={scale}", "postgres"]
    script = run(binaries[0], "pgbench", f"scale={scale} --emit sql --data-only")
    piped = ["bash", "-c", f'set -o pipefail; "$@" | psql -X -q {shlex.join(server)} postgres', "bash", *script]

    def timed(command: Command, steps: str) -> float:
        """Time a command on tables that pgbench has just made."""
        subprocess.run([*pgbench, f"--init-steps={steps}"], stderr=subprocess.DEVNULL, check=True)
        return seconds(command)

    row("Tables", "polydat into `psql`", "`pgbench -i`", "Ratio")
    for label, steps in [("without keys", "dt"), ("with primary keys", "dtp"), ("with foreign keys too", "dtpf")]:
        times = [[timed(command, steps) for command in (piped, [*pgbench, "--init-steps=g"])] for _ in range(3)]
        own, rival = (min(each) for each in zip(*times, strict=True))
        row(label, f"{rows / own:,.0f}", f"{rows / rival:,.0f}", f"{rival / own:.2f}")
    row("to `/dev/null`", f"{rows / best([script])[0]:,.0f}", "", "")


def partitions(binaries: list[str]) -> None:
    """Race `lineitem` in folders against one file, on one thread and into a temporary folder that is not synced."""
    with tempfile.TemporaryDirectory() as folder:
        path, out = Path(folder) / "lineitem.polydat", f"{folder}/out/"

        def command(column: str, options: str) -> Command:
            """Write lineitem with one more column, into a folder that is not there."""
            source = (HERE / "programs" / "lineitem.polydat").read_text()
            path.write_text(f"{source.rsplit('}', 1)[0]}    key := {column}\n}}\n")
            shutil.rmtree(out, ignore_errors=True)
            return [binaries[0], "run", str(path), "--table=lineitem", "--threads=1", "--out", out, *options.split()]

        row("Format", "Options", "`key`", "Files", "ns a row", "As one file", "Ratio", "Peak MiB")
        month = 'start_of_period(l_shipdate, "month")'
        for form, options, column in [
            ("parquet", "--partition-by key", month),
            ("parquet", "--partition-by key", "below(draw(), 2000)"),
            ("parquet", "--file-size 32MB", month),
            ("csv", "--partition-by key", month),
        ]:
            both = [f"--emit {form} {options}", f"--emit {form}"]
            times = [[seconds(command(column, each)) for each in both] for _ in range(ROUNDS)]
            own, whole = (min(each) * 1e9 / LINEITEM_ROWS for each in zip(*times, strict=True))
            peak = peak_mib(command(column, both[0]))
            files = len(list(Path(out).rglob("part-*")))
            row(form, f"`{options}`", f"`{column}`", files, own, whole, f"{own / whole:.2f}", peak)


def nested(binaries: list[str]) -> None:
    """Race orders that hold their lines, as Parquet, against both tables flat, and DuckDB nesting those. One thread."""
    with tempfile.TemporaryDirectory() as folder:
        flat = ["orders --outputs id,customer_id,placed,total", "lines"]
        commands = [
            run(binaries[-1], "gathered", f"scale=20 --table {table} --out {folder}/{name}.parquet")
            for name, table in zip(["nested", "orders", "lines"], ["orders", *flat], strict=True)
        ]
        query = f"""SET threads = 1; COPY (
            SELECT o.*, items FROM '{folder}/orders.parquet' o
            JOIN (SELECT order_id, list(l) AS items FROM '{folder}/lines.parquet' l GROUP BY order_id) ON order_id = id
        ) TO '{folder}/duckdb.parquet'"""  # noqa: S608
        ours, orders, lines, theirs = best([*commands, ["duckdb", "-c", query]])
    row("nested, ms", "flat, ms", "times the time", "DuckDB, ms", "times as fast")
    row(ours * 1e3, (orders + lines) * 1e3, f"{ours / (orders + lines):.2f}", theirs * 1e3, theirs / ours)


def cliffs(binaries: list[str]) -> None:
    """Print what an ordinary edit costs, against its fast twin, and then what some single nodes do."""
    with tempfile.TemporaryDirectory() as folder:

        def command(side: Side, name: str) -> Command:
            Path(folder, name).write_text(side.source)
            return [binaries[0], "run", f"{folder}/{name}", *side.options.split(), "--threads=1", "-q"]

        row("Program; its twin", "ns", "The twin", "Ratio")
        for label, slow, twin in PAIRS:
            times = best([command(slow, "slow"), command(twin, "twin")], 3)
            own, other = times[0] * 1e9 / slow.units, times[1] * 1e9 / twin.units
            row(label, own, other, own / other)
        row("Node", "ns a row", "GB/s")
        for node, rows in NODES:
            alone = command(Side(f"x := {node}", f"--emit csv --cycles {rows}", rows), "node")
            taken = best([alone], 3)[0]
            row(f"`{node}`", taken * 1e9 / rows, f"{output_of(alone)[1] / taken / 1e9:.2f}")


def bindings(count: int) -> str:
    """Write a program of so many columns."""
    shapes = [
        "below(draw(), 1000)",
        '"n{{hash(cycle + {n}) % 50}}"',
        "unit_interval(hash(cycle + {n})) * 5.0",
        'if column_{above} > 5 {{ "a" }} else {{ "b" }}',
    ]
    return "".join(f"column_{n} := {shapes[n % 4].format(n=n, above=n - 3)}\n" for n in range(count))


def start(binaries: list[str]) -> None:
    """Print milliseconds to the first row, and MB/s of parsing, which is all that an uncalled module costs."""
    with tempfile.TemporaryDirectory() as folder:
        path, engines = Path(folder) / "program.polydat", ["auto", "closures", "interpreter"]
        row("Bindings", *engines)
        for count in (1000, 10_000):
            path.write_text(bindings(count))
            first = [[binaries[0], "run", str(path), "--emit=csv", "--cycles=1", f"--engine={e}"] for e in engines]
            row(count, *(taken * 1e3 for taken in best(first)))
        shop = (HERE / "programs" / "lineitem.polydat").read_text().split("rows between(draw(), 1, 7) {")[1]
        row("Source", "MB/s")
        for label, body in [
            ("those bindings", bindings(20_000)),
            ("lineitem's columns", shop.rsplit("}", 1)[0] * 1000),
        ]:
            size = path.write_text(f"unused() -> (y: u64) := {{\n{body}}}\nx := 1\n")
            whole, empty = best([[binaries[0], "check", str(path)], [binaries[0], "check", "-q", os.devnull]])
            row(label, size / (whole - empty) / 1e6)


def chart(_binaries: list[str]) -> None:
    """Draw guides/performance.svg from the ratios in the guide's tables of TPC-H and of rivals."""
    guide = HERE.parent / "guides" / "performance.md"

    def table(heading: str) -> list[list[str]]:
        lines = guide.read_text().split(f"## {heading}\n")[1].split("\n## ")[0].splitlines()
        return [line.replace("`", "").strip("| ").split(" | ") for line in lines if line.startswith("| ")][2:]

    cells = [(f"TPC-H {rows}", "tpchgen-cli", ratio) for rows, count, _, _, ratio, _ in table("TPC-H") if count == "1"]
    cells += [(program, rival, ratio) for program, rival, *_, ratio in table("Against rivals")]
    shapes = []
    for place, (program, rival, ratio) in enumerate(cells):
        y, width = 34 + 24 * place, 14 * float(ratio)
        shapes += [
            f'<text x="320" y="{y + 13}" text-anchor="end">{program}: {rival}</text>',
            f'<rect x="330" y="{y}" width="{width:.0f}" height="17" fill="#3b78b5"/>',
            f'<text x="{336 + width:.0f}" y="{y + 13}">{ratio}</text>',
        ]
    height = 44 + 24 * len(cells)
    guide.with_suffix(".svg").write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="780" height="{height}" '
        'font-family="sans-serif" font-size="13">\n'
        '<rect width="100%" height="100%" fill="white"/>\n'
        '<text x="330" y="20" font-weight="bold">Times as fast as the rival, on one thread</text>\n'
        + "\n".join(shapes)
        + f'\n<path d="M344 30V{height - 10}" stroke="black" stroke-dasharray="3"/>\n</svg>\n'
    )


SECTIONS: dict[str, Callable[[list[str]], None]] = {
    section.__name__: section
    for section in (
        programs,
        by_hand,
        duckdb,
        tpchgen,
        embeddings,
        state,
        nexmark,
        threads,
        sinks,
        loading,
        partitions,
        nested,
        cliffs,
        tpch,
        start,
        chart,
    )
}


def main() -> None:
    """Print the section that the arguments name."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("section", choices=SECTIONS)
    parser.add_argument("binaries", nargs="*", default=[str(HERE.parent / "target" / "release" / "polydat")])
    options = parser.parse_args()
    SECTIONS[options.section](options.binaries)


if __name__ == "__main__":
    main()
