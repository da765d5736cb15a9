#!/usr/bin/env python3
"""Times vtinspect beside the peers that are installed. Usage: bench/speed.py [peers] [scaling]"""

import math
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from corpus import PROJECT, SAMPLES, output_of, print_table
from timing import PROGRAM, Command, installed, measure, run


def race(task: str, ours: Command, peers: list[Command], codes: range = range(1)) -> tuple[list[str], float]:
    """A row of the table, and how many times faster vtinspect is than the fastest peer."""
    print(task, file=sys.stderr)
    run([PROGRAM, *ours], codes)  # Brings the file into the page cache.
    own = measure([PROGRAM, *ours], codes)
    costs = {name: measure([path, *args], codes) for name, *args in peers if (path := installed(str(name)))}
    if not costs:
        return [task, str(own), "none installed", "", ""], math.nan
    speed = min(cost.seconds for cost in costs.values()) / own.seconds
    memory = own.megabytes / min(cost.megabytes for cost in costs.values())
    others = "; ".join(f"{name} {cost}" for name, cost in sorted(costs.items(), key=lambda item: item[1].seconds))
    return [task, str(own), others, f"{speed:.1f}×", f"{memory:.0%}"], speed


def against_peers(work: Path) -> None:
    rows, speeds, jvm = [], [], SAMPLES["jvm"]
    for name in ["ArchiveBuilder", "G1CollectedHeap", "ZWorkers"]:
        peers: list[Command] = [
            ["layout-audit", "inspect", jvm.debug_file, "--filter", name],
            ["pahole", "-C", name, jvm.debug_file],
            ["lldb", "--batch", "--no-lldbinit", "-o", f"type lookup {name}", jvm.debug_file],
            ["gdb", "-batch", "-nx", "-ex", "set language c++", "-ex", f"ptype /o {name}", jvm.debug_file],
        ]
        row, speed = race(f"`{name}` in jvm", [jvm.binary, name, "--sysroot", jvm.root], peers)
        rows.append(row)
        speeds.append(speed)
    rows.append(["Geometric mean of those", "", "", f"{math.prod(speeds) ** (1 / len(speeds)):.1f}×", ""])
    for label in ["jvm", "osd"]:
        sample = SAMPLES[label]
        peers = [["layout-audit", "inspect", sample.debug_file], ["pahole", "-j2", "--sizes", sample.debug_file]]
        rows.append(race(f"All classes in {label}", [sample.binary, "--sysroot", sample.root], peers)[0])
    sides = [SAMPLES["libstdc++ 11"].binary, SAMPLES["libstdc++ 12"].binary]
    # abidiff's exit code is a set of bits, of which 4 and 8 say what it found.
    rows.append(race("`diff` of libstdc++ 11 and 12", ["diff", *sides], [["abidiff", *sides]], range(0, 16, 4))[0])
    output_of("g++", "-g", PROJECT / "fixtures/diamond.cpp", "-o", work / "diamond")
    rows.append(["The diamond", str(measure([PROGRAM, work / "diamond", "Vertex3d"])), "", "", ""])
    print_table(["Task", "vtinspect", "Peers", "Speed over the fastest", "Memory over the leanest"], rows)


def many_units(count: int, work: Path) -> Command:
    """Copies of one unit, as where every source file includes the same headers."""
    (work / "unit.cpp").write_text("#include <map>\n#include <string>\nstatic std::map<int, std::string> names;")
    output_of("g++", "-g", "-fPIC", "-c", work / "unit.cpp", "-o", work / "unit.o")
    output_of("g++", "-shared", *[work / "unit.o"] * count, "-o", work / "scaled.so")
    return [work / "scaled.so", "--all"]


def library(source: str, work: Path) -> Path:
    (work / "scaled.cpp").write_text(source)
    output_of("g++", "-g", "-fPIC", "-shared", work / "scaled.cpp", "-o", work / "scaled.so")
    return work / "scaled.so"


def many_classes(count: int, work: Path) -> Command:
    classes = (f"struct C{n} : Root {{ void f(); int m; }}; void C{n}::f() {{}}" for n in range(count))
    return [library("struct Root { virtual void f() {} };" + "\n".join(classes), work), "*"]


def many_slots(count: int, work: Path) -> Command:
    functions = "".join(f"virtual void f{n}() {{}}" for n in range(count))
    return [library(f"struct Wide {{ {functions} }}; struct Leaf : virtual Wide {{ {functions} int m; }} leaf;", work), "Leaf"]


def deep_inheritance(count: int, work: Path) -> Command:
    classes = "".join(f"struct C{n + 1} : C{n} {{ void f() {{}} int m{n}; }};" for n in range(count))
    return [library(f"struct C0 {{ virtual void f() {{}} }}; {classes} C{count} leaf;", work), f"C{count}"]


def many_files(count: int, work: Path) -> Command:
    """Folders that each hold a program and its library."""
    (work / "client.cpp").write_text("struct S { int n; }; int get(S*); int main() { S s{}; return get(&s); }")
    built = library("struct S { int n; }; int get(S* s) { return s->n; }", work)
    output_of("g++", "-g", work / "client.cpp", "-L", work, f"-l:{built.name}", "-Wl,-rpath,$ORIGIN", "-o", work / "client")
    for number in range(count // 2):
        folder = work / f"tree{count}" / str(number)
        folder.mkdir(parents=True)
        for file in [built, work / "client"]:
            shutil.copy(file, folder)
    return ["audit", work / f"tree{count}"]


def two_releases(header: str, source: str, work: Path) -> list[Path]:
    """`WORD` is `int` in the old one, and `long` in the new."""
    for word in ["int", "long"]:
        (work / "scaled.h").write_text(f"#define WORD {word}\n{header}")
        library(f'#include "scaled.h"\n{source}', work).rename(work / f"{word}.so")
    return [work / "int.so", work / "long.so"]


def many_allowances(count: int, work: Path) -> Command:
    header = "".join(f"struct C{n} {{ WORD m; }};" for n in range(count))
    sides = two_releases(header, "".join(f"void f{n}(C{n}*) {{}}" for n in range(count)), work)
    (work / "allow.toml").write_text("".join(f"[[allow]]\nsubject = 'C{n}'\nreason = 'x'\n" for n in range(count)))
    return ["diff", *sides, "--config", work / "allow.toml"]


def unmatched_rules(count: int, work: Path) -> Command:
    (work / "rules.toml").write_text("".join(f"[[class]]\nname = 'Gone{n}'\nsize = 1\n" for n in range(count)))
    return ["check", many_classes(count, work)[0], "--config", work / "rules.toml"]


def long_chain(count: int, work: Path) -> Command:
    header = "".join(f"struct C{n} {{ struct C{n + 1}* next; WORD m[2]; }};" for n in range(count))
    return ["diff", *two_releases(header, "void walk(C0*) {}", work)]


def scaling(work: Path) -> None:
    cases: list[tuple[str, int, Callable[[int, Path], Command]]] = [
        ("Units", 200, many_units),
        ("Classes", 2000, many_classes),
        ("Slots", 1000, many_slots),
        ("Depth of inheritance", 100, deep_inheritance),
        ("Files in `audit`", 300, many_files),
        ("Allowances, each with its findings", 500, many_allowances),
        ("Unmatched rules and classes", 500, unmatched_rules),
        ("A chain of changed types", 200, long_chain),
    ]
    rows = []
    for label, count, build in cases:
        small, large = (measure([PROGRAM, *build(size, work)], range(2)) for size in (count, 10 * count))
        growth = f"{large.seconds / small.seconds:.1f}×, {large.megabytes / small.megabytes:.1f}×"
        rows.append([f"{label}: {count:,}", str(small), str(large), growth])
    print_table(["Input", "At that size", "At ten times", "Growth of time, memory"], rows)


if __name__ == "__main__":
    parts = {"peers": against_peers, "scaling": scaling}
    with tempfile.TemporaryDirectory() as folder:
        for part in sys.argv[1:] or parts:
            parts[part](Path(folder))
