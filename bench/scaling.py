"""Times inputs of each kind at two sizes, one ten times the other."""

import shutil
from collections.abc import Callable
from pathlib import Path

from corpus import output_of, print_table
from timing import PROGRAM, Command, measure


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
