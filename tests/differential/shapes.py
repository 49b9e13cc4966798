# SPDX-License-Identifier: GPL-2.0-or-later
"""The kinds of cluster on which requests are tried."""
from typing import NamedTuple


class Shape(NamedTuple):
    nodes: tuple[str, ...]
    conf: tuple[str, ...]
    # Each partition's settings, by its name. The first is the default.
    partitions: dict[str, str] = {"main": "Nodes=ALL"}
    gpu_types: tuple[str, ...] = ()
    features: tuple[str, ...] = ()

    def sandbox_options(self) -> list[str]:
        lines = list(self.conf)
        for at, (name, settings) in enumerate(self.partitions.items()):
            lines.append(f"PartitionName={name} {settings} Default={'NO' if at else 'YES'}")
        return [f"--node={node}" for node in self.nodes] + [f"--conf={line}" for line in lines]


PLAIN = "n[1-4] Sockets=2 CoresPerSocket=4 ThreadsPerCore=1 RealMemory=32000 Gres=gpu:2"
THREADS = "n[1-4] Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=32000 Gres=gpu:2"


def select(parameters: str, *more: str) -> tuple[str, ...]:
    return (f"SelectTypeParameters={parameters}", *more)


SHAPES = {
    "cores": Shape((PLAIN,), select("CR_Core_Memory", "DefMemPerCPU=2000")),
    "threads": Shape((THREADS,), select("CR_Core_Memory", "DefMemPerCPU=1000")),
    "cpus": Shape((THREADS,), select("CR_CPU_Memory", "DefMemPerNode=4000")),
    "one_task_per_core": Shape(
        (THREADS,), select("CR_Core_Memory,CR_ONE_TASK_PER_CORE", "DefMemPerCPU=1000")),
    "sockets": Shape((PLAIN,), select("CR_Socket_Memory", "DefMemPerCPU=2000")),
    "linear": Shape((PLAIN,), ("SelectType=select/linear", *select("CR_Memory", "DefMemPerCPU=2000"))),
    "memory_maximum": Shape((PLAIN,), select("CR_Core_Memory", "DefMemPerCPU=2000", "MaxMemPerCPU=4000")),
    "threads_and_memory": Shape(
        ("n[1-4] Sockets=2 CoresPerSocket=8 ThreadsPerCore=2 RealMemory=128000 Gres=gpu:4",),
        select("CR_Core_Memory", "DefMemPerCPU=2000", "MaxMemPerCPU=4000")),
    "gpu_defaults": Shape(
        (PLAIN,), select("CR_Core_Memory", "DefMemPerCPU=1000"),
        {"main": "Nodes=ALL DefCpuPerGPU=3 DefMemPerGPU=9000"}),
    "partitions": Shape(
        (PLAIN,), select("CR_Core_Memory"),
        {"main": "Nodes=ALL DefMemPerCPU=1500 MaxNodes=3 MaxCPUsPerNode=6",
         "whole": "Nodes=n[1-3] OverSubscribe=EXCLUSIVE DefMemPerCPU=2000",
         "wide": "Nodes=ALL MinNodes=2 MaxMemPerNode=16000 DefMemPerNode=3000",
         "gpu": "Nodes=ALL MaxMemPerNode=20000 DefMemPerGPU=9000",
         "both": "Nodes=ALL MaxMemPerNode=20000 DefMemPerCPU=3000 DefMemPerGPU=9000",
         "bare": "Nodes=n[3-4]"}),
    "mixed": Shape(
        ("n[1-2] Sockets=1 CoresPerSocket=4 ThreadsPerCore=1 RealMemory=16000 Features=small",
         "n[3-4] Sockets=2 CoresPerSocket=4 ThreadsPerCore=1 RealMemory=32000 Gres=gpu:a100:2 Features=big",
         "n5 Sockets=2 CoresPerSocket=8 ThreadsPerCore=1 RealMemory=64000 Gres=gpu:h200:2,gpu:mig:4 "
         "Features=big"),
        select("CR_Core_Memory", "DefMemPerCPU=2000"),
        gpu_types=("a100", "h200", "mig"), features=("small", "big")),
}
