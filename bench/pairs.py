#!/usr/bin/env python3
"""Counts the pairs of fixtures/abi that vtinspect and abidiff fail. Needs Python 3.11."""

import subprocess
import tempfile
import tomllib
from pathlib import Path

from corpus import PROJECT, output_of, print_table, vtinspect

Pair = dict[str, str]
PROGRAM = vtinspect()
# abidiff's exit code is a set of bits.
CHANGED, INCOMPATIBLE = 4, 8


def build(pair: Pair, side: str, folder: Path) -> Path:
    def release(text: str) -> str:
        lines = (line for line in text.splitlines() if line[:1] == side or line[:1] not in ("-", "+"))
        return "".join(line.removeprefix(side) + "\n" for line in lines)

    folder.mkdir()
    (folder / "api.h").write_text(release(pair["header"]))
    (folder / "lib.cpp").write_text('#include "api.h"\n' + release(pair["source"]))
    compile_unit: list[str | Path] = ["g++", "-g", "-Og", "-w", "-fPIC", folder / "lib.cpp"]
    if "second-unit" in pair:
        output_of(*compile_unit, pair["second-unit"], "-c", "-o", folder / "second.o")
    output_of(*compile_unit, *folder.glob("*.o"), "-shared", "-o", folder / "lib.so")
    return folder / "lib.so"


def failures(pair: Pair) -> list[bool]:
    with tempfile.TemporaryDirectory() as work:
        sides = [build(pair, "-", Path(work) / "old"), build(pair, "+", Path(work) / "new")]
        ours = subprocess.run([PROGRAM, "diff", *sides], capture_output=True).returncode
        theirs = subprocess.run(["abidiff", *sides], capture_output=True).returncode
    return [ours == 1, bool(theirs & INCOMPATIBLE), bool(theirs & CHANGED)]


if __name__ == "__main__":
    pairs = [pair for file in (PROJECT / "fixtures/abi").glob("*.toml") for pair in tomllib.loads(file.read_text()).values()]
    rows = []
    for label, is_breaking in [("breaking", True), ("harmless", False)]:
        results = [failures(pair) for pair in pairs if (pair["verdict"] == "breaking") == is_breaking]
        rows.append([f"{len(results)} {label}", *(str(sum(column)) for column in zip(*results))])
    print_table(["Pairs", "vtinspect fails", "abidiff calls incompatible", "abidiff reports a change"], rows)
