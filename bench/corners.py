"""Sets each costly way of asking beside a cheap one, and times every command and view."""

import json
from pathlib import Path

from corpus import SAMPLES, output_of, print_table
from scaling import library
from timing import PROGRAM, Command, Cost, measure, paired

JVM = SAMPLES["jvm"]


def on_jvm(*args: str | Path) -> Command:
    return [PROGRAM, JVM.binary, "--sysroot", JVM.root, *args]


def by_time(task: str, costly: Cost, cheap: Cost) -> list[str]:
    return [task, costly.work, cheap.work, f"{costly.cpu_seconds / cheap.cpu_seconds:.1f}× the CPU time"]


def addresses() -> list[str]:
    llvm = next(Path(output_of("rustc", "--print", "sysroot").strip()).glob("lib/libLLVM.so.*"))
    classes = json.loads(output_of(PROGRAM, llvm, "--format", "json"))["classes"]
    tables = [found for found in classes if found["vtable_symbol"] and "anonymous" not in found["name"]][:1000]
    vptrs = [hex(found["vtable_address"] + 16) for found in tables]
    costs = paired([PROGRAM, llvm, *vptrs], [PROGRAM, llvm, *(found["vtable_symbol"] for found in tables)])
    return by_time(f"{len(tables):,} addresses in Rust's libLLVM, beside their `_ZTV` names", *costs)


def globs(work: Path) -> list[str]:
    def cost(count: int) -> Cost:
        spaces = (f"namespace n{n} {{ struct A {{ int a; }} a; struct B {{ char b; }} b; }}" for n in range(count))
        return measure([PROGRAM, library("\n".join(spaces), work), *(f"n{n}::*" for n in range(count))])

    return by_time("5,000 globs on 10,000 classes, beside a tenth of each", cost(5000), cost(500))


def diff_memory() -> list[str]:
    diff: Command = [PROGRAM, "diff", JVM.binary, JVM.binary, "--sysroot", JVM.root]
    both, one = paired(diff, on_jvm(), codes=range(4))
    ratio = f"{both.megabytes / one.megabytes:.1f}× the memory"
    return ["`diff` of jvm with itself, beside one listing", both.work, one.work, ratio]


def later_zstd(work: Path) -> list[str]:
    output_of("objcopy", "--compress-debug-sections=zstd", JVM.debug_file, work / "zstd")
    ways: list[Command] = [["--debug-file", work / "zstd"], []]
    for flags in ways:
        output_of(*on_jvm(*flags))
    costs = paired(*(on_jvm("ZWorkers", *flags) for flags in ways), warm=True)
    return by_time("A later query for `ZWorkers` with zstd, beside one with zlib", *costs)


def corners(work: Path) -> None:
    print_table(["Task", "It", "Beside", "Ratio"], [addresses(), globs(work), diff_memory(), later_zstd(work)])


def tasks(file: Path, name: str) -> dict[str, Command]:
    listings = ["--sort saving", "--size 72", "--contains char", "--points-to char", "--at 72", "--call 88", "--enums"]
    views = ["--casts --construction --expand --reorder", "--derived", "--format html"]
    formats = ["text", "json", "html", "dot", "c"]
    return {
        "The listing": [file],
        **{f"`{flags}`": [file, *flags.split()] for flags in listings},
        "`CLASS`": [file, name],
        **{f"`CLASS {flags}`": [file, name, *flags.split()] for flags in views},
        **{f"`'*' --format {form}`": [file, "*", "--format", form] for form in formats},
        "`snapshot`": ["snapshot", file],
        "`diff` with itself": ["diff", file, file],
        "`audit`": ["audit", file],
    }


def commands(_: Path) -> None:
    """On a small and a large file, with the index kept."""
    columns: dict[str, list[str]] = {}
    for label, name in [("ipopt", "Ipopt::IpoptApplication"), ("rados", "AsyncMessenger")]:
        sample = SAMPLES[label]
        output_of(PROGRAM, sample.binary, "--sysroot", sample.root)
        for task, args in tasks(sample.binary, name).items():
            cost = measure([PROGRAM, *args, "--sysroot", sample.root], range(4), warm=True)
            columns.setdefault(task, []).append(cost.work)
    print_table(["Task", "ipopt", "rados"], [[task, *costs] for task, costs in columns.items()])
