# SPDX-License-Identifier: GPL-2.0-or-later
"""Decides the cases with the real plugin, real clients and the cases' users, in a sandbox.

A job's record mixes the plugin's edits with Slurm's defaults, so probe.lua writes down the request
as it leaves the plugin. Each case runs under the policy and under an empty one, and what differs
is the policy's doing.
"""

import os
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from recorded import SCRIPT, CannotRun, Case, Changes, Outcome, Site

# NO_VAL16 and NO_VAL.
UNSET = {"65534", "4294967294"}


@dataclass(frozen=True)
class Observation:
    # None if the request did not get past the plugin.
    request: Changes | None
    said: list[str]


def partition_lines(site: Site) -> list[str]:
    # A file that lists no partitions has those that its cases end up in.
    partitions = site.partitions or {
        name: {}
        for case in site.cases
        for name in case.changes.get("partition", "main").split(",")
    }
    has_default = any(keys.get("default") for keys in partitions.values())
    lines = [] if has_default else ["PartitionName=unrouted Nodes=ALL Default=YES"]
    for name, keys in partitions.items():
        line = f"PartitionName={name} Nodes=ALL"
        for key, value in keys.items():
            text = ",".join(value) if isinstance(value, list) else "YES" if value is True else value
            line += f" {key.replace('_', '')}={text or 'NO'}"
        lines.append(line)
    return lines


def needs_database(site: Site) -> bool:
    return any(user.accounts for user in site.users.values())


def become_sandbox(site: Site, policy: Path, command: list[str]) -> NoReturn:
    words = ["slurmgate-sandbox", "-f", str(policy)]
    words += ["--node", "n1 CPUs=128 RealMemory=4000000 Gres=gpu:8"]
    # A newer slurmctld does not start while a partition names a QOS that the database lacks.
    lines = [re.sub(r" (allow|deny)qos=\S+", "", line) for line in partition_lines(site)]
    if site.licenses:
        lines.append("Licenses=" + ",".join(f"{k}:{count}" for k, count in site.licenses.items()))
    for line in lines:
        words += ["--conf", line]
    for name, user in site.users.items():
        if name != "root":
            words += ["--user", f"{name}:{','.join(user.groups)}".rstrip(":")]
    if not needs_database(site):
        words.append("--no-accounting")
    os.execvp(words[0], [*words, "--", *command])


def run(*words: str, directory: str | None = None) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(words, cwd=directory, stdin=subprocess.DEVNULL, capture_output=True,
                              text=True, timeout=90, check=False)
    except subprocess.TimeoutExpired as error:
        raise CannotRun(str(error)) from error


def must(*words: str) -> None:
    done = run(*words)
    if done.returncode != 0:
        raise CannotRun(f"{shlex.join(words)} failed: {done.stdout}{done.stderr}")


def make_associations(site: Site) -> None:
    users = site.users.values()
    qos = {user.default_qos for user in users if user.default_qos}
    for keys in site.partitions.values():
        qos.update(keys.get("allow_qos", []), keys.get("deny_qos", []))
    if qos - {"normal"}:
        must("sacctmgr", "-i", "add", "qos", ",".join(qos - {"normal"}))
    must("sacctmgr", "-i", "add", "account", ",".join({a for user in users for a in user.accounts}))
    for name, user in site.users.items():
        if not user.accounts:
            continue
        words = [f"account={','.join(user.accounts)}"]
        words.append(f"defaultaccount={user.default_account or user.accounts[0]}")
        if user.default_qos:
            words += [f"qos={','.join(qos)}", f"defaultqos={user.default_qos}"]
        must("sacctmgr", "-i", "add", "user", name, *words)


def read_request(text: str) -> Changes:
    pairs = (line.partition("=") for line in text.splitlines())
    request: Changes = {key: value for key, _, value in pairs if value not in UNSET}
    shared = request.pop("shared", None)
    request["exclusive"] = str(shared == "0").lower()
    request["oversubscribe"] = str(shared == "1").lower()
    if minutes := request.get("time"):
        request["time"] = str(int(minutes) * 60)
    if requeue := request.get("requeue"):
        request["requeue"] = str(requeue != "0").lower()
    # `nodes` stands for both bounds while they are equal.
    if request.get("max_nodes") == request.get("nodes"):
        request.pop("max_nodes", None)
    return request


def observe(case: Case, record: Path) -> Observation:
    home = os.environ["SANDBOX_HOME_DIR"]
    home = home if case.user == "root" else f"{home}/{case.user}"
    Path(home, "job.sh").write_text(SCRIPT)
    Path(home, "job.sh").chmod(0o755)
    command = case.command
    if case.job:
        client, *options = shlex.split(case.job)
        held = run("sandbox", "as", case.user, client, "--parsable", *options, directory=home)
        if held.returncode != 0:
            raise CannotRun(f"could not queue '{case.job}', which must be held: {held.stderr}")
        command = command.replace("JOBID", held.stdout.strip())
    record.unlink(missing_ok=True)
    done = run("sandbox", "as", case.user, *shlex.split(command), directory=home)
    request = read_request(record.read_text()) if record.exists() else None
    return Observation(request, [] if case.job and request else done.stderr.splitlines())


def compare(plain: Observation, judged: Observation) -> Outcome:
    if plain.request is None:
        return Outcome("error", messages=["it fails under an empty policy too", *plain.said])
    messages = [line for line in judged.said if line not in plain.said]
    if judged.request is None:
        return Outcome("reject", messages=messages)
    changes = {
        key: judged.request.get(key)
        for key in plain.request.keys() | judged.request.keys()
        if plain.request.get(key) != judged.request.get(key)
    }
    return Outcome("accept", changes, messages)


def outcomes(site: Site) -> list[Outcome]:
    """Runs inside the sandbox, as root."""
    conf = Path(os.environ["SANDBOX_CONF_DIR"])
    record = Path(os.environ["SANDBOX_STATE_DIR"], "probed_request")
    if needs_database(site):
        make_associations(site)
    kept = re.sub(r"(?m)^PartitionName=.*\n", "", (conf / "slurm.conf").read_text())
    (conf / "slurm.conf").write_text(kept + "\n".join(partition_lines(site)) + "\n")
    probe = Path(__file__).with_name("probe.lua").read_text()
    (conf / "job_submit.lua").write_text(probe.replace("@RECORD@", str(record)))
    (conf / "job_submit.lua").chmod(0o644)
    fragment = conf / "slurmgate.conf"
    fragment.write_text(re.sub(r"(?m)^JobSubmitPlugins=\S+", r"\g<0>,lua", fragment.read_text()))
    must("sandbox", "restart", "slurmctld")
    judged = [observe(case, record) for case in site.cases + site.faults]

    (conf / "slurmgate.yaml").write_text("version: 1\n")
    must("sandbox", "restart", "slurmctld")
    plain = [observe(case, record) for case in site.cases + site.faults]
    return [compare(*pair) for pair in zip(plain, judged)]
