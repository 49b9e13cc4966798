# SPDX-License-Identifier: GPL-2.0-or-later
"""How long it takes to refuse input that is past a limit."""
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from cluster import SOURCE
from figures import Row


def slowest_seconds(build: Path) -> float:
    with tempfile.NamedTemporaryFile("r") as times:
        subprocess.run(["bats", SOURCE / "tests/cli/limits.bats"], check=True, stdout=subprocess.DEVNULL,
                       env=os.environ | {"PATH": f"{build}/bin:{os.environ['PATH']}", "REFUSAL_TIMES": times.name})
        seconds, case = max((float(user) + float(system), case)
                            for user, system, case in (line.split(" ", 2) for line in times))
    print("the slowest refusal is among:", case, end="", file=sys.stderr)
    return seconds


def refusals(build: Path, rounds: int) -> Iterator[Row]:
    yield Row("the slowest refusal of input past a limit, processor time", "s",
              [slowest_seconds(build) for _ in range(max(rounds // 10, 2))], at_most=2)
