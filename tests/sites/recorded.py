# SPDX-License-Identifier: GPL-2.0-or-later
"""The file of recorded cases, and what it means to agree with one."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

# By sbatch's long options. Times are seconds, sizes MiB, lists are joined, and None is unset.
Changes = dict[str, str | None]

SCRIPT = "#!/bin/sh\ntrue\n"
OWN_NOTICE = re.compile(r"the site's policy (changed|dropped) your --")
POLICY_FAULT = "the site's policy could not judge"


class CannotRun(Exception):
    pass


@dataclass(frozen=True)
class Case:
    user: str
    command: str
    verdict: str
    changes: dict[str, Any] = field(default_factory=dict)
    warns: bool = False
    job: str | None = None


@dataclass(frozen=True)
class User:
    groups: list[str] = field(default_factory=list)
    accounts: list[str] = field(default_factory=list)
    default_account: str | None = None
    default_qos: str | None = None


@dataclass(frozen=True)
class Site:
    partitions: dict[str, dict[str, Any]]
    licenses: dict[str, int]
    users: dict[str, User]
    cases: list[Case]
    # What the original filter got wrong, with the wrong outcome.
    faults: list[Case]


@dataclass(frozen=True)
class Outcome:
    # accept, reject, or error if no decision was reached.
    verdict: str
    changes: Changes = field(default_factory=dict)
    messages: list[str] = field(default_factory=list)


def read_fault(keys: dict[str, Any], user: str) -> Case:
    verdict = keys["observed"].split()[0]
    return Case(user, keys["command"], verdict, keys.get("changes", {}), job=keys.get("job"))


def read_site(path: Path) -> Site:
    try:
        document = yaml.safe_load(path.read_text(encoding="utf-8-sig"))
        cluster = document.get("cluster") or {}
        site = Site(
            {name: keys or {} for name, keys in cluster.get("partitions", {}).items()},
            cluster.get("licenses", {}),
            {name: User(**(keys or {})) for name, keys in document["users"].items()},
            [Case(**keys) for keys in document["cases"]],
            [read_fault(keys, [*document["users"]][0]) for keys in document.get("oracle_bugs", [])],
        )
    except KeyError as error:
        raise CannotRun(f"{path} lacks the key {error}") from error
    except (yaml.YAMLError, AttributeError, IndexError, TypeError) as error:
        raise CannotRun(f"{path} is not a file of cases: {error}") from error
    if not site.cases:
        raise CannotRun(f"{path} has no cases")
    for number, case in enumerate(site.cases, 1):
        if case.user not in site.users:
            raise CannotRun(f"{path}: case {number}: add {case.user} to users")
        if case.verdict not in ("accept", "reject"):
            raise CannotRun(f"{path}: case {number}: a verdict is accept or reject")
    return site


def seconds(clock: str) -> int:
    match = re.fullmatch(r"(?:(\d+)-)?(\d+):(\d\d):(\d\d)", clock)
    if not match:
        raise CannotRun(f'write a time as "[DAYS-]H:MM:SS", in quotes, not as {clock}')
    return sum(int(part or 0) * unit for part, unit in zip(match.groups(), (86400, 3600, 60, 1)))


def spelled(value: Any) -> str | None:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list):
        return ",".join(value)
    return None if value is None else str(value)


def expected_changes(case: Case) -> Changes:
    changes = {key: spelled(value) for key, value in case.changes.items()}
    for key, value in changes.items():
        if value and key == "time":
            changes[key] = str(seconds(value))
        elif value and key.startswith("mem"):
            changes[key] = value.removesuffix("M")
    return changes


def verdict_of(outcome: Outcome) -> str:
    return "error" if any(POLICY_FAULT in line for line in outcome.messages) else outcome.verdict


def is_mended(fault: Case, outcome: Outcome) -> bool:
    """Whether the wrong outcome is gone. The policy's own tests hold the right one."""
    silent = Outcome(outcome.verdict, outcome.changes)
    return verdict_of(outcome) != "error" and bool(differences(fault, silent))


def differences(case: Case, outcome: Outcome) -> list[str]:
    verdict = verdict_of(outcome)
    if verdict != case.verdict:
        return [f"verdict: {verdict}, not {case.verdict}"]
    if verdict == "reject":
        return []
    expected = expected_changes(case)
    found = []
    for key in sorted(expected.keys() | outcome.changes.keys()):
        actual, wanted = outcome.changes.get(key, "untouched"), expected.get(key, "untouched")
        if actual != wanted:
            found.append(f"{key}: {actual}, not {wanted}")
    warns = any(not OWN_NOTICE.search(message) for message in outcome.messages)
    if warns != case.warns:
        found.append(f"warns: {spelled(warns)}, not {spelled(case.warns)}")
    return found
