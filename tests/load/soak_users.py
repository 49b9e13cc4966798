# SPDX-License-Identifier: GPL-2.0-or-later
"""Users who submit and update at random, within the policy and against it, and check each job."""
import errno
import random
import time
from collections import Counter

import kaust
from cluster import Answer, Client

MOST_JOBS = 25
PATIENCE_SECONDS = 30
# Slurm drops some connections while it is reconfigured, with or without a plugin. Its own codes
# for that start at 1000, and 23.02 can report an earlier call's ENOENT instead.
LOST = {errno.ECONNRESET, errno.EPIPE, errno.ENOTCONN, errno.ENOENT, *range(1000, 1005), 1013,
        5004, 5005}
MINUTES = [1, 20, 21, 120, 121, 600, kaust.LONGEST_MINUTES, kaust.LONGEST_MINUTES + 1]
# Slurm would take each of these, but the policy does not leave them to the user.
DETOURS = [{"partition": "smp", "qos": "special"}, {"partition": "pool", "qos": "long"},
           {"partition": "interactive", "qos": "special"}]


class User:
    """Where no plugin governs, the user asks outright for what the policy would give."""

    def __init__(self, client: Client, group: str, is_governed: bool, seed: int) -> None:
        self.client, self.group, self.is_governed = client, group, is_governed
        self.random = random.Random(seed)
        self.jobs: dict[str, dict[str, bool]] = {}
        self.tally: Counter[str] = Counter()
        self.faults: list[str] = []
        self.slowest_seconds = 0.0

    def act(self) -> None:
        if len(self.jobs) >= MOST_JOBS:
            self.cancel(next(iter(self.jobs)))
        minutes = self.random.choice(MINUTES)
        detour = self.random.choice(DETOURS) if self.random.random() < 0.2 else {}
        if self.jobs and self.random.random() < 0.4:
            self.update(self.random.choice(list(self.jobs)), minutes, detour)
        else:
            self.submit(minutes, detour)

    def adopt(self, job: str, partition: str) -> None:
        """Takes on a job whose submission was never answered."""
        self.jobs[job] = {partition: True} if partition in ("idle", "gpu") else {}
        self.check(job)
        self.cancel(job)

    def leave(self) -> None:
        for job in list(self.jobs):
            self.cancel(job)

    def submit(self, minutes: int, detour: dict[str, str]) -> None:
        kind = {} if detour else self.random.choice([{}, {}, {}, {"idle": True}, {"gpu": True}])
        fields = {"time": minutes, "tasks": self.random.randint(1, 8), **detour}
        if "idle" in kind:
            fields["partition"] = "idle"
        if "gpu" in kind:
            fields["gres"] = "gres:gpu:1"
        answer = self.request("submit", fields, kind, must_pass=not detour)
        if answer.code == 0:
            self.jobs[answer.result] = kind
            self.check(answer.result)

    def update(self, job: str, minutes: int, detour: dict[str, str]) -> None:
        # A detour makes an idle job an ordinary one.
        detour = {} if "idle" in self.jobs[job] else detour
        self.request("update", {"id": job, "time": minutes, **detour}, self.jobs[job], must_pass=not detour)
        self.check(job)

    def request(self, verb: str, fields: dict[str, object], kind: dict[str, bool], must_pass: bool) -> Answer:
        is_too_long = fields["time"] > kaust.LONGEST_MINUTES
        if not self.is_governed:
            fields |= {"partition": "none"} if is_too_long else kaust.route(self.group, fields["time"], **kind)
        line = f"{verb} {kaust.words(fields)}"
        answer = self.ask(line)
        self.tally[f"{verb} {'refused' if answer.code else 'accepted'}"] += 1
        if answer.code != 0 and must_pass and not is_too_long:
            self.faults.append(f"'{line}' failed with code {answer.code}")
        return answer

    def check(self, job: str) -> None:
        answer = self.ask(f"show id={job}")
        if not self.is_governed:
            return
        found = dict(word.split("=", 1) for word in answer.result.split())
        minutes = int(found.get("time", 0))
        wanted = kaust.route(self.group, minutes, **self.jobs[job])
        if minutes > kaust.LONGEST_MINUTES or not wanted.items() <= found.items():
            self.faults.append(f"job {job} is '{answer.result}' (code {answer.code}), not {wanted}")

    def cancel(self, job: str) -> None:
        del self.jobs[job]
        self.ask(f"cancel id={job}")

    def ask(self, line: str) -> Answer:
        """Tries again when told to, as sbatch does, and when the answer is lost."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            answer = self.client.ask(line)
            self.slowest_seconds = max(self.slowest_seconds, (answer.end - answer.start) / 1e6)
            if answer.code != errno.EAGAIN and answer.code not in LOST:
                return answer
            if time.monotonic() > deadline:
                raise TimeoutError(f"'{line}' still fails with code {answer.code}")
            self.tally["connection lost" if answer.code in LOST else "told to try again"] += 1
            time.sleep(0.05)
