# SPDX-License-Identifier: GPL-2.0-or-later
"""What the ledger costs: its first settlement, a pass with nothing new, and budgets in the hook."""
import datetime
import functools
import shutil
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import kaust
from cluster import BUSY_SITE, Cluster, wait_until
from figures import Row, take_turns
from size import FIRST_UID, fill_database, with_accounts
from submission import MIX, SITE, hook_times, kaust_cluster

ACCOUNTS = 5000
RUNS = 1_000_000
SECONDS_APART = 8
FILL_RUNS = """
use slurm_acct_db;
set global innodb_buffer_pool_size = 1073741824;
select min(id_assoc) into @first from sandbox_assoc_table where user like 'u%';
insert into sandbox_job_table (job_db_inx, id_job, id_assoc, id_qos, id_user, id_group, id_resv, id_wckey,
        het_job_id, het_job_offset, account, `partition`, job_name, cpus_req, nodelist, nodes_alloc, priority,
        state, state_reason_prev, time_submit, time_eligible, time_start, time_end, tres_alloc)
    select seq, seq + 1000, @first + seq mod {accounts}, 1, 0, 0, 0, 0, 0, 4294967294,
        concat('a', seq mod {accounts}), 'main', 'job', 4, 'n1', 1, 1, 3, 0, {first} + seq * {apart} - 60,
        {first} + seq * {apart} - 60, {first} + seq * {apart}, {first} + seq * {apart} + 900, '1=4,2=2000,4=1'
    from seq_1_to_{runs};
"""
# Prints the seconds and the peak kilobytes of a command.
MEASURED = ("/usr/bin/time", "--format=%e %M", "--output=/dev/stdout", "sh", "-c")


def measured(cluster: Cluster, command: str) -> tuple[float, float]:
    seconds, kilobytes = cluster.run(*MEASURED, f"exec {command} >/dev/null").split()
    return float(seconds), int(kilobytes) / 1000


def budget_of_years(currency: str, days_left: int = 60) -> str:
    """Twelve quarters, of which the current one ends in about so many days."""
    end = datetime.date.today() + datetime.timedelta(days_left)
    first, last = (datetime.date(end.year + years, end.month, min(end.day, 28)) for years in (-2, 1))
    return f"budget: {{awards: [{{{currency}: 1e9, from: {first}, until: {last}, every: quarter}}]}}"


def settlement(build: Path, rounds: int) -> Iterator[Row]:
    first = int(time.time()) - RUNS * SECONDS_APART - 3600
    with Cluster(build, "--nodes", 1, *BUSY_SITE, "--conf=MinJobAge=300") as cluster:
        cluster.run("sandbox", "stop", "settle")
        policy = cluster.conf / "slurmgate.yaml"
        policy.write_text("version: 1\naccounts:\n  grp1: {}\n")
        cluster.run("slurmgate", "apply", "--yes")
        fill_database(cluster, ACCOUNTS, each=1, default_step=1)
        cluster.run("mariadb", "--no-defaults", "--socket=/run/mysqld/mysqld.sock",
                    stdin=FILL_RUNS.format(accounts=ACCOUNTS, runs=RUNS, first=first, apart=SECONDS_APART))
        policy.write_text(
            "version: 1\ncurrencies: {su: 'max(run.cores, ceil(run.memory / 2G)) * run.hours'}\n"
            "accounts:\n" + "".join(f"  a{n}: {{{budget_of_years('su')}}}\n" for n in range(ACCOUNTS)))
        cluster.run("sandbox", "start", "slurmctld")

        def first_settlement() -> tuple[float, float]:
            cluster.run("sh", "-c", 'rm -f "$SANDBOX_STATE_DIR"/slurmgate_[lt]*')
            return measured(cluster, "slurmgate settle")

        ours, sacct = take_turns(max(rounds // 10, 2), first_settlement, lambda: measured(
            cluster, f"sacct -aXDP -S now-{RUNS * SECONDS_APART // 86400 + 2}days -o "
                     "jobid,account,user,partition,qos,start,end,suspended,alloctres"))
        charged = cluster.run("sh", "-c", "slurmgate statement a7 --from 2000-01-01 --json | jq .total.su")
        if round(float(charged)) != RUNS // ACCOUNTS:
            raise RuntimeError(f"account a7 was charged {charged}")
        yield Row("the first settlement of a million runs, against `sacct`", "s", [one[0] for one in ours],
                  [one[0] for one in sacct], at_most=2)
        yield Row("the same, peak memory", "MB", [one[1] for one in ours], at_most=200)
        yield Row("a pass with nothing new", "s",
                  [measured(cluster, "slurmgate settle")[0] for _ in range(rounds)], at_most=1)


def budgets(build: Path, rounds: int) -> Iterator[Row]:
    """Both policies take turns in one slurmctld, since two processes differ by more than they do."""
    with kaust_cluster(build) as cluster:
        cluster.run("sandbox", "stop", "settle")
        cluster.path("/etc/nsswitch.conf").write_text("passwd: many files\ngroup: files\nhosts: files\n")
        fill_database(cluster, ACCOUNTS, each=1, default_step=1)
        shutil.copy(SITE / "kaust.lua", cluster.conf / "job_submit.lua")
        cluster.use_plugins("probe")
        client = cluster.client("root")
        requests = [f"submit {kaust.words(MIX[n % len(MIX)])} comment=slurmgate "
                    f"user={FIRST_UID + n * 20 % ACCOUNTS}" for n in range(500)]
        # The probe starts the plugin for its first job.
        client.ask(requests[0])

        def mean_under(budget: str) -> float:
            loads = cluster.count_in_log("slurmgate: loaded")
            (cluster.conf / "slurmgate.yaml").write_text(
                with_accounts([f"a{n}: {{{budget}}}" for n in range(ACCOUNTS)]) + f"# {loads}\n")
            wait_until(lambda: cluster.count_in_log("slurmgate: loaded") > loads, "the policy to load")
            cluster.settle_once()
            # The timer would keep the totals younger than MinJobAge, but take a core meanwhile.
            cluster.run("sh", "-ec", 'cd "$SANDBOX_STATE_DIR"; jq -c ".listed += 60" "$0" >new; mv new "$0"',
                        "slurmgate_totals.json")
            # The first round fills the caches.
            times = [hook_times(cluster, client, "slurmgate", requests) for _ in range(4)]
            return statistics.fmean(sum(times[1:], []))

        funded, warned, plain = take_turns(rounds, *(
            functools.partial(mean_under, budget)
            for budget in (budget_of_years("core_hours"), budget_of_years("core_hours", days_left=7), "")))
    yield Row("time in the hook with 5,000 funded accounts, against no budget, mean", "µs", funded, plain,
              at_most=1.2)
    yield Row("the same, if each job is warned that hours will lapse", "µs", warned, plain)
