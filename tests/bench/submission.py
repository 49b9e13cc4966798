# SPDX-License-Identifier: GPL-2.0-or-later
"""The time in the hook and the submissions per second, beside Lua and beside no plugin."""
import shutil
import statistics
from collections.abc import Iterator
from pathlib import Path

import kaust
from cluster import BUSY_SITE, KAUST, KAUST_NODES, Answer, Client, Cluster
from figures import Row, percentile_99, take_turns

SITE = Path(__file__).parent / "site"
# Every route of the site that a batch job of few cores can take.
MIX = [{}, {"time": 10}, {"time": 90, "tasks": 16}, {"time": 600, "tasks": 32}, {"time": 15, "tasks": 4},
       {"time": 60, "tasks": 8}, {"time": 240, "tasks": 2}, {"time": 120, "tasks": 64},
       {"time": 600, "partition": "idle"}, {"time": 60, "gres": "gres:gpu:1"}]


def routed(job: dict[str, object]) -> dict[str, object]:
    """What a user must ask for to get the same job without a plugin."""
    minutes = job.get("time", kaust.DEFAULT_MINUTES)
    return {**job, "time": minutes, **kaust.route("grp1", minutes, "partition" in job, "gres" in job)}


def submissions(jobs: list[dict[str, object]], count: int, **extra: object) -> list[str]:
    return [f"submit {kaust.words(jobs[n % len(jobs)] | extra)}" for n in range(count)]


def accepted(answers: list[Answer]) -> list[Answer]:
    if codes := {answer.code for answer in answers} - {0}:
        raise RuntimeError(f"requests were refused with the codes {codes}")
    return answers


def cancel(client: Client, answers: list[Answer]) -> None:
    accepted(client.ask_all([f"cancel id={answer.result}" for answer in answers]))


def hook_times(cluster: Cluster, client: Client, plugin: str, requests: list[str]) -> list[float]:
    cancel(client, accepted(client.ask_all(requests)))
    return [nanoseconds / 1000 for nanoseconds in cluster.take_notes(plugin)]


def hook_rows(measure: str, ours: list[list[float]], baseline: list[list[float]], at_most: float) -> Iterator[Row]:
    for name, summary in (("mean", statistics.fmean), ("99th percentile", percentile_99)):
        yield Row(f"{measure}, {name}", "µs", [*map(summary, ours)], [*map(summary, baseline)], at_most)


def kaust_cluster(build: Path) -> Cluster:
    return Cluster(build, "-f", KAUST, *KAUST_NODES, *BUSY_SITE, *kaust.USER_OPTIONS)


def require_same_routes(client: Client, plugin: str) -> None:
    for job, answer in zip(MIX, accepted(client.ask_all(submissions(MIX, len(MIX), comment=plugin)))):
        found = client.ask(f"show id={answer.result}").result
        wanted = kaust.words({key: routed(job)[key] for key in ("partition", "qos", "account", "time")})
        if not found.startswith(wanted + " "):
            raise RuntimeError(f"{plugin} made {found} of {job}, not {wanted}")


def hook(build: Path, rounds: int) -> Iterator[Row]:
    with kaust_cluster(build) as cluster:
        shutil.copy(SITE / "kaust.lua", cluster.conf / "job_submit.lua")
        cluster.use_plugins("probe")
        client = cluster.client("ana")
        plugins = ("slurmgate", "lua")
        for plugin in plugins:
            require_same_routes(client, plugin)
        ours, lua = take_turns(rounds, *(
            lambda plugin=plugin: hook_times(cluster, client, plugin, submissions(MIX, 500, comment=plugin))
            for plugin in plugins))
    yield from hook_rows("time in the hook, against Lua", ours, lua, at_most=0.5)


def rate(clients: list[Client], requests: list[str]) -> float:
    """Submissions per second, with the requests shared among the clients."""
    each = len(requests) // len(clients)
    for number, client in enumerate(clients):
        client.send(requests[number * each:][:each])
    answers = accepted([client.receive() for client in clients for _ in range(each)])
    cancel(clients[0], answers)
    return 1e6 * len(answers) / (max(a.end for a in answers) - min(a.start for a in answers))


def rate_rows(measure: str, rounds: int, at_least: float, *sides: tuple[Cluster, list[str]]) -> Iterator[Row]:
    for count, name in ((1, "1 client"), (8, "8 clients")):
        turns = [lambda clients=[cluster.client("ana") for _ in range(count)], requests=requests:
                 rate(clients, requests) for cluster, requests in sides]
        yield Row(f"{measure}, {name}", "/s", *take_turns(rounds, *turns), at_least=at_least)


def throughput(build: Path, rounds: int) -> Iterator[Row]:
    with kaust_cluster(build) as governed, kaust_cluster(build) as plain:
        governed.use_plugins("slurmgate")
        plain.use_plugins("")
        yield from rate_rows("submissions, against no plugin", 8 * rounds, 0.97,
                             (governed, submissions(MIX, 80)),
                             (plain, submissions([*map(routed, MIX)], 80)))


def lookups(build: Path, rounds: int) -> Iterator[Row]:
    options = ["-f", SITE / "budget.yaml", *BUSY_SITE, "--user", "ana:grp1"]
    with Cluster(build, *options) as governed, Cluster(build, *options) as scripted:
        shutil.copy(SITE / "budget.lua", scripted.conf / "job_submit.lua")
        governed.use_plugins("slurmgate")
        governed.settle_once()
        # Lua reads Slurm's own limit, which a settlement would lift.
        scripted.run("sandbox", "stop", "settle")
        scripted.run("sacctmgr", "-i", "modify", "account", "grp1", "set", "GrpTRESMins=cpu=6000000000")
        scripted.use_plugins("lua")
        requests = submissions([{"time": 10}], 80)
        yield from rate_rows("submissions with groups and a balance, against Lua", rounds, 3,
                             (governed, requests), (scripted, requests))
