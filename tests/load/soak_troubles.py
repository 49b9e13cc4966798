# SPDX-License-Identifier: GPL-2.0-or-later
"""What goes on around the controller during the soak test. Each function is one round of trouble."""
import contextlib
import itertools
import threading
import time

from cluster import KAUST, Cluster

editions = itertools.count()
outage = threading.Lock()


def fatal_during_reconfigure(cluster: Cluster) -> list[contextlib.AbstractContextManager[bool]]:
    """Locks out what this Slurm dies of, with or without a plugin: see docs/reference/releases.md."""
    if (23, 11, 0) <= cluster.version < (24, 11, 6):
        return [outage]
    if cluster.version[:2] == (25, 5):
        return [client.asking for client in cluster.clients]
    return []


def rewrite_policy(cluster: Cluster) -> None:
    policy = cluster.conf / "slurmgate.yaml"
    good = f"{KAUST.read_text()}# edition {next(editions)}\n"
    # Up to here it is a valid policy that lets everything through.
    cut = good.index("\nrules:") + 1
    with policy.open("w") as file:
        file.write(good[:cut])
        file.flush()
        time.sleep(0.4)
        file.write(good[cut:])
    time.sleep(2)
    policy.write_text(good.replace("job.time > 72h", "job.tme > 72h"))
    time.sleep(2)
    policy.write_text(good)
    time.sleep(2)


def interrupt_slurmdbd(cluster: Cluster) -> None:
    with outage:
        cluster.run("sandbox", "stop", "slurmdbd")
        time.sleep(3)
        cluster.run("sandbox", "start", "slurmdbd")
    time.sleep(10)


def reconfigure(cluster: Cluster) -> None:
    # Out of step with the policy's rounds, so that it meets each of their states.
    time.sleep(3.7)
    with contextlib.ExitStack() as held:
        for lock in fatal_during_reconfigure(cluster):
            held.enter_context(lock)
        cluster.run("sh", "-c", "scontrol reconfigure && scontrol ping")
