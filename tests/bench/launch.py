# SPDX-License-Identifier: GPL-2.0-or-later
"""What the benchmark plugin adds to a job and its steps."""
import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from cluster import SOURCE, Cluster
from figures import Row, take_turns

# Prints the mean microseconds of five runs.
TIMER = """set -e; cd; start=${EPOCHREALTIME/./}
for _ in 1 2 3 4 5; do "$@"; done
echo $(((${EPOCHREALTIME/./} - start) / 5))"""


def milliseconds(cluster: Cluster, *options: str) -> float:
    printed = cluster.run("bash", "-c", TIMER, "timer", "srun", "-N4", *options, "true", user="ana")
    return int(printed.split()[-1]) / 1000


def srun(build: Path, rounds: int) -> Iterator[Row]:
    with Cluster(build, "--no-accounting", "--user", "ana", "--plugstack", "assume_lustre=/run/lustre",
                 "--plugstack", "lfs=/run/lustre/lfs") as cluster:
        lustre = cluster.path("/run/lustre")
        lustre.mkdir(mode=0o755)
        shutil.copy(SOURCE / "tests/cluster/standins/lfs", lustre)
        (lustre / "image.squashfs").touch()
        (lustre / "image.squashfs.layout").write_text("20 4194304\n")
        cluster.run("chown", "-R", "ana", "/run/lustre")
        stack = cluster.conf / "plugstack.conf"
        installed = stack.read_text()

        # srun and slurmstepd read the file anew for each step.
        def under(plugins: str, *options: str) -> float:
            stack.write_text(plugins)
            return milliseconds(cluster, *options)

        none, unused, used = take_turns(
            8 * rounds, lambda: under("# none\n"), lambda: under(installed),
            lambda: under(installed, "--benchmark", "--benchmark-stripe-file=/run/lustre/image.squashfs"))
        if (lustre / "image.squashfs.log").exists():
            raise RuntimeError("the image was not wide, and was restriped")
    yield Row("`srun -N4 true` with the plugin unused, against none", "ms", unused, none, at_most=1.02)
    yield Row("the same with `--benchmark` and a wide image", "ms", used, none, at_most=1.10)


def record(build: Path, rounds: int) -> Iterator[Row]:
    with Cluster(build, "--no-accounting", "--user", "ana") as cluster:
        def in_job(*options: str) -> float:
            printed = cluster.run("salloc", "--quiet", "-N4", *options, "bash", "-c", TIMER, "timer",
                                  "srun", "-N4", "true", user="ana")
            return int(printed.split()[-1]) / 1000

        plain, recorded = take_turns(3 * rounds, in_job, lambda: in_job("--benchmark-report=/run/sandbox/tmp/r.json"))
    yield Row("`srun -N4 true` in a job with a report, against one without", "ms", recorded, plain, at_most=1.10)


def reported(cluster: Cluster, *options: str) -> str:
    """Runs a job in ana's home directory, and returns its report."""
    return cluster.run("sh", "-c", 'cd && salloc --quiet --benchmark-report=r.json "$@" && cat r.json', "job",
                       *options, user="ana")


def check(build: Path, rounds: int) -> Iterator[Row]:
    with Cluster(build, "--no-accounting", "--user", "ana", "--nodes", "32") as cluster:
        def seconds() -> float:
            report = json.loads(reported(cluster, "-N32", "--benchmark-check", "true"))
            return float(next(step["seconds"] for step in report["steps"] if step["name"] == "check"))

        (times,) = take_turns(rounds, seconds)
    yield Row("the check of 32 nodes", "s", times, at_most=5)


def watchdog(build: Path, rounds: int) -> Iterator[Row]:
    # hpcc writes only to its own file, so the nodes are asked for their progress all the time.
    script = ("sed '11s/^2/1/' /usr/share/doc/hpcc/examples/_hpccinf.txt >hpccinf.txt; "
              "srun --mpi=pmix hpcc")
    with Cluster(build, "--no-accounting", "--user", "ana") as cluster:
        def seconds(*options: str) -> float:
            return float(json.loads(reported(cluster, "-N2", *options, "sh", "-c", script))["run_seconds"])

        plain, watched = take_turns(rounds, seconds, lambda: seconds("--benchmark-watchdog=60"))
    yield Row("hpcc on two nodes with the watchdog, against none", "s", watched, plain, at_most=1.01)
