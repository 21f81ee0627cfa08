"""Lists and fetches documents. The two folders in source/ stand for two sites, so the example needs no network."""

import json
import shutil
import sys
from pathlib import Path

names = Path("source/index.txt").read_text("utf-8").splitlines()

if sys.argv[1] == "list":
    print("\n".join(names))
    sys.exit()

args = json.load(sys.stdin.buffer)
name, site = args["name"], args.get("site", "primary")
if name not in names:
    sys.exit(f"No document is named {name}. The names are: {', '.join(names)}.")
if not Path("source", site, name).is_file():
    sys.exit(f"{name} was not found on the {site} site.")
Path("inbox").mkdir(exist_ok=True)
shutil.copyfile(Path("source", site, name), Path("inbox", name))
print(f"Saved inbox/{name}.")
