# SPDX-License-Identifier: GPL-2.0-or-later
"""Decides the cases with no cluster: submissions by `explain`, updates by `test`."""

import json
import shlex
import subprocess
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml

from recorded import SCRIPT, CannotRun, Case, Outcome, Site, expected_changes, spelled


def slurmgate(*words: str | Path, directory: Path | None = None) -> dict[str, Any]:
    command = ["slurmgate", words[0], "--json", *words[1:]]
    done = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)
    try:
        document: dict[str, Any] = json.loads(done.stdout)
    except json.JSONDecodeError as error:
        raise CannotRun(f"slurmgate {words[0]} failed: {done.stderr}") from error
    return document


def complaints(document: dict[str, Any]) -> list[str]:
    return [item["message"] for item in document["diagnostics"]] or [document.get("error", "")]


def check(policy: Path) -> None:
    document = slurmgate("check", "-f", policy)
    if not document.get("valid"):
        raise CannotRun(f"{policy} is not a valid policy: {'; '.join(complaints(document))}")


def cluster_file(site: Site) -> str:
    users = {
        name: {key: value for key, value in asdict(user).items() if value or key == "groups"}
        for name, user in site.users.items()
    }
    partitions = {"partitions": site.partitions} if site.partitions else {}
    return json.dumps({"format": 1, "users": users, **partitions})


def submit(case: Case, policy: Path, scratch: Path) -> Outcome:
    options = ["-f", policy, "--cluster", "cluster.json", "--user", case.user]
    document = slurmgate("explain", *options, "--", *shlex.split(case.command), directory=scratch)
    if "verdict" not in document:
        return Outcome("error", messages=complaints(document))
    changes = {key: spelled(value) for key, value in document["changes"].items()}
    return Outcome(document["verdict"], changes, document["messages"])


def with_only_test(policy: Path, test: dict[str, Any]) -> str:
    # The text is cut, since loading and dumping would respell values such as 1:00:00.
    text = policy.read_text(encoding="utf-8-sig")
    for key, value in yaml.compose(text).value:
        if key.value.lower() == "tests":
            text = text[: key.start_mark.index] + text[value.end_mark.index :]
    return f"{text}\ntests: [{json.dumps(test)}]\n"


def update(case: Case, policy: Path, scratch: Path) -> Outcome:
    """`test` confirms the recorded changes; only a live run would notice further ones."""
    test = {
        "name": "recorded update",
        "user": case.user,
        "submit": case.job,
        "update": case.command.replace("JOBID", "1"),
        "expect": {**case.changes, "warn": []},
    }
    with tempfile.TemporaryDirectory() as name:
        # The policy may name files beside it.
        for neighbour in policy.parent.iterdir():
            if neighbour != policy:
                Path(name, neighbour.name).symlink_to(neighbour)
        copy = Path(name, policy.name)
        copy.write_text(with_only_test(policy, test), encoding="utf-8")
        document = slurmgate("test", "-f", copy, "--cluster", scratch / "cluster.json")
    if "tests" not in document:
        return Outcome("error", messages=complaints(document))
    failures = next(t["failures"] for t in document["tests"] if t["name"] == test["name"])
    refusals = [line for line in failures if line.startswith("the job was refused: ")]
    warnings = [line for line in failures if line.startswith("the job was warned: ")]
    if refusals:
        return Outcome("reject", messages=refusals)
    if len(warnings) < len(failures):
        return Outcome("error", messages=failures)
    return Outcome("accept", expected_changes(case), warnings[0].split(" | ") if warnings else [])


def outcomes(site: Site, policy: Path) -> list[Outcome]:
    check(policy)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (scratch / "job.sh").write_text(SCRIPT)
        (scratch / "cluster.json").write_text(cluster_file(site))
        cases = site.cases + site.faults
        return [(update if case.job else submit)(case, policy, scratch) for case in cases]
