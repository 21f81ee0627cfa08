"""Replaces one document's notes in staging.db."""

import json
import sqlite3
import sys
from pathlib import Path

args = json.load(sys.stdin.buffer)
name = args["document"].removeprefix("inbox/")
fetched = {path.name: path for path in Path("inbox").glob("*")}
if name not in fetched:
    sys.exit(f"{name} is not in inbox/, which has: {', '.join(sorted(fetched))}.")
title = fetched[name].read_text("utf-8").partition("\n")[0].strip("# ")

staging = sqlite3.connect("staging.db")
staging.executescript(Path("app/schema.sql").read_text("utf-8"))
with staging:
    staging.execute("INSERT OR REPLACE INTO documents VALUES (?, ?)", (name, title))
    staging.execute("DELETE FROM notes WHERE document = ?", (name,))
    staging.execute("DELETE FROM tags WHERE document = ?", (name,))
    for number, note in enumerate(args["notes"], 1):
        staging.execute("INSERT INTO notes VALUES (?, ?, ?, ?)", (name, number, note["text"], note["quote"]))
        staging.executemany("INSERT INTO tags VALUES (?, ?, ?)", [(name, number, tag) for tag in set(note["tags"])])
print(f"Staged {len(args['notes'])} notes of {name}.")
