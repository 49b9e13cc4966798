# SPDX-License-Identifier: GPL-2.0-or-later
"""Finds the manual's blocks for examples.bash.

show PAGE TEXT    prints the one block of PAGE that holds TEXT
policies DIR      writes there the YAML blocks that nothing else runs; fails on any other such block
compare OUTPUT    fails unless standard input shows OUTPUT
links             fails on a link to a file or heading that does not exist
"""
import json
import re
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]

FENCED = r"^[ \t]*```(?P<language>\w*)\n(?P<fenced>(?s:.*?))^[ \t]*```$"
INDENTED = r"(?<=\n\n)(?P<indented>(?: {4,}[^\s`].*\n)+)"

# These differ from run to run, so a page may show any. `...` on a page stands for any text.
VARYING = [
    r"(?<=job )\d+",
    r"(?<=digest )[0-9a-f]{16}",
    r"(?<=Slurm )\d+\.\d+\.\d+",
    r"(?<=\.conf:)\d+",
    r"(?:(?<=since )|(?<=loaded )|(?<=ended before ))\d{4}-\d\d-\d\d \d\d:\d\d(?::\d\d)? \w+",
]


class Block(NamedTuple):
    page: str
    line: int
    language: str
    text: str


def pages():
    found = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*"))]
    return [str(path.relative_to(ROOT)) for path in found if path.suffix in (".md", ".scd")]


def blocks_of(page):
    source = (ROOT / page).read_text()
    for found in re.finditer(f"{FENCED}|{INDENTED}" if page.endswith(".md") else FENCED, source, re.M):
        text = textwrap.dedent(found[found.lastgroup])
        line = source.count("\n", 0, found.start()) + 1
        yield Block(page, line, found["language"] or "", text)


def find(page, text):
    found = [block for block in blocks_of(page) if text in block.text]
    if len(found) != 1:
        sys.exit(f"{len(found)} blocks of {page} hold '{text}'; a test expects one")
    return found[0]


def claimed_blocks():
    for test in (path for path in (ROOT / "tests").rglob("*") if path.suffix in (".bats", ".bash")):
        for page, text in re.findall(r"^[^#\n]*\bexample (\S+) '([^']+)'", test.read_text(), re.M):
            yield find(page, text)
    for line in (ROOT / "tests/manual/elsewhere").read_text().splitlines():
        if line and not line.startswith("#"):
            page, runner, text = line.split(maxsplit=2)
            if not (ROOT / runner).is_file():
                sys.exit(f"tests/manual/elsewhere: there is no {runner} to run '{text}'")
            yield find(page, text)


def policies(directory):
    claimed = set(claimed_blocks())
    rest = [block for page in pages() for block in blocks_of(page) if block not in claimed]
    for block in rest:
        if block.language == "yaml":
            Path(directory, f"{Path(block.page).name}:{block.line}").write_text(block.text)
    return [
        f"{block.page}:{block.line}: no test runs this block; see tests/manual/examples.bash"
        for block in rest
        if block.language != "yaml"
    ]


def has_members(real, shown):
    """Whether `real` has every member of the JSON sample `shown`, with a value of the same type."""
    if isinstance(shown, dict) and isinstance(real, dict):
        return all(key in real and has_members(real[key], shown[key]) for key in shown)
    if isinstance(shown, list) and isinstance(real, list):
        return all(any(has_members(item, sample) for item in real) for sample in shown)
    return type(real) is type(shown) or {type(real), type(shown)} == {int, float}


def compare(real):
    shown = sys.stdin.read().strip("\n")
    if shown.startswith("{"):
        agrees = has_members(json.loads(real), json.loads(shown))
    else:
        wanted, got = (re.sub("|".join(VARYING), "?", text) for text in (shown, real))
        agrees = re.fullmatch(".*".join(map(re.escape, wanted.split("..."))), got, re.S)
    return [] if agrees else [f"the page shows:\n{shown}", f"but the output is:\n{real}"]


def prose_of(path):
    return re.sub(FENCED, "", path.read_text(), flags=re.M)


def anchors_of(path):
    headings = re.findall(r"^#+ (.*)", prose_of(path), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def links():
    for page in (ROOT / page for page in pages() if page.endswith(".md")):
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                yield f"{page.relative_to(ROOT)}: the link to {name}#{anchor} leads nowhere"


def show(page, text):
    print(find(page, text).text, end="")
    return []


if __name__ == "__main__":
    action = {"show": show, "policies": policies, "compare": compare, "links": links}[sys.argv[1]]
    sys.exit("\n".join(action(*sys.argv[2:])) or None)
