#!/usr/bin/env python3
"""Builds the real releases in releases.toml, and has vtinspect and abidiff judge each pair with its installed headers.

Usage: bench/releases.py [LIBRARY...]. It needs cmake, and fails on a wrong verdict or a release that cannot be had.
"""

import shutil
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpus import PROJECT, output_of, print_table, vtinspect
from sources import Installed, Recipe, install

PEER_CHANGE = 4
PEER_INCOMPATIBLE = 8
# Our own exit codes.
ANSWERS = {0: "passes", 1: "fails", 3: "undecided"}


@dataclass(frozen=True)
class Outcome:
    name: str
    # None where no client shows a break, and the change is not harmless by its nature.
    breaks: bool | None
    has_client: bool
    code: int
    peer_bits: int


def client_breaks(client: str, old: Installed, new: Installed) -> bool:
    """Whether a client of the old release does otherwise with the new one, put in its place whatever its SONAME."""
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        (work / "client.cpp").write_text(client)
        output_of("g++", "-w", "-I", old.headers, work / "client.cpp", old.library, "-o", work / "client")
        soname = output_of("readelf", "-d", old.library).split("soname: [")[1].split("]")[0]
        runs = []
        for release in [old, new]:
            shutil.copy(release.library, work / soname)
            run = subprocess.run([work / "client"], cwd=work, env={"LD_LIBRARY_PATH": folder}, capture_output=True, check=False)
            runs.append((run.returncode, run.stdout))
        if runs[0][0] != 0:
            sys.exit(f"the client fails with {old.library} itself")
        return runs[0] != runs[1]


def judge(program: Path, name: str, breaks: bool | None, client: str | None, old: Installed, new: Installed) -> Outcome:
    if breaks is not None and (client is not None and client_breaks(client, old, new)) != breaks:
        sys.exit(f"{name}: no client bears out the label")
    sides = [old.library, new.library]
    ours: list[str | Path] = [program, "diff", *sides, "--old-headers", old.headers, "--new-headers", new.headers]
    run = subprocess.run(ours, capture_output=True, text=True, check=False)
    if run.returncode not in ANSWERS:
        sys.exit(f"{name}: {run.stderr}")
    peer: list[str | Path] = ["abidiff", "--ignore-soname", "--no-added-syms", "--hd1", old.headers, "--hd2", new.headers, *sides]
    bits = subprocess.run(peer, capture_output=True, check=False).returncode
    return Outcome(name, breaks, client is not None, run.returncode, bits)


def judge_library(program: Path, library: str, entry: dict[str, Any]) -> list[Outcome]:
    recipe = Recipe(library, entry.get("cmake", []), entry.get("subfolder", "."), entry.get("units", []), entry.get("headers", []))
    outcomes = []
    for pair in entry["pair"]:
        name = f"{library} {pair['old']} to {pair['new']}"
        print(name, file=sys.stderr)
        try:
            old, new = (install(recipe, pair[side], entry["releases"][pair[side]]) for side in ["old", "new"])
        except (OSError, subprocess.CalledProcessError) as error:
            print(f"  cannot be built: {error}\n{getattr(error, 'stderr', '')}", file=sys.stderr)
            continue
        client = pair.get("client", entry.get("client"))
        breaks = None if pair.get("undecided") else pair.get("breaks", False)
        outcomes.append(judge(program, name, breaks, client, old, new))
    return outcomes


def print_outcomes(outcomes: list[Outcome]) -> None:
    def row(one: Outcome) -> list[str]:
        peer = "incompatible" if one.peer_bits & PEER_INCOMPATIBLE else "a change" if one.peer_bits & PEER_CHANGE else "passes"
        truth = {True: "breaks", False: "harmless", None: "undecided"}[one.breaks] + (", by a client" if one.has_client else "")
        return [one.name, truth, ANSWERS[one.code], peer]

    def total(label: str, some: list[Outcome]) -> list[str]:
        peer = [sum(bool(one.peer_bits & bit) for one in some) for bit in [PEER_INCOMPATIBLE, PEER_CHANGE]]
        return [f"{len(some)} {label}", *map(str, [sum(one.code == 1 for one in some), *peer])]

    print_table(["Pair", "Truth", "vtinspect", "abidiff"], [row(one) for one in outcomes])
    totals = [total(label, [one for one in outcomes if one.breaks == breaks]) for label, breaks in [("breaking", True), ("harmless", False)]]
    print_table(["Pairs", "vtinspect fails", "abidiff calls incompatible", "abidiff reports a change"], totals)


def main() -> int:
    libraries = tomllib.loads((PROJECT / "bench/releases.toml").read_text())
    chosen, program = sys.argv[1:] or list(libraries), vtinspect()
    outcomes = [outcome for library in chosen for outcome in judge_library(program, library, libraries[library])]
    print_outcomes(outcomes)
    is_whole = len(outcomes) == sum(len(libraries[library]["pair"]) for library in chosen)
    return int(not is_whole or any(one.breaks not in (None, one.code == 1) for one in outcomes))


if __name__ == "__main__":
    sys.exit(main())
