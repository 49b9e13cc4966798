# SPDX-License-Identifier: GPL-2.0-or-later
"""Taking turns, and the lines of the table."""
import statistics
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

Sample = TypeVar("Sample")


def take_turns(rounds: int, *sides: Callable[[], Sample]) -> list[list[Sample]]:
    """Each side's samples. The order turns round every time, and a first round only warms up."""
    samples: list[list[Sample]] = [[] for _ in sides]
    for number in range(rounds + 1):
        for side, own in list(zip(sides, samples))[::-1 if number % 2 else 1]:
            own.append(side())
    return [own[1:] for own in samples]


def percentile_99(values: Sequence[float]) -> float:
    return statistics.quantiles(values, n=100, method="inclusive")[-1]


class Row(NamedTuple):
    """One sample of each side for each round. Without a baseline, the target is absolute."""
    measure: str
    unit: str
    ours: Sequence[float]
    baseline: Sequence[float] | None = None
    at_most: float | None = None
    at_least: float | None = None

    def figures(self) -> Sequence[float]:
        return [a / b for a, b in zip(self.ours, self.baseline)] if self.baseline else self.ours

    def holds(self) -> bool:
        middle = statistics.median(self.figures())
        return (self.at_most is None or middle <= self.at_most) and middle >= (self.at_least or 0)

    def cells(self) -> list[str]:
        def amount(values: Sequence[float]) -> str:
            middle = statistics.median(values)
            return f"{middle:.0f} {self.unit}" if middle >= 100 else f"{middle:.3g} {self.unit}"

        low, middle, high = statistics.quantiles(self.figures(), n=4, method="inclusive")
        unit = "" if self.baseline else f" {self.unit}"
        target = (f"at most {self.at_most:g}{unit}" if self.at_most else
                  f"at least {self.at_least:g}{unit}" if self.at_least else "")
        return [self.measure, amount(self.ours), amount(self.baseline) if self.baseline else "",
                f"{middle:.3g}{unit} ({low:.3g} to {high:.3g})", target + ("" if self.holds() else ": MISSED")]
