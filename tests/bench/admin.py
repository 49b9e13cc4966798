# SPDX-License-Identifier: GPL-2.0-or-later
"""How `plan`, `balance --all` and `metrics` grow with the accounts and the queue."""
from collections.abc import Iterator
from pathlib import Path

from cluster import BUSY_SITE, Cluster
from figures import Row, take_turns
from size import fill_database
from submission import accepted

SUBMITTERS = 20
# Prints the microseconds of one run. `plan` exits with 1 on a difference.
TIMER = ('start=${EPOCHREALTIME/./}; "$@" >/dev/null; (($? < 2)) || exit;'
         ' echo $((${EPOCHREALTIME/./} - start))')
COMMANDS = {"`plan`": ("plan",), "`plan` of a new QOS limit": ("plan", "-f", "draft.yaml"),
            "`balance --all`": ("balance", "--all"), "`metrics`": ("metrics",)}
SETTINGS = ("AccountingStorageEnforce=associations,limits,qos,safe", "PriorityType=priority/multifactor",
            "MessageTimeout=100", "PartitionName=main Nodes=ALL Default=YES State=DOWN")


def site(build: Path) -> Cluster:
    return Cluster(build, "--nodes", 1, *BUSY_SITE, *(f"--conf={line}" for line in SETTINGS),
                   *(f"--user=u{number}" for number in range(SUBMITTERS)))


def fill(cluster: Cluster, accounts: int) -> None:
    """Each account has a budget and a Unix group of one user. There are two jobs for each account."""
    others = range(SUBMITTERS, accounts)
    with cluster.path("/etc/passwd").open("a") as users, cluster.path("/etc/group").open("a") as groups:
        users.writelines(f"u{n}:x:{40000 + n}:{40000 + n}::/:/bin/false\n" for n in others)
        groups.writelines(f"u{n}:x:{40000 + n}:u{n}\n" for n in others)
    policy = "version: 1\ndefault_qos: short\nqos: {short: {max_time: 2h}}\naccounts:\n  grp1: {}\n"
    draft = cluster.conf / "draft.yaml"
    deploy = ("sh", "-c", 'cd "$SANDBOX_CONF_DIR" && slurmgate install draft.yaml && slurmgate apply --yes')
    draft.write_text(policy)
    cluster.run(*deploy)
    fill_database(cluster, accounts, each=1, default_step=1)
    cluster.run("sandbox", "start", "slurmctld")
    policy += "".join(f"  a{n}: {{groups: u{n}, budget: {{core_hours: 100000000}}}}\n"
                      for n in range(accounts))
    draft.write_text(policy)
    cluster.run(*deploy)
    cluster.settle_once()
    draft.write_text(policy.replace("2h", "1h"))
    for number in range(SUBMITTERS):
        accepted(cluster.client(f"u{number}").ask_all(["submit time=10"] * (2 * accounts // SUBMITTERS)))


def seconds(cluster: Cluster, arguments: tuple[str, ...]) -> float:
    in_conf = 'cd "$SANDBOX_CONF_DIR"; '
    return int(cluster.run("bash", "-c", in_conf + TIMER, "timer", "slurmgate", *arguments)) / 1e6


def admin(build: Path, rounds: int) -> Iterator[Row]:
    with site(build) as large, site(build) as small:
        fill(large, 5000)
        fill(small, 500)
        for name, arguments in COMMANDS.items():
            ours, baseline = take_turns(rounds, lambda: seconds(large, arguments),
                                        lambda: seconds(small, arguments))
            yield Row(f"{name} with 5,000 accounts and 10,000 jobs, against a tenth", "s", ours, baseline,
                      at_most=12)
