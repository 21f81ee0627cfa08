"""The playbook's checks. Each one yields what is wrong, and any fault fails it."""

import sqlite3
import sys
from pathlib import Path

NAMES = Path("source/index.txt").read_text("utf-8").splitlines()


def read_only(path):
    if not Path(path).is_file():
        sys.exit(f"{path} does not exist yet.")
    return sqlite3.connect(f"file:{path}?mode=ro", uri=True)


def one_line(text):
    return " ".join(text.split())


def inbox():
    for name in NAMES:
        if not Path("inbox", name).is_file():
            yield f"{name} has not been fetched."


def notes():
    staging = read_only("staging.db")
    tagged = set(staging.execute("SELECT document, number FROM tags"))
    seen = set()
    for name in NAMES:
        document = one_line(Path("inbox", name).read_text("utf-8"))
        rows = staging.execute("SELECT number, text, quote FROM notes WHERE document = ?", (name,)).fetchall()
        if not rows:
            yield f"{name} has no notes."
        for number, text, quote in rows:
            if not quote.strip() or one_line(quote) not in document:
                yield f"{name}, note {number}: its quote is not in the document."
            if not text.strip() or text in seen:
                yield f"{name}, note {number}: it is empty, or repeats another."
            if (name, number) not in tagged:
                yield f"{name}, note {number}: it has no tag."
            seen.add(text)


def rows_by_table(path):
    database = read_only(path)
    names = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
    return {name: set(database.execute(f'SELECT * FROM "{name}"')) for (name,) in names}


def tables():
    # The tables come from staging.db itself, not from the list in migrate.py, whose gaps this must find.
    arrived = rows_by_table("app/app.db")
    for table, rows in rows_by_table("staging.db").items():
        missing = rows - arrived.get(table, set())
        if missing:
            yield f"The table {table} lacks {len(missing)} of its {len(rows)} rows."


faults = list({"inbox": inbox, "notes": notes, "tables": tables}[sys.argv[1]]())
if faults:
    sys.exit("\n".join(faults))
print("No faults.")
