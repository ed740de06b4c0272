"""Drive the real link-parser."""

import re
import subprocess

FLAGS = "-null=0 -spell=0 -panic=0 -graphics=0 -postscript=1 -echo=1 -walls=1 -width=9999".split()  # noqa: SIM905


def link_parse(folder, sentences):
    """Each sentence's (left, right) links, from 0, or None without a complete linkage; and any complaints."""
    lines = "".join(f" {' '.join(tokens)}\n" for tokens in sentences)
    done = subprocess.run(
        ["link-parser", str(folder), *FLAGS], input=lines, capture_output=True, encoding="utf-8", check=True
    )
    answers = re.split(r"^(Found \d+ linkage|No complete linkages)", done.stdout, flags=re.MULTILINE)[1:]
    assert len(answers) == 2 * len(sentences), done.stdout + done.stderr
    found = [
        [(int(a), int(b)) for a, b in re.findall(r"\[(\d+) (\d+) \d+ \([A-Z]+\)\]", text)]
        if verdict.startswith("Found")
        else None
        for verdict, text in zip(answers[::2], answers[1::2], strict=True)
    ]
    complaints = re.findall(
        r"^link-grammar: (?:Fatal error|Error|Warning).*", done.stdout + done.stderr, re.MULTILINE
    )
    return found, [line for line in complaints if "Program locale" not in line]
