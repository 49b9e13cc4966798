# SPDX-License-Identifier: GPL-2.0-or-later
"""Random options for sbatch and salloc, in the mixtures that users type."""
from random import Random

from shapes import Shape


def layout(dice: Random) -> list[str]:
    options = []
    nodes = dice.choice([None, None, None, "1", "1", "2", "2", "3", "1-2", "1-4", "2-4"])
    if nodes:
        options.append(f"--nodes={nodes}")
    tasks = dice.random()
    if tasks < 0.55:
        options.append(f"--ntasks={dice.choice([1, 2, 3, 4, 4, 5, 6, 8, 9, 12, 16, 20, 32])}")
    if tasks > 0.5 and dice.random() < 0.5:
        options.append(f"--ntasks-per-node={dice.choice([1, 2, 3, 4, 8])}")
    if dice.random() < 0.35:
        options.append(f"--cpus-per-task={dice.choice([1, 2, 2, 3, 4, 7, 8])}")
    return options


def gpus(dice: Random, shape: Shape, has_tasks: bool) -> list[str]:
    if dice.random() < 0.6:
        return []
    kind = dice.choice(shape.gpu_types) + ":" if shape.gpu_types and dice.random() < 0.6 else ""
    count = dice.choice([1, 1, 2, 2, 3])
    spellings = [f"--gres=gpu:{kind}{count}"] * 3 + [
        f"--gpus-per-node={kind}{count}", f"--gpus={kind}{dice.choice([1, 2, 3, 4, 6])}"]
    if has_tasks:
        spellings.append(f"--gpus-per-task={kind}1")
    if len(shape.gpu_types) > 2:
        spellings.append("--gres=" + ",".join(f"gpu:{one}:1" for one in shape.gpu_types[1:]))
    return [dice.choice(spellings)]


def memory(dice: Random, has_gpus: bool) -> list[str]:
    spellings = [None] * 4 + [f"--mem={dice.choice([0, 1000, 6000, 12000, 20000, 30000, 40000])}",
                              f"--mem-per-cpu={dice.choice([500, 1000, 3000, 4000, 6000, 9000])}"] * 2
    if has_gpus:
        spellings.append(f"--mem-per-gpu={dice.choice([4000, 12000])}")
    chosen = dice.choice(spellings)
    return [chosen] if chosen else []


def request(dice: Random, shape: Shape) -> list[str]:
    def feature() -> str:
        return dice.choice(shape.features or ("",))

    options = layout(dice)
    has_cpus = any(option.startswith("--cpus-per-task") for option in options)
    wanted = gpus(dice, shape, any(option.startswith("--ntasks=") for option in options))
    options += wanted + memory(dice, bool(wanted))
    rare = [
        (0.12, "--exclusive"),
        (0.12, dice.choice(["--hint=nomultithread", "--threads-per-core=1", "--ntasks-per-core=1"])),
        (0.04, "--spread-job"),
        (0.03, "--overcommit"),
        (0.03, "--use-min-nodes"),
        (0.04, f"--mincpus={dice.choice([2, 3, 6])}"),
        (0.08, dice.choice(["--exclude=n1", "--exclude=n[3-4]", "--nodelist=n3", "--nodelist=n[2-3]"])),
        (0.15 if wanted and not has_cpus else 0, f"--cpus-per-gpu={dice.choice([1, 2, 3, 4])}"),
        (0.2 if shape.features else 0, f"--constraint={feature()}{dice.choice(['', '', '*2'])}"),
        (0.1 if shape.features else 0, f"--prefer={feature()}"),
    ]
    options += [option for chance, option in rare if dice.random() < chance]
    if len(shape.partitions) > 1:
        options.append("--partition=" + ",".join(dice.sample(list(shape.partitions), dice.choice([1, 1, 2]))))
    return options
