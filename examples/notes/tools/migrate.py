"""Copies staging.db into app/app.db in one transaction. Running it again changes nothing."""

import sqlite3
from pathlib import Path

# Each table, and its column that names the document.
TABLES = {"documents": "name", "notes": "document", "tags": "document"}

app = sqlite3.connect("file:app/app.db", uri=True)
app.executescript(Path("app/schema.sql").read_text("utf-8"))
app.execute("ATTACH 'file:staging.db?mode=ro' AS staging")
with app:
    for table, column in TABLES.items():
        app.execute(f"DELETE FROM main.{table} WHERE {column} IN (SELECT name FROM staging.documents)")
        copied = app.execute(f"INSERT INTO main.{table} SELECT * FROM staging.{table}").rowcount
        print(f"{table}: {copied} rows")
