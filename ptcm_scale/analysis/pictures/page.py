"""Write a web page that holds its script and its data."""

import json
from importlib import resources
from pathlib import Path

from ptcm_scale.store import Json, writing


def write_page(package: str, data: Json, path: Path) -> None:
    """From the package's report.html and report.js."""
    # With "<" escaped, no word can end the script element that holds the data.
    packed = json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    page, script = (
        (resources.files(package) / name).read_text("utf-8") for name in ("report.html", "report.js")
    )
    with writing(path) as out:
        out.write(page.replace("SCRIPT", script).replace("PAGE_DATA", packed).encode())
