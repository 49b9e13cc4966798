# SPDX-License-Identifier: GPL-2.0-or-later
"""A policy as plain data, and the edits that admins make to one."""
import copy
from random import Random
from typing import Any, Callable

Policy = dict[str, Any]

GROUPS = {"g1": ["ana", "bo", "cy", "di"], "g2": ["ana", "ed"], "g3": ["flo"]}
QOS = ["short", "long", "extra"]
PARTITIONS = ["batch", "pool", "side"]
ACCOUNTS = ["physics", "chem", "arts"]
NODES = ["n[1-4]", "n[1-2]", "n[2-4]", "n3"]
ROUTE = {"name": "route", "first": [
    {"when": "job.time <= 1h", "set": {"qos": "short", "partition": "batch"}},
    {"default": {"partition": "batch"}}]}


def first_policy() -> Policy:
    return {
        "version": 1, "default_qos": "short",
        "qos": {"short": {"max_time": "2h"}, "long": {"max_time": "72h"}, "extra": {}},
        "partitions": {"batch": {"nodes": "n[1-4]", "default": True}, "pool": {"nodes": "n[2-4]"},
                       "side": {"nodes": "n[1-2]"}},
        "accounts": {"science": {}, "physics": {"groups": ["g1"], "parent": "science"},
                     "chem": {"groups": ["g2"]}, "arts": {"groups": ["g3"], "users": ["bo"]}}}


def set_or_drop(dice: Random, entry: dict[str, Any], choices: dict[str, list[Any]]) -> None:
    key = dice.choice(list(choices))
    if key in entry and key != "nodes" and dice.random() < 0.5:
        del entry[key]
    else:
        entry[key] = dice.choice(choices[key])


def some_of(dice: Random, names: list[str], always: list[str]) -> list[str]:
    return sorted({*always, dice.choice(names), *(name for name in names if dice.random() < 0.5)})


def edit_qos(dice: Random, policy: Policy) -> None:
    set_or_drop(dice, policy["qos"][dice.choice(list(policy["qos"]))], {
        "max_time": ["1h", "4h", "72h"], "priority": [1, 50], "max_cores_per_job": [2, 8],
        "max_cores_per_user": [4, 12], "max_nodes_per_job": [1, 2], "min_cores_per_job": [2],
        "bank": [{"core_hours": 5}, {"core_hours": 5000}]})


def edit_partition(dice: Random, policy: Policy) -> None:
    name = dice.choice(list(policy["partitions"]))
    set_or_drop(dice, policy["partitions"][name], {
        "nodes": NODES, "max_time": ["1h", "24h"], "default_time": ["20m"], "priority_tier": [1, 5],
        "qos": [some_of(dice, list(policy["qos"]), ["short"] if name == "batch" else [])],
        "accounts": [some_of(dice, ACCOUNTS, [])], "max_cores_per_user": [4], "max_mem_per_node": ["2G"],
        "default_mem_per_core": ["100M"],
        "slurm": [{"MaxNodes": 1}, {"MinNodes": 2}, {"OverTimeLimit": 5}, {"DenyQos": "long"}]})


def edit_account(dice: Random, policy: Policy) -> None:
    set_or_drop(dice, policy["accounts"][dice.choice(ACCOUNTS)], {
        "qos": [some_of(dice, list(policy["qos"]), [])], "shares": [1, 30], "parent": ["science", "root"],
        "max_cores_per_user": [2, 8], "max_cores_per_account": [6], "coordinators": [["cy"], ["ed", "flo"]],
        "budget": [{"core_hours": 5}, {"core_hours": 5000}], "allocation": [{"nodes": "n[1-2]"}]})


def narrow_qos(dice: Random, policy: Policy) -> None:
    entry = dice.choice([*policy["partitions"].values(), *(policy["accounts"][name] for name in ACCOUNTS)])
    entry["qos"] = some_of(dice, list(policy["qos"]), ["short"])


def add_or_drop_partition(dice: Random, policy: Policy) -> None:
    name = dice.choice(PARTITIONS[1:])
    if policy["partitions"].pop(name, None) is None:
        policy["partitions"][name] = {"nodes": dice.choice(NODES)}


def add_or_drop_qos(dice: Random, policy: Policy) -> None:
    name = dice.choice(QOS[1:])
    if policy["qos"].pop(name, None) is None:
        policy["qos"][name] = {}


def edit_rules(dice: Random, policy: Policy) -> None:
    set_or_drop(dice, policy, {"rules": [[ROUTE]], "exceptions": [
        [{kind: name, "until": until, "reason": "ticket", "qos": [dice.choice(list(policy["qos"]))]}]
        for kind, name in (("user", "ana"), ("group", "g1"), ("account", "arts"))
        for until in ("2001-01-01", "2099-01-01")]})


EDITS: list[Callable[[Random, Policy], None]] = [
    edit_qos, edit_qos, edit_partition, edit_partition, edit_partition, edit_account, edit_account,
    narrow_qos, narrow_qos, add_or_drop_partition, add_or_drop_partition, add_or_drop_qos, edit_rules]


def edited(dice: Random, policy: Policy) -> Policy:
    """The result differs, but need not be valid."""
    changed = copy.deepcopy(policy)
    while changed == policy:
        dice.choice(EDITS)(dice, changed)
    return changed
