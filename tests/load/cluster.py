# SPDX-License-Identifier: GPL-2.0-or-later
"""A sandbox cluster under load, for the benchmarks and the soak test."""
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

SOURCE = Path(__file__).resolve().parents[2]
KAUST = SOURCE / "etc/examples/kaust.yaml"
KAUST_NODES = ["--cores", "128", "--node", "n7 Gres=gpu:2", "--node", "n8 RealMemory=64000"]
# The sandbox schedules at once, to keep tests short. A busy site does not, and forgets jobs soon.
BUSY_SITE = ["--conf", "SchedulerParameters=batch_sched_delay=3", "--conf", "MinJobAge=2",
             "--conf", "MaxJobCount=500000"]


class Answer(NamedTuple):
    code: int
    start: int
    end: int
    result: str


def wait_until(condition: Callable[[], object], what: str, seconds: float = 300) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.1)


class Client:
    """One client.cpp, which stays up between requests."""

    def __init__(self, command: list[str]) -> None:
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        stderr=subprocess.DEVNULL, text=True)
        self.asking = threading.Lock()

    def send(self, requests: list[str]) -> None:
        """At most a pipe's worth, which is about 1,000."""
        self.process.stdin.write("".join(request + "\n" for request in requests))
        self.process.stdin.flush()

    def receive(self) -> Answer:
        line = self.process.stdout.readline()
        if not line:
            raise RuntimeError("a client has died")
        code, start, end, result = line.rstrip("\n").split(" ", 3)
        return Answer(int(code), int(start), int(end), result)

    def ask(self, request: str) -> Answer:
        with self.asking:
            self.send([request])
            return self.receive()

    def ask_all(self, requests: list[str]) -> list[Answer]:
        answers = []
        for start in range(0, len(requests), 500):
            batch = requests[start:start + 500]
            self.send(batch)
            answers += [self.receive() for _ in batch]
        return answers


class Cluster:
    """Takes slurmgate-sandbox's options. It ends with its `with` block, or with this process."""

    def __init__(self, build: Path, *options: object) -> None:
        self.top = Path(tempfile.mkdtemp(prefix="slurmgate-load.", dir="/tmp"))
        self.top.chmod(0o755)
        self.clients: list[Client] = []
        for tool in ("load_client", "job_submit_probe.so", "libnss_many.so.2"):
            shutil.copy(build / "tests/load" / tool, self.top)
            (self.top / tool).chmod(0o755)
        self.sandbox = subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", build / "bin/slurmgate-sandbox", *map(str, options),
             "--", "sh", "-c", "env -0; echo; echo ready; exec cat"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, umask=0o022,
            env={"PATH": os.environ["PATH"], "LD_LIBRARY_PATH": str(self.top),
                 **{name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}})
        settings = "".join(iter(lambda: self.sandbox.stdout.readline() or self._failed(), "ready\n"))
        self.environment = dict(entry.split("=", 1) for entry in settings.split("\0") if "=" in entry)
        self.init = self._child_of(self._child_of(self.sandbox.pid))
        self.conf, self.log, self.prefix = (
            self.path(self.environment[f"SANDBOX_{name}"]) for name in ("CONF_DIR", "LOG_DIR", "PREFIX"))
        shutil.copy(self.top / "job_submit_probe.so", self.prefix / "lib/slurmgate")
        self.version = tuple(map(int, re.findall(r"\d+", self.run("sinfo", "--version"))[:3]))

    def _failed(self) -> str:
        shutil.rmtree(self.top)
        raise RuntimeError("the sandbox did not start")

    @staticmethod
    def _child_of(pid: int) -> int:
        return int(subprocess.check_output(["pgrep", "-P", str(pid)]))

    def __enter__(self) -> "Cluster":
        return self

    def __exit__(self, error_type: type | None, *_: object) -> None:
        if error_type:
            self.print_log()
        self.sandbox.terminate()
        self.sandbox.wait()
        shutil.rmtree(self.top)

    def path(self, inside: str) -> Path:
        return Path(f"/proc/{self.init}/root{inside}")

    def command(self, user: str, *words: object) -> list[str]:
        return ["nsenter", "--target", str(self.init), "--mount", "--pid", "--net", "--uts", "--ipc",
                "--root", "env", "-i", "--chdir", "/", *(f"{k}={v}" for k, v in self.environment.items()),
                "sandbox", "as", user, *map(str, words)]

    def run(self, *words: object, user: str = "root", stdin: str = "") -> str:
        done = subprocess.run(self.command(user, *words), input=stdin, capture_output=True, text=True,
                              timeout=900)
        if done.returncode != 0:
            raise RuntimeError(f"{words[0]} failed: {done.stdout[-2000:]}{done.stderr[-2000:]}")
        return done.stdout

    def client(self, user: str) -> Client:
        self.clients.append(Client(self.command(user, self.top / "load_client")))
        return self.clients[-1]

    def use_plugins(self, names: str) -> None:
        """Restarts the controller with this JobSubmitPlugins."""
        fragment = self.conf / "slurmgate.conf"
        fragment.write_text(re.sub(r"(?m)^#?JobSubmitPlugins=.*",
                                   f"JobSubmitPlugins={names}" if names else "#JobSubmitPlugins=",
                                   fragment.read_text()))
        self.run("sandbox", "restart", "slurmctld")

    def settle_once(self) -> None:
        """The sandbox settles six times as often as a real controller, which would weigh on the figures."""
        self.run("sandbox", "stop", "settle")
        self.run("slurmgate", "settle")

    def controller(self) -> Path:
        """Its directory in /proc. From Slurm 23.11 a reconfigure gives it a new one."""
        return self.path("/proc/" + self.path("/run/sandbox/pid/slurmctld.pid").read_text().strip())

    def controller_bytes(self, field: str) -> int:
        """VmRSS or VmHWM."""
        return 1024 * int(re.search(rf"{field}:\s*(\d+)", (self.controller() / "status").read_text())[1])

    def print_log(self) -> None:
        log = (self.log / "slurmctld.stderr").read_text(errors="replace").splitlines()
        print(*[line for line in log if "_slurm_rpc_" not in line][-40:], sep="\n", file=sys.stderr)

    def count_in_log(self, text: str) -> int:
        return (self.log / "slurmctld.log").read_text(errors="replace").count(text)

    def take_notes(self, name: str) -> list[int]:
        """What probe.cpp has noted since the last call."""
        notes = self.log / "probe"
        lines = [line.split() for line in notes.read_text().splitlines()]
        notes.unlink()
        return [int(figure) for what, figure in lines if what == name]
