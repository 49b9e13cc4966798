# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs inside a sandbox: sends each request for a judged user and for an exempt one, and compares."""
import json
import re
import sys
from random import Random
from typing import Iterator, NamedTuple, Optional

import cluster
import generator
from cluster import Allocation, Answer
from shapes import SHAPES, Shape

JUDGED = "ana"
EXEMPT = "bo"
# How many requests meet one partly full cluster.
BATCH = 10
UNLIMITED = 10**6


class Rules(NamedTuple):
    limits: dict[str, int]
    barred_type: Optional[str]

    def option(self) -> str:
        words = [f"{name}={limit}" for name, limit in self.limits.items()]
        return "--comment=" + " ".join(words + ([f"barred={self.barred_type}"] if self.barred_type else []))

    def allow(self, allocation: Allocation) -> bool:
        amounts = allocation.amounts()
        return (all(amounts[name] <= limit for name, limit in self.limits.items())
                and self.barred_type not in allocation.gpu_types())


def rules_near(dice: Random, shape: Shape, allocation: Optional[Allocation]) -> Rules:
    """Limits at or just beside what Slurm gave, since a wrong size shows only there."""
    amounts = allocation.amounts() if allocation else {"cores": 8, "gpus": 2, "nodes": 2, "mem": 16000}
    limits = {name: dice.choice([max(amount - 1, 0), amount, amount, amount, amount + 1, 2 * amount])
              if dice.random() < 0.5 else UNLIMITED for name, amount in amounts.items()}
    return Rules(limits, dice.choice(shape.gpu_types) if shape.gpu_types and dice.random() < 0.4 else None)


def is_complete(options: list[str], allocation: Allocation) -> bool:
    """Slurm sometimes starts a job with less than it asked for, which proves nothing."""
    given = {name: int(count) for name, count in re.findall(r"--([a-z-]+)=(?:[a-z]\w*:)?(\d+)\b(?!-)",
                                                            " ".join(options))}
    nodes = len(allocation.nodes)
    gpus = allocation.amounts()["gpus"]
    tasks = nodes if "--overcommit" in options else max(
        given.get("ntasks", nodes * given.get("ntasks-per-node", 1)), nodes)
    wanted_gpus = max(given.get("gpus", 0), given.get("gpus-per-task", 0) * given.get("ntasks", 0))
    per_task = given.get("cpus-per-task", 1)
    per_gpu = given.get("cpus-per-gpu", 0 if "cpus-per-task" in given else cluster.default_cpus_per_gpu())
    cpus = max(tasks * per_task, gpus * per_gpu)
    memory = tasks * per_task * given.get("mem-per-cpu", 0)
    idles_threads = ("--hint=nomultithread" in options or "--threads-per-core=1" in options
                     or ("--ntasks-per-core=1" in options and per_task == 1))
    threads = cluster.threads_per_core() if idles_threads else 1
    whole_tasks = sum(node.cpus // threads // per_task for node in allocation.nodes)
    return (allocation.cores >= cpus and gpus >= wanted_gpus
            and (whole_tasks >= tasks or cluster.is_linear())
            and sum(node.memory for node in allocation.nodes) >= memory
            and all(node.memory >= per_task * given.get("mem-per-cpu", 0) for node in allocation.nodes))


def with_named_option(options: list[str], said: str) -> Optional[list[str]]:
    """The request as a refusal tells the user to change it."""
    advice = re.search(r"cannot be ruled out; add (.*)", said)
    if not advice:
        return None
    if kind := re.search(r"such as (\w+)", advice[1]):
        return [re.sub(r"^(--gres=gpu:|--gpus[a-z-]*=)(?=\d)", rf"\g<1>{kind[1]}:", one) for one in options]
    added, _, dropped = advice[1].partition(" in place of ")
    names = {word.split("=")[0] for word in added.split() + dropped.split()}
    return [one for one in options if one.split("=")[0] not in names] + added.split()


class Case(NamedTuple):
    options: list[str]
    rules: Rules
    idle: Answer


def runs_within_rules(options: list[str], rules: Rules) -> bool:
    allocation = cluster.try_request(JUDGED, options + [rules.option()]).allocation
    return allocation is not None and rules.allow(allocation)


def verdict_on_advice(case: Case, given: Allocation, said: str) -> str:
    if options := with_named_option(case.options, said):
        return "cannot be bounded" if runs_within_rules(options, case.rules) else "WRONG ADVICE"
    others = ("--distribution=block:block", f"--nodes={len(given.nodes)}",
              "--nodelist=" + ",".join(node.name for node in given.nodes))
    one_helps = any(runs_within_rules(case.options + [other], case.rules) for other in others)
    return "NAMES NO OPTION" if one_helps else "no option helps"


def verdict(case: Case, unjudged: Answer, judged: Answer, is_idle: bool) -> str:
    if judged.allocation:
        return "ran" if case.rules.allow(judged.allocation) else "RAN PAST A RULE"
    given = unjudged.allocation
    if given and is_complete(case.options, given) and case.rules.allow(given):
        if "cannot be ruled out" in judged.said:
            return verdict_on_advice(case, given, judged.said) if is_idle else "did not run"
        if is_idle:
            return "WRONGLY REFUSED"
        # sbatch's manual promises a job with --gpus one on each node, and Slurm cuts any range to that.
        counts_all_gpus = any(one.startswith("--gpus=") for one in case.options)
        if counts_all_gpus and len(given.nodes) > given.amounts()["gpus"]:
            return "did not run"
        # The rules judge what an idle cluster gives, which may be more on one node.
        if case.idle.allocation and case.rules.allow(case.idle.allocation):
            return "KEPT WAITING"
    if is_idle and cluster.stays_queued(JUDGED, case.options + [case.rules.option()]):
        # Under CR_Socket a job may fit only while it cannot spread over a second socket.
        if not cluster.starts_beside_others(EXEMPT, case.options):
            return "CAN NEVER START"
    return "did not run"


def compare(case: Case, unjudged: Answer, is_idle: bool) -> dict[str, object]:
    judged = cluster.try_request(JUDGED, case.options + [case.rules.option()])
    return {"verdict": verdict(case, unjudged, judged, is_idle), "cluster": "idle" if is_idle else "busy",
            "request": " ".join(case.options), "rules": case.rules.option(), "unjudged": unjudged.allocation,
            "judged": judged.allocation, "said": judged.said}


def results(shape: Shape, dice: Random, count: int) -> Iterator[dict[str, object]]:
    for first in range(0, count, BATCH):
        cases = []
        for _ in range(min(BATCH, count - first)):
            options = generator.request(dice, shape)
            if dice.random() < 0.4:
                options.append("--qos=" + dice.choice(["small", "large", "narrow", "wide"]))
            idle = cluster.try_request(EXEMPT, options)
            cases.append(Case(options, rules_near(dice, shape, idle.allocation), idle))
            yield compare(cases[-1], idle, is_idle=True)
        others = cluster.fill_partly(dice, next(iter(shape.partitions)))
        for case in cases:
            if case.idle.allocation:
                yield compare(case, cluster.try_request(EXEMPT, case.options), is_idle=False)
        if others:
            cluster.release(*others)


if __name__ == "__main__":
    name, seed, requests = sys.argv[1:]
    for result in results(SHAPES[name], Random(f"{name} {seed}"), int(requests)):
        print(json.dumps(result), flush=True)
