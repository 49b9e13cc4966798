# SPDX-License-Identifier: GPL-2.0-or-later
"""Finds the plugin's functions that a submission runs, for the linker to put side by side."""
import os
import signal
import subprocess
import tempfile
from pathlib import Path

from cluster import KAUST, SOURCE, Client, Cluster, wait_until
from ledger import budget_of_years
from submission import MIX, accepted, cancel, kaust_cluster, submissions


def controller_pid(cluster: Cluster) -> str:
    """As seen from outside the sandbox."""
    return subprocess.check_output(["pgrep", "--ns", str(cluster.init), "--nslist", "pid", "slurmctld"],
                                   text=True).split()[0]


def profile(cluster: Cluster, client: Client) -> set[str]:
    cancel(client, accepted(client.ask_all(submissions(MIX, 100))))
    with tempfile.TemporaryDirectory() as folder:
        samples = os.path.join(folder, "perf.data")
        with subprocess.Popen(["perf", "record", "--quiet", "--event=cpu-clock", "--freq=15000",
                               "--output", samples, "--pid", controller_pid(cluster)]) as perf:
            for _ in range(10):
                cancel(client, accepted(client.ask_all(submissions(MIX, 500))))
            perf.send_signal(signal.SIGINT)
        report = subprocess.check_output(
            ["perf", "report", "--input", samples, "--stdio", "--quiet", "--no-demangle",
             "--dsos=job_submit_slurmgate.so", "--fields=sym"], text=True)
    # The compiler's copies of a function add a suffix, such as .isra.0.
    symbols = {line.split()[-1].split(".")[0] for line in report.splitlines() if line.strip()}
    return {name for name in symbols if name.isidentifier()}


def rewrite(build: Path) -> None:
    """Those that only a budget needs come last."""
    with kaust_cluster(build) as cluster:
        cluster.run("sandbox", "stop", "settle")
        client = cluster.client("ana")
        plain = profile(cluster, client)
        loads = cluster.count_in_log("slurmgate: loaded")
        (cluster.conf / "slurmgate.yaml").write_text(
            KAUST.read_text().replace("grp1: {", f"grp1: {{{budget_of_years('core_hours')}, ", 1))
        wait_until(lambda: cluster.count_in_log("slurmgate: loaded") > loads, "the policy to load")
        cluster.settle_once()
        names = sorted(plain) + sorted(profile(cluster, client) - plain)
    if not plain:
        raise RuntimeError("perf found none of the plugin's functions")
    (SOURCE / "job_submit/hot_functions.txt").write_text("".join(name + "\n" for name in names))
