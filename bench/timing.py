"""Measures the time and the memory of commands."""

import math
import os
import resource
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
RUNS = int(os.environ.get("VTINSPECT_RUNS", "7"))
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
    # When the first byte of the answer came.
    first_seconds: float = math.nan
    # On all cores, in the program and in the kernel.
    cpu_seconds: float = math.nan

    @property
    def duration(self) -> str:
        return f"{self.seconds:.2f} s" if self.seconds >= 0.1 else f"{self.seconds * 1000:.1f} ms"

    @property
    def work(self) -> str:
        """With the CPU time, which other programs on the machine hardly change."""
        return str(Cost(self.cpu_seconds, self.megabytes))

    def __str__(self) -> str:
        return f"{self.duration}, {self.megabytes:.0f} MB"


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(command: Command, codes: range) -> Cost:
    """GNU time gives the memory, since a child of this script would start with the script's own."""
    with tempfile.NamedTemporaryFile("r") as report:
        start, cpu_before, first_seconds = time.perf_counter(), cpu_of_children(), math.nan
        timed: Command = ["time", "-f", "%M", "-o", report.name, *command]
        with subprocess.Popen(timed, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0) as child:
            assert child.stdout
            while child.stdout.read(1 << 16):
                if math.isnan(first_seconds):
                    first_seconds = time.perf_counter() - start
        seconds = time.perf_counter() - start
        if child.returncode not in codes or math.isnan(first_seconds):
            sys.exit(f"no answer (exit {child.returncode}) from {' '.join(map(str, command))}")
        return Cost(seconds, int(report.read().split()[-1]) / 1024, first_seconds, cpu_of_children() - cpu_before)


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
    return [typical(costs) for costs in runs]


def typical(costs: list[Cost]) -> Cost:
    whole, first = statistics.median(cost.seconds for cost in costs), statistics.median(cost.first_seconds for cost in costs)
    return Cost(whole, max(cost.megabytes for cost in costs), first, statistics.median(cost.cpu_seconds for cost in costs))


def measure(command: Command, codes: range = range(1), warm: bool = False) -> Cost:
    return paired(command, codes=codes, warm=warm)[0]


def installed(name: str) -> str | None:
    """Debian installs LLVM's programs under names such as lldb-19."""
    return next(filter(None, map(shutil.which, [name, *(f"{name}-{version}" for version in range(40, 13, -1))])), None)
