# SPDX-License-Identifier: GPL-2.0-or-later
"""Commands inside the sandbox."""
import json
import pwd
import subprocess
import time
from collections.abc import Callable
from datetime import datetime
from typing import Any


def run(*command: object, user: str = "root") -> subprocess.CompletedProcess[str]:
    entry = pwd.getpwnam(user)
    return subprocess.run([*map(str, command)], user=entry.pw_uid, group=entry.pw_gid, extra_groups=[],
                          cwd="/", stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300)


def must(*command: object) -> str:
    done = run(*command)
    if done.returncode != 0:
        raise RuntimeError(f"{command} failed: {done.stdout}{done.stderr}")
    return done.stdout


def slurmgate(*arguments: object) -> Any:
    return json.loads(must("slurmgate", *arguments, "--json"))


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + 90
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited for {what}\n{run('squeue').stdout}")
        time.sleep(0.2)


def seconds_of(text: str) -> int:
    return int(datetime.fromisoformat(text).timestamp())
