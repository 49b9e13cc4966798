# SPDX-License-Identifier: GPL-2.0-or-later
"""What the benchmark plugin adds to the start of a step."""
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
