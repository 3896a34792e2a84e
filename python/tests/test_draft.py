"""Programs that are drafted from schemas and samples."""

import sqlite3
from pathlib import Path

import pyarrow as pa
import pytest

import polydat

SCHEMA = """
CREATE TABLE users (id INTEGER PRIMARY KEY AUTOINCREMENT, email VARCHAR(80) NOT NULL UNIQUE);
CREATE TABLE posts (id INTEGER PRIMARY KEY, user_id INTEGER NOT NULL REFERENCES users, stars INT CHECK (stars < 4));
"""


def test_a_draft_fills_its_schema(engine: str) -> None:
    program = polydat.compile(polydat.draft(sql=SCHEMA), engine=engine)
    database = sqlite3.connect(":memory:")
    database.executescript(f"PRAGMA foreign_keys = ON; {SCHEMA}")
    for table in ["users", "posts"]:
        rows = pa.table(program.rows(table))
        marks = ", ".join(f":{name}" for name in rows.column_names)
        database.executemany(f"INSERT INTO {table} VALUES ({marks})", rows.to_pylist())  # noqa: S608
    assert database.execute("SELECT count(*) FROM posts JOIN users ON users.id = user_id").fetchone() == (1000,)


def test_files_are_schemas_or_samples(tmp_path: Path) -> None:
    (tmp_path / "app.sql").write_text(SCHEMA)
    assert polydat.draft(tmp_path / "app.sql", dialect="sqlite") == polydat.draft(sql=SCHEMA)
    (tmp_path / "pets.csv").write_text("kind,legs\n" + "cat,4\nhen,2\n" * 30)
    pets = pa.table(polydat.compile(polydat.draft(tmp_path / "pets.csv")).rows("pets"))
    assert set(pets["kind"].to_pylist()) == {"cat", "hen"}


def test_what_falls_short_is_said() -> None:
    with pytest.warns(polydat.CompileWarning, match="geometry"):
        polydat.draft(sql="CREATE TABLE t (a int, b geometry)")
    with pytest.raises(polydat.Error, match="cannot be read") as caught:
        polydat.draft(sql="CREATE TABLE t (a int);\nCREATE TABLE u (a int,,)")
    assert caught.value.position.line == 2
    with pytest.raises(polydat.Error, match="either"):
        polydat.draft()
