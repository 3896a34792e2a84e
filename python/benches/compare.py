"""Rows a second in Python and Spark, beside their rivals. guides/performance.md gives the command.

Each measurement is a new process, the rivals take turns, and each is timed from after its imports and its setting up.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from datetime import date
from pathlib import Path

HERE = Path(__file__).resolve().parent
LINEITEM = str(HERE.parents[1] / "benches/programs/lineitem.polydat")
PEOPLE_COLUMNS = ("id", "first", "last", "email", "phone", "street", "city", "region", "postal_code", "born")

# What is timed. It gives its number of rows.
Work = Callable[[], int]
Maker = Callable[[], object]


def stream(scale: str, threads: str) -> Work:
    """Read `lineitem` into pyarrow, a batch at a time."""
    import pyarrow as pa

    import polydat

    program = polydat.load(LINEITEM, params={"scale": scale})
    return lambda: sum(map(len, pa.RecordBatchReader.from_stream(program.rows("lineitem", threads=int(threads)))))


def people() -> Work:
    """Make a pyarrow table of people, on one thread."""
    import pyarrow as pa

    import polydat

    program = polydat.load(HERE / "people.polydat")
    return lambda: len(pa.table(program.rows(threads=1)))


def tabulate(count: int, makers: list[Maker]) -> Work:
    """Make a pyarrow table of people from a function for each column but the first."""
    import pyarrow as pa

    def work() -> int:
        columns = [range(1, count + 1), *([make() for _ in range(count)] for make in makers)]
        return len(pa.table(columns, names=PEOPLE_COLUMNS))

    return work


def faker() -> Work:
    """Make the people with Faker, without the weighting that slows it."""
    from faker import Faker

    fake, born = Faker("en_US", use_weighting=False), (date(1940, 1, 1), date(2005, 12, 31))
    makers: list[Maker] = [fake.first_name, fake.last_name, fake.email, fake.phone_number]
    makers += [fake.street_address, fake.city, fake.state_abbr, fake.postcode]
    return tabulate(20_000, [*makers, lambda: fake.date_between_dates(*born)])


def mimesis() -> Work:
    """Make the people with mimesis."""
    from mimesis import Address, Datetime, Person

    person, address, dates = Person(), Address(), Datetime()
    makers: list[Maker] = [person.first_name, person.last_name, person.email, person.phone_number]
    makers += [address.address, address.city, address.state, address.postal_code]
    return tabulate(100_000, [*makers, lambda: dates.date(1940, 2005)])


def spark(scale: str) -> Work:
    """Read every column of `lineitem` on two local cores, after a first run that warms the JVM."""
    import pyarrow as pa
    from pyspark.sql import SparkSession

    import polydat.spark

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost", PYSPARK_PYTHON=sys.executable)
    session = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false").getOrCreate()
    session.dataSource.register(polydat.spark.PolydatSource)
    frame = (
        session.read.format("polydat").options(table="lineitem", partitions=2, **{"set.scale": scale}).load(LINEITEM)
    )
    keys = polydat.load(LINEITEM, params={"scale": scale}).rows("lineitem", outputs=["l_orderkey"])
    rows = sum(map(len, pa.RecordBatchReader.from_stream(keys)))

    def work() -> int:
        frame.write.format("noop").mode("overwrite").save()
        return rows

    work()
    return work


def measure(name: str, *arguments: str) -> None:
    """Print the rows, the seconds and the peak memory in KiB of one of the functions above."""
    work = globals()[name](*arguments)
    start = time.perf_counter()
    rows = work()
    print(rows, time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)


def compare(rivals: dict[str, list[str]], rounds: int) -> None:
    """Run the rivals in turn, and print each one's median and range, and its time as a multiple of the first one's."""
    runs: dict[str, list[list[float]]] = {name: [] for name in rivals}
    for turn in range(rounds):
        for name in list(rivals)[:: -1 if turn % 2 else 1]:
            runs[name].append([float(word) for word in subprocess.check_output(rivals[name]).split()])
    rates = {name: [rows / seconds for rows, seconds, *_ in own] for name, own in runs.items()}
    first = next(iter(rates.values()))
    for name, own in rates.items():
        ratio = statistics.median(base / rate for base, rate in zip(first, own, strict=True))
        peak = "".join(f", peak {kib / 1024:.0f} MiB" for kib in runs[name][0][2:])
        spread = f"({min(own):,.0f} to {max(own):,.0f})"
        print(f"{name:36} {statistics.median(own):12,.0f} rows/s {spread}, time x{ratio:.2f}{peak}", flush=True)
    print()


def main() -> None:
    """Make all the comparisons."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("batches", help="the release build of batches.rs")
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    own = [sys.executable, __file__, "measure"]
    for threads in "12":
        rivals = {
            f"lineitem, Rust, threads={threads}": [options.batches, LINEITEM, "lineitem", "2", threads],
            f"lineitem, pyarrow, threads={threads}": [*own, "stream", "2", threads],
        }
        compare(rivals, options.rounds)
    compare({f"lineitem, pyarrow, scale={scale}": [*own, "stream", scale, "2"] for scale in ["1", "10"]}, 1)
    makers = {"polydat": "people", "mimesis": "mimesis", "Faker": "faker"}
    compare({f"people, {name}": [*own, function] for name, function in makers.items()}, min(options.rounds, 3))
    compare({"lineitem, Spark, local[2]": [*own, "spark", "1"]}, min(options.rounds, 3))


if __name__ == "__main__":
    if sys.argv[1:2] == ["measure"]:
        measure(*sys.argv[2:])
    else:
        main()
