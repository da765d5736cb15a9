"""Measures the time and the memory of commands."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from corpus import vtinspect

Command = list[str | Path]
PROGRAM = vtinspect()
RUNS = 7
# A command stops repeating once it has taken this long in all.
PATIENCE_SECONDS = 20
# No benchmark touches the user's own cache. gdb keeps its index here too.
SCRATCH = tempfile.TemporaryDirectory()
INDEXES = Path(SCRATCH.name) / "vtinspect"
os.environ["XDG_CACHE_HOME"] = SCRATCH.name


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    @property
    def duration(self) -> str:
        return f"{self.seconds:.2f} s" if self.seconds >= 0.1 else f"{self.seconds * 1000:.1f} ms"

    def __str__(self) -> str:
        return f"{self.duration}, {self.megabytes:.0f} MB"


def run(command: Command, codes: range) -> Cost:
    """GNU time gives the memory, since a child of this script would start with the script's own."""
    with tempfile.NamedTemporaryFile("r") as report, tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        code = subprocess.call(["time", "-f", "%M", "-o", report.name, *command], stdout=output, stderr=subprocess.DEVNULL)
        seconds = time.perf_counter() - start
        if code not in codes or output.tell() == 0:
            sys.exit(f"no answer (exit {code}) from {' '.join(map(str, command))}")
        return Cost(seconds, int(report.read().split()[-1]) / 1024)


def paired(*commands: Command, codes: range = range(1), warm: bool = False) -> list[Cost]:
    """The median time and the highest peak of memory of each. They take turns, so that a busy spell slows all alike.

    Unless they are `warm`, each run of vtinspect finds no index, and pays for writing one.
    """
    runs: list[list[Cost]] = [[] for _ in commands]
    for _ in range(RUNS):
        for command, costs in zip(commands, runs, strict=True):
            if sum(cost.seconds for cost in costs) < PATIENCE_SECONDS:
                if not warm:
                    shutil.rmtree(INDEXES, ignore_errors=True)
                costs.append(run(command, codes))
    return [Cost(statistics.median(cost.seconds for cost in costs), max(cost.megabytes for cost in costs)) for costs in runs]


def measure(command: Command, codes: range = range(1), warm: bool = False) -> Cost:
    return paired(command, codes=codes, warm=warm)[0]


def installed(name: str) -> str | None:
    """Debian installs LLVM's programs under names such as lldb-19."""
    return next(filter(None, map(shutil.which, [name, *(f"{name}-{version}" for version in range(40, 13, -1))])), None)
