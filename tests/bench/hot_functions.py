# SPDX-License-Identifier: GPL-2.0-or-later
"""Finds the plugin's functions that a submission runs, for the linker to put side by side."""
import os
import signal
import subprocess
import tempfile
from pathlib import Path

from cluster import SOURCE, Cluster
from submission import MIX, accepted, cancel, kaust_cluster, submissions


def controller_pid(cluster: Cluster) -> str:
    """As seen from outside the sandbox."""
    return subprocess.check_output(["pgrep", "--ns", str(cluster.init), "--nslist", "pid", "slurmctld"],
                                   text=True).split()[0]


def rewrite(build: Path) -> None:
    with kaust_cluster(build) as cluster, tempfile.TemporaryDirectory() as folder:
        samples = os.path.join(folder, "perf.data")
        client = cluster.client("ana")
        cancel(client, accepted(client.ask_all(submissions(MIX, 100))))
        with subprocess.Popen(["perf", "record", "--quiet", "--event=cpu-clock", "--freq=15000",
                               "--output", samples, "--pid", controller_pid(cluster)]) as perf:
            cancel(client, accepted(client.ask_all(submissions(MIX, 5000))))
            perf.send_signal(signal.SIGINT)
        report = subprocess.check_output(
            ["perf", "report", "--input", samples, "--stdio", "--quiet", "--no-demangle",
             "--dsos=job_submit_slurmgate.so", "--fields=sym"], text=True)
    # The compiler's copies of a function add a suffix, such as .isra.0.
    symbols = {line.split()[-1].split(".")[0] for line in report.splitlines() if line.strip()}
    names = sorted(name for name in symbols if name.isidentifier())
    if not names:
        raise RuntimeError("perf found none of the plugin's functions")
    (SOURCE / "job_submit/hot_functions.txt").write_text("".join(name + "\n" for name in names))
