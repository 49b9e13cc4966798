# SPDX-License-Identifier: GPL-2.0-or-later
"""What etc/examples/kaust.yaml must make of a batch job, written down apart from it."""

USERS = {"ana": "grp1", "bo": "grp2", "cy": "grp3", "di": "grp4"}
USER_OPTIONS = [word for user, group in USERS.items() for word in ("--user", f"{user}:{group}")]
DEFAULT_MINUTES = 120
LONGEST_MINUTES = 72 * 60


def route(group: str, minutes: int, idle: bool = False, gpu: bool = False) -> dict[str, str]:
    if idle:
        return {"partition": "idle", "qos": "idle", "account": group}
    if gpu:
        return {"partition": "gpu", "qos": "special", "account": group}
    if minutes <= 120:
        return {"partition": "batch", "qos": "tiny" if minutes <= 20 else "short",
                "account": f"{group}_short"}
    return {"partition": f"own_{group},pool", "qos": "long", "account": group}


def words(fields: dict[str, object]) -> str:
    return " ".join(f"{key}={value}" for key, value in fields.items())
