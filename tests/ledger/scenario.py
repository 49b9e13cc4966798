# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs inside the sandbox."""
import math
import re
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from random import Random

import faults
from commands import must, run, seconds_of, slurmgate, wait_until
from count import LOGS, Ran, Suspension, logged_runs

MOST_WAITING = 30
# Slurm 22.05 tells slurmdbd of a new job only every five seconds, and has no record of a run that is
# requeued before that. It also lengthens the record of a finished job that is requeued.
HAS_OLD_RECORDS = int(re.findall(r"\d+", must("sinfo", "--version"))[0]) < 24


class Scenario:
    def __init__(self, seed: int, jobs: int) -> None:
        self.seed, self.jobs = seed, jobs
        self.admitted = 0
        self.done: Counter[str] = Counter()
        self.suspensions: list[Suspension] = []
        self.is_over = threading.Event()
        # Slurm itself loses what it had not saved or sent when it crashes, so nobody meddles meanwhile.
        self.meddling = threading.Lock()
        self.fault = ""
        self.starts: dict[int, list[int]] = {}

    def queue(self, states: str) -> list[list[str]]:
        shown = run("squeue", "-h", "-t", states, "-o", "%i %u %D %j %M %r").stdout
        return [line.split(maxsplit=5) for line in shown.splitlines()]

    def count_waiting(self) -> int:
        faults.resume_drained_nodes()
        return sum(not re.search("BeginTime|[Hh]eld", reason) for *_, reason in self.queue("PENDING"))

    def submit_until(self, count: float, dice: Random, fault: Future[None] | None = None) -> None:
        while self.admitted < count and not (fault and fault.done() and fault.exception()):
            wait_until(lambda: self.count_waiting() <= MOST_WAITING, "room in the queue")
            for _ in range(10):
                time.sleep(0.05)
                user = dice.choices(["ana", "bo", "cy"], [40, 10, 1])[0]
                size = (["-q", "urgent", "-n", 12, "-w", "n1"] if user == "cy" else
                        dice.choice([["-n", 1], ["-n", 2], ["-N", 2]]))
                seconds = 1 if user == "cy" else dice.choices([1, 2, 12], [8, 3, 1])[0]
                # A preemption must not requeue a job of the tight budget just before an outage.
                size += ["--exclude=n1"] * (user == "bo")
                size += ["--begin=now+7"] * HAS_OLD_RECORDS
                self.admitted += run("sbatch", "-t", 1, "-o", "/dev/null", *size, "-J", seconds,
                                     "--wrap", f"sleep {seconds}", user=user).returncode == 0

    def suspend_time(self, job: str) -> int | None:
        found = re.search(r"SuspendTime=(\d\S+)", run("scontrol", "show", "job", job).stdout)
        return seconds_of(found[1]) if found else None

    def suspend(self, job: str, user: str, dice: Random) -> bool:
        if run("scontrol", "suspend", job).returncode != 0:
            return False
        start = self.suspend_time(job)
        time.sleep(1.2)
        ending = dice.choice([None, None, ("scancel",), ("scontrol", "requeue")])
        is_resumed = (not ending or run(*ending, job, user=user).returncode != 0) and \
            run("scontrol", "resume", job).returncode == 0
        if start:
            end = (is_resumed and self.suspend_time(job)) or math.inf
            self.suspensions.append(Suspension(int(job), start, end))
        return True

    def prepare_shrink(self, job: str) -> bool:
        # slurmctld logs a wrong start for the later runs of a job that has shrunk, and 22.05 records no end.
        if run("scontrol", "update", f"job={job}", "Requeue=0").returncode != 0:
            return False
        start = run("squeue", "-h", "-t", "RUNNING", "-j", job, "-o", "%S").stdout.strip()
        if start:
            self.starts.setdefault(int(job), []).append(seconds_of(start))
        return bool(start)

    def meddle_once(self, dice: Random) -> None:
        action = dice.choice(["requeue", "requeue finished", "suspend", "hold", "shrink", "cancel"])
        jobs = self.queue("COMPLETED" if action == "requeue finished" else "RUNNING")
        if action == "requeue finished":
            jobs = [job for job in jobs if job[1] == "bo"]
            if HAS_OLD_RECORDS and run("slurmgate", "settle").returncode != 0:
                return
        elif HAS_OLD_RECORDS and action != "cancel":
            jobs = [job for job in jobs if job[3] == "12" and job[4] < "0:08"]
        if action == "shrink":
            # Slurm records a shrink during an outage at the small size throughout.
            jobs = [job for job in jobs if job[2] == "2" and self.fault != "database_outage"]
        if not jobs:
            return
        job, user, *_ = dice.choice(jobs)
        if action == "shrink" and not self.prepare_shrink(job):
            return
        commands = {"hold": ("scontrol", "hold", job), "cancel": ("scancel", job),
                    "shrink": ("scontrol", "update", f"job={job}", "NumNodes=1")}
        command = commands.get(action, ("scontrol", "requeue", job))
        self.done[action] += (self.suspend(job, user, dice) if action == "suspend" else
                              run(*command, user=user).returncode == 0)

    def meddle(self) -> None:
        dice = Random(f"meddle {self.seed}")
        while not self.is_over.wait(0.15):
            with self.meddling:
                self.meddle_once(dice)

    def settle(self, is_finished: threading.Event) -> None:
        dice = Random(f"settle {self.seed}")
        while not is_finished.wait(1):
            with subprocess.Popen(["slurmgate", "settle"], stdout=subprocess.DEVNULL,
                                  stderr=subprocess.DEVNULL) as one:
                try:
                    one.wait(dice.uniform(0.02, 0.4) if dice.random() < 0.3 else None)
                except subprocess.TimeoutExpired:
                    one.kill()
                    self.done["kill -9 of settle"] += 1

    def inflict(self, fault_number: int) -> None:
        fault = faults.FAULTS[fault_number]
        with self.meddling:
            self.fault = fault.__name__
            if fault in faults.CONTROLLER_OUTAGES:
                # A job that is requeued now could start before another pass has seen it.
                wait_until(lambda: run("slurmgate", "settle").returncode == 0, "a settlement")
                fault()
        if fault not in faults.CONTROLLER_OUTAGES:
            fault()
        self.fault = ""
        self.done[fault.__name__] += 1

    def play(self) -> None:
        dice = Random(f"submit {self.seed}")
        is_finished = threading.Event()
        with ThreadPoolExecutor() as threads:
            running = [threads.submit(self.meddle), threads.submit(self.settle, is_finished)]
            try:
                parts = len(faults.FAULTS) + 1
                self.submit_until(self.jobs / parts, dice)
                for number in range(parts - 1):
                    fault = threads.submit(self.inflict, number)
                    self.submit_until(self.jobs * (number + 2) / parts, dice, fault)
                    fault.result()
                self.is_over.set()
                running[0].result()
                wait_until(lambda: self.count_waiting() == 0 and all(
                    "held" in reason.lower() for *_, reason in
                    self.queue("PENDING,RUNNING,COMPLETING,SUSPENDED")), "the queue to drain")
            finally:
                self.is_over.set()
                is_finished.set()
            running[1].result()
        wait_until(lambda: run("slurmgate", "settle").returncode == 0, "the last settlement")


def used() -> dict[str, int]:
    return {one["name"]: round(next(iter(one["currencies"].values()))["used"])
            for one in slurmgate("balance", "--all")["balances"]}


def ledger_runs() -> dict[tuple[int, int], Ran]:
    return {(int(line["job"]), line["start"]): Ran(line["user"], line["cores"], line["seconds"])
            for account in ("institute", "rush", "tight")
            for line in slurmgate("statement", account, "--by", "job")["lines"] if line["seconds"] > 0}


def differences(ran: dict[tuple[int, int], Ran], jobs: int) -> list[str]:
    charged = ledger_runs()
    found = [f"job {key[0]}, started at {key[1]}: ran {ran.get(key)}, charged {charged.get(key)}"
             for key in sorted(ran.keys() | charged.keys()) if ran.get(key) != charged.get(key)]
    totals = used()
    of_user = {user: sum(one.cores * one.seconds for one in ran.values() if one.user == user)
               for user in ("ana", "cy")}
    if (totals["institute"], totals["east"] + totals["west"], totals["rush"]) != (
            of_user["ana"], of_user["ana"], of_user["cy"]) or 0 in totals.values():
        found.append(f"the totals are {totals}, and these core-seconds ran: {of_user}")
    if totals["tight"] > jobs // 10:
        found.append(f"account tight has used {totals['tight']} of {jobs // 10} tickets")
        found.append(run("slurmgate", "statement", "tight", "--by", "job", "--csv").stdout)
    must("slurmgate", "settle", "--rebuild")
    if used() != totals:
        found.append(f"--rebuild turns {totals} into {used()}")
    return found


def main(seed: int, jobs: int) -> int:
    must("sandbox", "stop", "settle")
    # Newer releases do not start after a crash unless they have saved the usage once.
    must("sandbox", "restart", "slurmctld")
    faults.start_backup()
    scenario = Scenario(seed, jobs)
    scenario.play()
    ran = logged_runs(scenario.suspensions, scenario.starts)
    found = differences(ran, jobs)
    preempted = (LOGS / "completed").read_text().count("JobState=PREEMPTED")
    print(f"seed {seed}: {scenario.admitted} jobs, {len(ran)} runs, {preempted} preempted,",
          dict(scenario.done))
    print(f"used: {used()}", *found, sep="\n")
    for job in [line.split()[1].rstrip(",") for line in found if line.startswith("job ")][:6]:
        columns = "jobid,state,submit,start,end,suspended,alloccpus"
        print(run("sacct", "-DXP", "-j", job, "-o", columns).stdout)
        print(run("grep", "-hw", f"JobId={job}", LOGS / "completed", LOGS / "slurmctld.log",
                  LOGS / "backup.log").stdout)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), int(sys.argv[2])))
