#!/usr/bin/env python3
"""Takes the CPU time of the census of a large heap beside a bare walk and a gdb loop, and the census of gold during a link."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from corpus import SAMPLES, output_of, print_table
from timing import PROGRAM, Command, paired, run

SOURCES = Path(__file__).resolve().parent / "heap"
# The argument of large.cpp: a tenth, and then five million blocks.
UNITS = [10, 105]
GDB = ["gdb", "-q", "-nx", "-batch"]


def census(core: Path, *options: str | Path) -> dict[str, Any]:
    return dict(json.loads(output_of(PROGRAM, "heap", core, "--format", "json", *options)))


def measure_large(work: Path, units: int) -> list[str]:
    core, said = work / "core", work / "said"
    output_of(*GDB, "-ex", f"run {units} >{said}", "-ex", f"gcore {core}", work / "large")
    addresses, counts = (line.split() for line in said.read_text().splitlines())
    found = {row["name"]: row["count"] for row in census(core)["census"]}
    if any(found.get(name) != int(count) for name, count in zip(counts[::2], counts[1::2], strict=True)):
        sys.exit(f"the census is wrong: {found}, for {counts}")

    bare: Command = [work / "bare", core, *addresses]
    ours, least = paired([PROGRAM, "heap", core], bare)
    loop = run([*GDB, "-ex", f"python inside = {addresses[0]}", "-x", SOURCES / "loop.gdb", work / "large", core], range(1))
    megabytes = core.stat().st_size / 2**20
    return [
        f"{megabytes:.0f} MB",
        f"{int(output_of(*bare).split()[0]):,}",
        ours.work,
        least.work,
        f"{ours.cpu_seconds / least.cpu_seconds:.1f}",
        f"{loop.cpu_seconds:.1f} s",
    ]


def measure_gold(work: Path) -> None:
    """gold links all of libstdc++'s debug build, and is stopped when it starts to apply relocations."""
    gold, core = SAMPLES["gold"], work / "gold.core"
    archive = SAMPLES["libstdc++ 12"].binary.with_name("libstdc++.a")
    link: Command = [gold.binary, "-static", "-e", "0", "--unresolved-symbols=ignore-all", "--whole-archive", archive]
    stop = ["-iex", f"set debug-file-directory {gold.root}/usr/lib/debug", "-ex", "break gold::Relocate_task::run"]
    output_of(*GDB, *stop, "-ex", "run", "-ex", f"gcore {core}", "--args", *link, "-o", work / "linked")
    print(output_of(PROGRAM, "heap", core, "--sysroot", gold.root))
    print(paired([PROGRAM, "heap", core, "--sysroot", gold.root])[0].work)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        for name in ["large", "bare"]:
            subprocess.run(["g++", "-g", "-O2", SOURCES / f"{name}.cpp", "-o", work / name], check=True)
        header = ["Core", "Blocks", "`vtinspect heap`", "Bare walk and scan", "Ratio", "gdb loop"]
        print_table(header, [measure_large(work, units) for units in UNITS])
        measure_gold(work)


if __name__ == "__main__":
    main()
