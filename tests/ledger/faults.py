# SPDX-License-Identifier: GPL-2.0-or-later
"""What happens to the cluster, once each."""
import os
import re
import signal
import subprocess
import time
from pathlib import Path

from commands import must, run, wait_until

CONF = Path(os.environ["SANDBOX_CONF_DIR"])
STATE = Path(os.environ["SANDBOX_STATE_DIR"])


def start_backup() -> None:
    with open("/etc/hosts", "a") as hosts:
        hosts.write("127.0.0.2 backup\n")
    text = re.sub(r"slurmctld\.(pid|log)", r"backup.\1", (CONF / "slurm.conf").read_text())
    (CONF / "backup.conf").write_text(text.replace("=localhost(", "=primary("))
    subprocess.Popen(["unshare", "--uts", "sh", "-c", "hostname backup; exec slurmctld -D"],
                     env=os.environ | {"SLURM_CONF": str(CONF / "backup.conf")},
                     stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    wait_until(lambda: "backup is UP" in run("scontrol", "ping").stdout, "the backup controller")


def has_sent_all() -> bool:
    return bool(re.search(r"DBD Agent queue size: 0\b", run("sdiag").stdout))


def resume_drained_nodes() -> None:
    """After a crash, slurmctld may start a job twice, and then drains its node."""
    if drained := run("sinfo", "-h", "-t", "drain", "-o", "%N").stdout.strip():
        run("scontrol", "update", f"node={drained}", "state=resume")


def node_failure() -> None:
    must("scontrol", "update", "node=n2", "state=down", "reason=test")
    time.sleep(2)
    # It may have come back by itself.
    run("scontrol", "update", "node=n2", "state=resume")


def controller_crash() -> None:
    """Slurm loses the starts and ends that it has not saved or sent, so this waits for that."""
    must("scontrol", "update", "partition=main", "state=down")
    time.sleep(3)
    wait_until(has_sent_all, "slurmdbd to catch up")
    saved = time.time()
    must("sbatch", "--hold", "--wrap", "true")
    while not any(path.stat().st_mtime > saved for path in STATE.glob("job_state")):
        time.sleep(0.01)
    os.kill(int(Path("/run/sandbox/pid/slurmctld.pid").read_text()), signal.SIGKILL)
    must("sandbox", "restart", "slurmctld")
    must("scontrol", "update", "partition=main", "state=up")


def database_outage() -> None:
    must("sandbox", "stop", "slurmdbd")
    time.sleep(8)
    must("sandbox", "start", "slurmdbd")
    wait_until(has_sent_all, "slurmdbd to catch up")


def failover() -> None:
    """Slurm 26.05 records no end for a run that the backup requeues, so nothing is preempted meanwhile."""
    must("sacctmgr", "-i", "modify", "qos", "urgent", "set", "Preempt=")
    must("scontrol", "takeover")
    time.sleep(8)
    must("sandbox", "restart", "slurmctld")
    must("sacctmgr", "-i", "modify", "qos", "urgent", "set", "Preempt=normal")


def lost_state_files() -> None:
    must("sandbox", "stop", "slurmctld")
    stopped = time.time()
    for pattern in ("assoc_usage*", "qos_usage*", "slurmgate_totals.json"):
        for path in STATE.glob(pattern):
            path.unlink()
    # Newer releases start without those files only if they are told to, and write them anew as they stop.
    with subprocess.Popen(["slurmctld", "-D", "-i"], stderr=subprocess.DEVNULL) as once:
        wait_until(lambda: (STATE / "slurmgate_status.json").stat().st_mtime > stopped, "slurmctld -i")
        wait_until(lambda: run("sdiag").returncode == 0, "slurmctld -i to answer")
        once.terminate()
    must("sandbox", "start", "slurmctld")


def usage_reset() -> None:
    must("sacctmgr", "-i", "modify", "account", "east,west,rush,tight", "set", "RawUsage=0")


def move_and_rename() -> None:
    draft = CONF / "draft.yaml"
    draft.write_text((CONF / "slurmgate.yaml").read_text().replace(
        "lab: {parent: east", "institute: {formerly: [lab], parent: west"))
    must("slurmgate", "deploy", "--yes", draft)


CONTROLLER_OUTAGES = (controller_crash, failover, lost_state_files)
FAULTS = (node_failure, database_outage, controller_crash, usage_reset, move_and_rename, failover,
          lost_state_files, database_outage)
