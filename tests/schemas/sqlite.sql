-- A library, in the style of SQLite's `.schema`.
CREATE TABLE [Authors] ([Id] INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL, [Name] NVARCHAR(30) NOT NULL, untyped);
CREATE TABLE IF NOT EXISTS "books" (
  isbn TEXT PRIMARY KEY CHECK (length(isbn) = 13),
  author_id INTEGER NOT NULL REFERENCES authors,
  shelf TEXT NOT NULL CHECK (shelf GLOB '[A-F][0-9]'),
  price REAL CHECK (price > 0),
  created_at TEXT NOT NULL,
  updated_at TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE copies (
  isbn TEXT NOT NULL REFERENCES books (isbn) ON DELETE CASCADE,
  number INTEGER NOT NULL CHECK (number BETWEEN 1 AND 4),
  PRIMARY KEY (isbn, number)
) STRICT;
CREATE TABLE loans (
  id INTEGER PRIMARY KEY,
  isbn TEXT NOT NULL,
  number INTEGER NOT NULL,
  FOREIGN KEY (isbn, number) REFERENCES copies (isbn, number)
);
CREATE UNIQUE INDEX one_loan ON loans (isbn, number);

CREATE TABLE history (loan_id INTEGER PRIMARY KEY);
CREATE TRIGGER lent AFTER INSERT ON loans BEGIN
  INSERT INTO history VALUES (new.id);
END;
CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT NOT NULL DEFAULT '');
