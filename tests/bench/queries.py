# SPDX-License-Identifier: GPL-2.0-or-later
"""How long `why` and `limits` take with a long queue."""
from collections.abc import Iterator
from pathlib import Path

from cluster import BUSY_SITE, Cluster, wait_until
from figures import Row, take_turns
from submission import SITE, accepted

QUEUED_JOBS = 10_000
# Prints the microseconds of one run.
TIMER = 'set -e; start=${EPOCHREALTIME/./}; "$@" >/dev/null; echo $((${EPOCHREALTIME/./} - start))'


def seconds(cluster: Cluster, *command: str) -> float:
    return int(cluster.run("bash", "-c", TIMER, "timer", *command, user="ana")) / 1e6


def submit_four_cores(cluster: Cluster) -> str:
    return cluster.run("sbatch", "--parsable", "--ntasks=4", "--output=/dev/null", "--wrap=sleep 3000",
                       user="ana").strip()


def queries(build: Path, rounds: int) -> Iterator[Row]:
    with Cluster(build, "-f", SITE / "caps.yaml", "--cores", 8, *BUSY_SITE) as cluster:
        holder, waiting = submit_four_cores(cluster), submit_four_cores(cluster)
        wait_until(lambda: f"job {holder} holds" in cluster.run("slurmgate", "why", waiting, user="ana"),
                   "the second job to meet the cap")
        for user in ("ana", "bo"):
            accepted(cluster.client(user).ask_all(["submit time=10"] * (QUEUED_JOBS // 2)))
        why, limits, squeue = take_turns(rounds, lambda: seconds(cluster, "slurmgate", "why", waiting),
                                         lambda: seconds(cluster, "slurmgate", "limits"),
                                         lambda: seconds(cluster, "squeue"))
    for name, ours in (("why", why), ("limits", limits)):
        yield Row(f"`{name}` with {QUEUED_JOBS:,} queued jobs", "s", ours, at_most=0.3)
        yield Row("the same, against `squeue`", "s", ours, squeue)
