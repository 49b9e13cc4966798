# SPDX-License-Identifier: GPL-2.0-or-later
"""What a large site costs: in the hook, and when its policy is loaded."""
import shutil
import statistics
from collections.abc import Callable, Iterator
from pathlib import Path

import kaust
from cluster import KAUST, Client, Cluster, wait_until
from figures import Row, take_turns
from submission import MIX, SITE, accepted, cancel, hook_rows, hook_times, kaust_cluster, submissions

USERS_PER_ACCOUNT = 20
ACTIVE_USERS = 250
FIRST_UID = 1_000_000  # see many_users.c

# sacctmgr would take many minutes. Slurm 22.05 keeps the tree as nested intervals.
FILL_DATABASE = """
use slurm_acct_db;
select rgt into @end from sandbox_assoc_table where acct = 'root' and user = '';
select qos, def_qos_id into @qos, @default from sandbox_assoc_table where acct = 'grp1' and user = '';
insert into acct_table (creation_time, name, description, organization)
    select 0, concat('a', seq), '', '' from seq_0_to_{last_account};
insert into user_table (creation_time, name) select 0, concat('u', seq) from seq_0_to_{last_user};
insert into sandbox_assoc_table (creation_time, acct, parent_acct, lft, rgt, qos, def_qos_id)
    select 0, concat('a', seq), 'root', @end + seq * {width}, @end + (seq + 1) * {width} - 1, @qos, @default
    from seq_0_to_{last_account};
insert into sandbox_assoc_table (creation_time, acct, user, is_def, lft, rgt)
    select 0, concat('a', seq div {each}), concat('u', seq), seq mod {default_step} = 0,
           @end + (seq div {each}) * {width} + (seq mod {each}) * 2 + 1,
           @end + (seq div {each}) * {width} + (seq mod {each}) * 2 + 2
    from seq_0_to_{last_user};
update sandbox_assoc_table set rgt = @end + ({last_account} + 1) * {width} where acct = 'root' and user = '';
"""


def fill_database(cluster: Cluster, accounts: int, each: int, default_step: int) -> None:
    """Adds accounts like grp1, with `each` users. Leaves slurmctld stopped."""
    cluster.run("sandbox", "stop", "slurmctld")
    cluster.run("mariadb", "--no-defaults", "--socket=/run/mysqld/mysqld.sock", stdin=FILL_DATABASE.format(
        last_account=accounts - 1, last_user=accounts * each - 1, each=each, width=2 * each + 2,
        default_step=default_step))
    cluster.run("sandbox", "restart", "slurmdbd")


def with_accounts(lines: list[str]) -> str:
    return KAUST.read_text().replace("  acct1:", "".join(f"  {line}\n" for line in lines) + "  acct1:", 1)


def grow(cluster: Cluster, users: int) -> Callable[[str], list[float]]:
    """Gives the site an account with a budget for each 20 users, and a queued job for each 10.

    Returns what times a round of a plugin's hook.
    """
    accounts = users // USERS_PER_ACCOUNT
    cluster.path("/etc/nsswitch.conf").write_text("passwd: many files\ngroup: files\nhosts: files\n")
    # Slurm scans all users for each default account as it starts, so only those who will submit have one.
    fill_database(cluster, accounts, USERS_PER_ACCOUNT, default_step=10)
    (cluster.conf / "slurmgate.yaml").write_text(
        with_accounts([f"a{n}: {{budget: {{core_hours: 100000000}}}}" for n in range(accounts)]))
    shutil.copy(SITE / "kaust.lua", cluster.conf / "job_submit.lua")
    cluster.use_plugins("probe")
    cluster.settle_once()

    def jobs_of(plugin: str, count: int, step: int) -> list[str]:
        return [f"submit {kaust.words(MIX[n % len(MIX)])} comment={plugin} user={FIRST_UID + n * step % users}"
                for n in range(count)]

    client = cluster.client("root")
    accepted(client.ask_all(jobs_of("slurmgate", users // 10, 10)))
    return lambda plugin: hook_times(cluster, client, plugin, jobs_of(plugin, 500, users // ACTIVE_USERS))


def scale(build: Path, rounds: int) -> Iterator[Row]:
    with kaust_cluster(build) as large, kaust_cluster(build) as small:
        in_large, in_small = grow(large, 100_000), grow(small, 10_000)
        ours, tenth, lua = take_turns(rounds, lambda: in_large("slurmgate"), lambda: in_small("slurmgate"),
                                      lambda: in_large("lua"))
    yield from hook_rows("time in the hook at 100,000 users, against a tenth", ours, tenth, at_most=1.2)
    yield from hook_rows("time in the hook at 100,000 users, against Lua", ours, lua, at_most=0.5)


def loader_seconds(cluster: Cluster) -> float:
    """The processor time of the thread that loads policies."""
    threads = (cluster.controller() / "task").iterdir()
    loader = next(thread for thread in threads if is_loader(thread))
    return int((loader / "schedstat").read_text().split()[0]) / 1e9


def is_loader(thread: Path) -> bool:
    try:
        return (thread / "comm").read_text() == "slurmgate-load\n"
    except OSError:  # slurmctld's threads come and go
        return False


def waits_until(client: Client, is_done: Callable[[], bool]) -> list[float]:
    """Submits without a pause, and gives each submission's milliseconds."""
    answers = []
    while not is_done():
        answers += accepted(client.ask_all(submissions(MIX, 50)))
    cancel(client, answers)
    return [(answer.end - answer.start) / 1000 for answer in answers]


def with_20000_users(line: str) -> str:
    return with_accounts([
        f"a{account}:\n    users:\n" + "\n".join(
            "      " + line.format(f"user{account * USERS_PER_ACCOUNT + n}") for n in range(USERS_PER_ACCOUNT))
        for account in range(20_000 // USERS_PER_ACCOUNT)])


def loading(build: Path, rounds: int) -> Iterator[Row]:
    large = with_20000_users("{}: {{shares: 10, max_cores: 64}}")
    policies = {"20,000 users by name": with_20000_users("- {}"), "20,000 users with two settings each": large}

    with kaust_cluster(build) as cluster:
        client = cluster.client("ana")

        def save(text: str) -> Callable[[], bool]:
            loaded = cluster.count_in_log("slurmgate: loaded")
            (cluster.conf / "slurmgate.yaml").write_text(text)
            return lambda: cluster.count_in_log("slurmgate: loaded") > loaded

        def cost(text: str) -> tuple[float, float]:
            # Afresh, or memory that the last round freed would hide the growth.
            wait_until(save(KAUST.read_text() + "# small\n"), "the policy to load")
            cluster.use_plugins("slurmgate")
            seconds, size = loader_seconds(cluster), cluster.controller_bytes("VmRSS")
            wait_until(save(text), "the policy to load")
            return loader_seconds(cluster) - seconds, (cluster.controller_bytes("VmHWM") - size) / 1e6

        count = max(rounds // 4, 2)
        for name, text in policies.items():
            seconds, megabytes = zip(*(cost(text) for _ in range(count)))
            yield Row(f"loading {name}, processor time", "s", seconds, at_most=0.5)
            yield Row("the same, peak memory", "MB", megabytes, at_most=50)
        edits = iter(range(1_000_000))
        during = take_turns(count, *(
            lambda text=text: waits_until(client, save(f"{text}# {next(edits)}\n"))
            for text in (large, KAUST.read_text())))

    for name, summary in (("mean", statistics.fmean), ("slowest", max)):
        yield Row(f"a submission meanwhile, against a small load, {name}", "ms",
                  *([*map(summary, side)] for side in during))
