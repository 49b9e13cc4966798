# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs inside a sandbox. Only Slurm's own commands say whether harm was done."""
import json
import os
import pwd
import re
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from random import Random
from typing import Any

from policy_edits import ACCOUNTS, GROUPS, PARTITIONS, QOS, Policy, edited, first_policy

# How many edits meet one queue. All its jobs must then run.
BATCH = 5
DRAFT = Path(os.environ["TMPDIR"], "draft.yaml")
GROUP_FILE = Path("/etc/group")


class Harm(Exception):
    pass


def run(*command: str, user: str = "root") -> str:
    entry = pwd.getpwnam(user)
    return subprocess.run(command, user=entry.pw_uid, group=entry.pw_gid, extra_groups=[], cwd="/",
                          stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120).stdout


def slurmgate(*arguments: str) -> dict[str, Any]:
    answer: dict[str, Any] = json.loads(run("slurmgate", *arguments, "--json"))
    return answer


def job_states() -> dict[str, str]:
    lines = run("squeue", "--all", "--array", "--noheader", "--states=all", "--format=%i %T").splitlines()
    return dict(line.split() for line in lines)


def partition_states() -> dict[str, str]:
    lines = run("sinfo", "--all", "--noheader", "--summarize", "--format=%R %a").splitlines()
    return dict(line.split() for line in lines)


def usage() -> dict[str, int]:
    lines = run("sshare", "--all", "--noheader", "--parsable2", "--format=account,user,rawusage").splitlines()
    rows = [line.strip().split("|") for line in lines]
    return {f"{user} in {account}": int(used) for account, user, used in rows if user}


def roles() -> str:
    return run("sacctmgr", "-nP", "show", "user", "di", "withcoord", "format=adminlevel,coord").strip()


class Scenario:
    def __init__(self, dice: Random):
        self.dice = dice
        self.policy: Policy = first_policy()
        self.groups = GROUP_FILE.read_text()
        self.counts: Counter[str] = Counter()
        self.story: list[str] = []
        self.running: list[str] = []
        self.closed: dict[str, str] = {}
        self.ended: set[str] = set()
        self.has_course = False
        run("sacctmgr", "-i", "add", "coordinator", "account=physics", "names=di")
        run("sacctmgr", "-i", "modify", "user", "di", "set", "adminlevel=operator")
        self.roles = roles()

    def submit(self, *options: str, script: str) -> str:
        dice = self.dice
        user = dice.choice([user for members in GROUPS.values() for user in members])
        places = PARTITIONS + ["old", "own_physics", "batch,pool"] + ["course"] * 3 * self.has_course
        maybe = [(0.6, "--partition=" + dice.choice(places)), (0.5, "--qos=" + dice.choice(QOS)),
                 (0.2, "--account=" + dice.choice(ACCOUNTS)), (0.2, "--mem=3G"), (0.15, "--nodes=2")]
        return run("sbatch", "--parsable", "--output=/dev/null", f"--time={dice.choice([10, 50, 100, 600])}",
                   f"--ntasks={dice.choice([2, 2, 4, 6])}", *options,
                   *(option for chance, option in maybe if dice.random() < chance), f"--wrap={script}",
                   user=user).strip()

    def fill_queue(self) -> None:
        if not self.has_course and self.dice.random() < 0.5:
            run("scontrol", "create", "PartitionName=course", "Nodes=n[3-4]", "DefMemPerCPU=300")
            self.has_course = True
        started = [self.submit(script="sleep 1000") for _ in range(3)]
        time.sleep(0.5)
        states = job_states()
        self.running = [job for job in started if states.get(job) == "RUNNING"]
        self.cancel([job for job in started if job and job not in self.running])
        waits = [["--hold"], ["--begin=now+1day"], ["--begin=now+1day"], ["--hold", "--array=1-2"], []]
        for _ in range(14):
            self.counts["queued jobs"] += bool(self.submit(*self.dice.choice(waits), script="true"))
        self.counts["running jobs"] += len(self.running)

    def cancel(self, jobs: list[str]) -> None:
        self.ended.update(jobs)
        if jobs:
            run("scancel", *jobs)

    def change_by_hand(self) -> None:
        name = self.dice.choice(sorted(partition_states()))
        setting = self.dice.choice(["State=DOWN", "State=DRAIN", "State=DOWN", "GraceTime=7", "LLN=YES"])
        run("scontrol", "update", f"PartitionName={name}", setting)
        self.story.append(f"by hand: {name} {setting}")
        if setting.startswith("State"):
            self.closed[name] = partition_states()[name]

    def flicker(self) -> str:
        group = self.dice.choice(list(GROUPS))
        kind, pattern, replacement = self.dice.choice([
            ("empty", rf"^({group}:[^:]*:\d+:).*", r"\1"), ("missing", rf"^{group}:.*\n", ""),
            ("short of one", rf"^({group}:[^:]*:\d+:)\w+,", r"\1"),
            ("short of most", r"^(g1:[^:]*:\d+:\w+),.*", r"\1")])
        GROUP_FILE.write_text(re.sub(pattern, replacement, self.groups, flags=re.MULTILINE))
        self.story.append(f"the directory: {group} is {kind}")
        return kind

    def valid_edit(self) -> Policy:
        while True:
            policy = edited(self.dice, self.policy)
            DRAFT.write_text(json.dumps(policy))
            if slurmgate("check", "-f", str(DRAFT))["valid"]:
                return policy

    def apply_one_edit(self) -> None:
        if self.dice.random() < 0.4:
            self.change_by_hand()
        trouble = self.flicker() if self.dice.random() < 0.3 else ""
        # It is the task of --prune to remove a single leaver.
        prune = ["--prune"] if trouble != "short of one" and self.dice.random() < 0.25 else []
        used = usage()
        policy = self.valid_edit()
        answer = slurmgate("apply", "--yes", *prune, "-f", str(DRAFT))
        GROUP_FILE.write_text(self.groups)
        self.story.append(f"apply {' '.join(prune)} {json.dumps(policy)}\n  gave {json.dumps(answer)}")
        error = answer.get("error", "")
        is_refused = error == "nothing was changed"
        if error and not is_refused and not re.fullmatch(r"\d+ parts? of the policy \w+ held back.*", error):
            raise Harm(f"apply failed: {error}")
        if not is_refused:
            self.policy = policy
            self.counts["rerouted jobs"] += len(answer["consequences"]["rerouted"])
            self.counts["reconfigures"] += answer["controller"] == "reconfigured"
        self.counts["refused" if is_refused else "applied"] += 1
        self.counts["held back"] += bool(answer.get("held_back"))
        self.check_for_harm(used)

    def check_for_harm(self, used: dict[str, int]) -> None:
        for job, state in job_states().items():
            fine = ["RUNNING"] if job in self.running else ["PENDING", "RUNNING", "COMPLETING", "COMPLETED"]
            if job not in self.ended and state not in fine:
                raise Harm(f"job {job} is {state}")
        states = partition_states()
        self.closed = {name: state for name, state in self.closed.items() if name in states}
        if opened := [name for name, state in self.closed.items() if states[name] != state]:
            raise Harm(f"partition {opened[0]} has opened")
        if self.has_course and "DefMemPerCPU=300" not in run("scontrol", "show", "partition", "course"):
            raise Harm("the partition that was made by hand is gone, or has changed")
        now = usage()
        if lost := [who for who, amount in used.items() if now.get(who, -1) < amount]:
            raise Harm(f"the usage of {lost[0]} is lost")
        if not set(re.split("[|,]", self.roles)) <= set(re.split("[|,]", roles())):
            raise Harm(f"the roles {self.roles} have become {roles()}")

    def run_all_jobs(self) -> None:
        """A job is stranded unless it runs once nothing else is in its way."""
        if stranded := slurmgate("doctor")["stranded"]:
            self.story.append(f"doctor names {stranded}")
        self.cancel(self.running)
        for name in self.closed:
            run("scontrol", "update", f"PartitionName={name}", "State=UP")
        self.closed = {}
        for line in run("squeue", "--all", "--noheader", "--states=PENDING", "--format=%F %r").splitlines():
            job, reason = line.split(" ", 1)
            if reason.startswith("JobHeld"):
                run("scontrol", "release", job)
            else:
                run("scontrol", "update", f"JobId={job}", "StartTime=now")
        deadline = time.monotonic() + 60
        while left := run("squeue", "--all", "--noheader", "--format=%i %u %P %q %a %l %D %C %T %r"):
            if time.monotonic() > deadline:
                raise Harm(f"these jobs are stranded:\n{left}")
            time.sleep(0.2)
        if stranded:
            raise Harm("doctor named jobs that could start")
        self.running = []
        self.check_for_harm({})
        if self.has_course and self.dice.random() < 0.5:
            run("scontrol", "delete", "PartitionName=course")
            self.has_course = False

    def run_batch(self, edits: int) -> None:
        self.story = []
        # Limits add up, until few jobs are accepted.
        if self.dice.random() < 0.3:
            self.policy = first_policy()
        DRAFT.write_text(json.dumps(self.policy))
        answer = slurmgate("deploy", "--yes", "--prune", "--remove-many", "--undo-hand-changes", str(DRAFT))
        self.has_course = "course" in partition_states()
        if "error" in answer:
            raise Harm(f"deploy gave {json.dumps(answer)}")
        self.fill_queue()
        for _ in range(edits):
            self.apply_one_edit()
        self.run_all_jobs()


def main(seed: int, edits: int) -> int:
    scenario = Scenario(Random(seed))
    try:
        for first in range(0, edits, BATCH):
            scenario.run_batch(min(BATCH, edits - first))
    except Harm as harm:
        print(*scenario.story, f"seed {seed}: {harm}", sep="\n")
        return 1
    counts = scenario.counts
    print(f"seed {seed}, {edits} edits:", ", ".join(f"{counts[name]} {name}" for name in sorted(counts)))
    # An apply that refuses everything does no harm either.
    return 0 if counts["applied"] > counts["refused"] and counts["rerouted jobs"] else 1


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), int(sys.argv[2])))
