# SPDX-License-Identifier: GPL-2.0-or-later
"""Sends requests to the Slurm of the sandbox in which it runs, and reads what was allocated."""
import pwd
import re
import subprocess
import time
from collections import Counter
from functools import cache
from random import Random
from typing import NamedTuple, Optional


class Node(NamedTuple):
    name: str
    cpus: int
    memory: int
    # By type, which may be "".
    gpus: dict[str, int]


class Allocation(NamedTuple):
    partition: str
    cores: int
    nodes: list[Node]

    def amounts(self) -> dict[str, int]:
        return {"cores": self.cores, "gpus": sum(sum(node.gpus.values()) for node in self.nodes),
                "nodes": len(self.nodes), "mem": max(node.memory for node in self.nodes)}

    def gpu_types(self) -> set[str]:
        return {kind for node in self.nodes for kind, count in node.gpus.items() if count}


class Answer(NamedTuple):
    # None if the job did not start at once.
    allocation: Optional[Allocation]
    said: str


def run(*command: str, user: str = "root") -> subprocess.CompletedProcess[str]:
    entry = pwd.getpwnam(user)
    return subprocess.run(command, user=entry.pw_uid, group=entry.pw_gid, extra_groups=[], cwd="/",
                          stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60)


def numbers_in(ranges: str) -> list[int]:
    bounds = [[int(bound) for bound in item.split("-")] for item in ranges.split(",")]
    return [number for pair in bounds for number in range(pair[0], pair[-1] + 1)]


@cache
def gres_of(node: str) -> str:
    return run("sinfo", "--noheader", "--Node", "--nodes", node, "--format=%G").stdout.split()[0]


@cache
def default_cpus_per_gpu() -> int:
    found = re.search(r"DefCpuPerGPU=(\d+)", run("scontrol", "show", "partition").stdout)
    return int(found[1]) if found else 0


@cache
def is_linear() -> bool:
    return "select/linear" in run("scontrol", "show", "config").stdout


@cache
def threads_per_core() -> int:
    return int(run("sinfo", "--noheader", "--format=%Z").stdout.split()[0])


def gpus_in(gres: str) -> dict[str, int]:
    gpus: Counter[str] = Counter()
    for kind, count in re.findall(r"gpu:(?:([a-z]\w*):)?(\d+)", gres):
        gpus[kind] += int(count)
    return dict(gpus)


def read_allocation(shown: str) -> Allocation:
    nodes = []
    for names, cpus, memory, gres in re.findall(r" Nodes=n(\S+) CPU_IDs=(\S*) Mem=(\d+) GRES=(\S*)", shown):
        for name in (f"n{number}" for number in numbers_in(names.strip("[]"))):
            # select/linear does not list the GPUs, which no other job can use meanwhile.
            gpus = gpus_in(gres_of(name) if is_linear() else gres)
            nodes.append(Node(name, len(numbers_in(cpus)) if cpus else 0, int(memory), gpus))
    fields = dict(re.findall(r"(\w+)=(\S+)", shown))
    return Allocation(fields["Partition"], int(fields["NumCPUs"]), nodes)


def allocate(user: str, options: list[str]) -> tuple[Optional[str], str]:
    """The job's id if it got its nodes at once, and what salloc said."""
    said = run("salloc", "--no-shell", "--immediate", "--time=10", *options, user=user).stderr
    granted = re.search(r"Granted job allocation (\d+)", said)
    return granted[1] if granted else None, said


def release(*jobs: str) -> None:
    run("scancel", *jobs)
    while run("squeue", "--noheader", "--states=COMPLETING").stdout:
        time.sleep(0.01)


def stays_queued(user: str, options: list[str]) -> bool:
    """Whether sbatch takes the request, and the job then does not start."""
    job = run("sbatch", "--parsable", "--time=10", "--output=/dev/null", *options, "--wrap=true",
              user=user).stdout.strip()
    if not job:
        return False
    deadline = time.monotonic() + 5
    while (is_pending := bool(run("squeue", "--noheader", "--states=PENDING", "--jobs", job).stdout)):
        if time.monotonic() > deadline:
            break
        time.sleep(0.1)
    release(job)
    return is_pending


def try_request(user: str, options: list[str]) -> Answer:
    job, said = allocate(user, options)
    if not job:
        return Answer(None, said)
    allocation = read_allocation(run("scontrol", "--details", "show", "job", job).stdout)
    release(job)
    # salloc can be granted a job that Slurm has already failed.
    return Answer(allocation if allocation.nodes else None, said)


def starts_beside_others(user: str, options: list[str]) -> bool:
    """Whether the job starts while a small one runs on each node."""
    nodes = set(run("sinfo", "--noheader", "--Node", "--format=%N").stdout.split())
    other, _ = allocate("root", [f"--nodes={len(nodes)}", "--mem=1"])
    has_started = try_request(user, options).allocation is not None
    if other:
        release(other)
    return has_started


def fill_partly(dice: Random, partition: str) -> list[str]:
    """Starts small jobs of root's on some nodes, and gives their ids."""
    jobs = []
    # With no node idle, Slurm spreads a job furthest.
    share = dice.choice([0.7, 1])
    for node in run("sinfo", "--noheader", "--Node", "--partition", partition, "--format=%N").stdout.split():
        if dice.random() < share:
            gpu = ["--gres=gpu:1"] if dice.random() < 0.25 else []
            jobs.append(allocate("root", [
                f"--partition={partition}", f"--nodelist={node}", f"--ntasks={dice.choice([1, 2, 3, 5, 6])}",
                f"--mem={dice.choice([1000, 1000, 14000])}", *gpu])[0])
    return [job for job in jobs if job]
