# SPDX-License-Identifier: GPL-2.0-or-later
"""What ran, by slurmctld's log of completed jobs, which neither slurmdbd nor slurmgate reads."""
import os
import re
from pathlib import Path
from typing import NamedTuple

from commands import seconds_of

LOGS = Path(os.environ["SANDBOX_LOG_DIR"])


class Suspension(NamedTuple):
    job: int
    start: int
    end: float


class Ran(NamedTuple):
    user: str
    cores: int
    seconds: int


def logged_runs(suspensions: list[Suspension], starts: dict[int, list[int]]) -> dict[tuple[int, int], Ran]:
    """By job and start. `starts` has those of the runs that were resized, which the log lacks."""
    runs: dict[tuple[int, int], Ran] = {}
    for line in (LOGS / "completed").read_text().splitlines():
        fields = dict(re.findall(r"(\w+)=(\S*)", line))
        if not fields["StartTime"][0].isdigit():
            continue
        job, start, end = int(fields["JobId"]), seconds_of(fields["StartTime"]), seconds_of(fields["EndTime"])
        if fields["JobState"] == "RESIZING":
            start = max(one for one in starts[job] if one <= end)
            if start == end:
                continue
        paused = sum(min(one.end, end) - one.start for one in suspensions
                     if one.job == job and start <= one.start <= end)
        # A finished job is logged once more when it is requeued.
        runs.setdefault((job, start), Ran(fields["UserId"].split("(")[0], int(fields["ProcCnt"]),
                                          int(end - start - paused)))
    return {key: ran for key, ran in runs.items() if ran.seconds > 0 and ran.cores > 0}
