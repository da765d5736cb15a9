#!/usr/bin/env python3
"""Times vtinspect beside the peers that are installed. Usage: bench/speed.py [cold] [warm] [forms] [others] [scaling] [corners] [commands]"""

import json
import math
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from corners import JVM, commands, corners, on_jvm
from corpus import PROJECT, SAMPLES, output_of, print_table
from scaling import scaling
from timing import INDEXES, PROGRAM, RUNS, Command, Cost, installed, measure, paired, run

# Early, midway and late in its `.debug_info`.
CLASSES = ["ArchiveBuilder", "G1CollectedHeap", "ZWorkers"]
HEADER = ["Task", "vtinspect", "Peers", "Speed over the fastest", "Memory over the leanest"]
QUERY_HEADER = [*HEADER, "First screen", "Its speed over the fastest"]


@dataclass(frozen=True)
class Race:
    own: Cost
    peers: dict[str, Cost]

    @property
    def speed(self) -> float:
        return min((cost.seconds for cost in self.peers.values()), default=math.nan) / self.own.seconds

    @property
    def speed_of_first_screen(self) -> float:
        """Against a peer's whole run, since a debugger prints other text before its answer."""
        return min((cost.seconds for cost in self.peers.values()), default=math.nan) / self.own.first_seconds

    def query_row(self, task: str) -> list[str]:
        """A class is shown as soon as it is found, and the run goes on to look for others of its name."""
        return [*self.row(task), Cost(self.own.first_seconds, 0).duration, f"{self.speed_of_first_screen:.1f}×"]

    def row(self, task: str) -> list[str]:
        if not self.peers:
            return [task, str(self.own), "none installed", "", ""]
        memory = self.own.megabytes / min(cost.megabytes for cost in self.peers.values())
        others = "; ".join(f"{name} {cost}" for name, cost in sorted(self.peers.items(), key=lambda item: item[1].seconds))
        return [task, str(self.own), others, f"{self.speed:.1f}×", f"{memory:.0%}"]


def present(peers: list[Command]) -> dict[str, Command]:
    return {str(name): [path, *args] for name, *args in peers if (path := installed(str(name)))}


def race(ours: Command, peers: list[Command], codes: range = range(1), warm: bool = False) -> Race:
    print(*ours, file=sys.stderr)
    run(ours, codes)  # Brings the file into the page cache.
    others = present(peers)
    own, *costs = paired(ours, *others.values(), codes=codes, warm=warm)
    return Race(own, dict(zip(others, costs, strict=True)))


def lookups(name: str, caches: Path | None = None) -> list[Command]:
    """The peers' ways to show a class. With `caches`, the debuggers keep their own indexes."""
    lldb: Command = ["lldb", "--batch", "--no-lldbinit"]
    gdb: Command = ["gdb", "-batch", "-nx"]
    if caches:
        lldb += ["-O", "settings set symbols.enable-lldb-index-cache true", "-O", f"settings set symbols.lldb-index-cache-path {caches}"]
        gdb += ["-iex", "set index-cache enabled on"]
    return [
        ["layout-audit", "inspect", JVM.debug_file, "--filter", name],
        ["pahole", "-C", name, JVM.debug_file],
        [*lldb, "-o", f"type lookup {name}", JVM.debug_file],
        [*gdb, "-ex", "set language c++", "-ex", f"ptype /o {name}", JVM.debug_file],
    ]


def bare_inflate() -> str:
    """The floor under a first query, in turns with the query for the late class."""
    subprocess.run(["cargo", "build", "--release", "--quiet", "--example", "inflate"], cwd=PROJECT, check=True)
    floors, ratios = [], []
    for _ in range(RUNS):
        floors.append(float(output_of(PROJECT / "target/release/examples/inflate", JVM.debug_file)))
        shutil.rmtree(INDEXES, ignore_errors=True)
        ratios.append(run(on_jvm(CLASSES[-1]), range(1)).seconds / floors[-1])
    return f"{Cost(statistics.median(floors), 0).duration}; `{CLASSES[-1]}` takes {statistics.median(ratios):.2f}× that"


def cold(_: Path) -> None:
    races = {name: race(on_jvm(name), lookups(name)) for name in CLASSES}
    rows = [result.query_row(f"`{name}`") for name, result in races.items()]
    whole = statistics.geometric_mean(result.speed for result in races.values())
    first = statistics.geometric_mean(result.speed_of_first_screen for result in races.values())
    rows.append(["Geometric mean of those", "", "", f"{whole:.1f}×", "", "", f"{first:.1f}×"])
    rows.append(["One bare inflate of the section", bare_inflate(), "", "", "", "", ""])
    for label in ["jvm", "osd"]:
        sample = SAMPLES[label]
        peers: list[Command] = [["layout-audit", "inspect", sample.debug_file], ["pahole", "-j2", "--sizes", sample.debug_file]]
        rows.append([*race([PROGRAM, sample.binary, "--sysroot", sample.root], peers).row(f"All classes in {label}"), "", ""])
    print_table(QUERY_HEADER, rows)


def sampled_queries() -> list[str]:
    """The largest classes and some at random, each by its full name and by its plain one if no other class has that."""
    classes = json.loads(output_of(*on_jvm("--format", "json")))["classes"]
    plain = {found["name"]: found["name"].split("::")[-1] for found in classes}
    endings = list(plain.values())
    chosen = sorted(classes, key=lambda found: -(found["size"] or 0))[:100] + random.Random(1).sample(classes, 400)
    names = {found["name"] for found in chosen if "{" not in found["name"]}
    return sorted(names | {plain[name] for name in names if plain[name].isidentifier() and endings.count(plain[name]) == 1})


def warm(work: Path) -> None:
    queries = sampled_queries()  # Lists the file, which writes its index.
    seconds = {query: min(run(on_jvm(query), range(1)).seconds for _ in range(2)) for query in queries}
    slowest = max(queries, key=lambda query: seconds[query])
    for command in present(lookups(CLASSES[0], work)).values():
        run(command, range(1))
    rows = [race(on_jvm(name), lookups(name, work), warm=True).row(f"`{name}`") for name in CLASSES]
    rows.append([f"The median of {len(queries)} names", Cost(statistics.median(seconds.values()), 0).duration, "", "", ""])
    rows.append(race(on_jvm(slowest), lookups(slowest, work), warm=True).row(f"The slowest of them, `{slowest}`"))
    print_table(HEADER, rows)


def forms(work: Path) -> None:
    ways: dict[str, Command] = {"zlib": [], "zlib, `--jobs 1`": ["--jobs", "1"]}
    for label, compression in [("zstd", "zstd"), ("Uncompressed", "none")]:
        output_of("objcopy", f"--compress-debug-sections={compression}", JVM.debug_file, work / compression)
        ways[label] = ["--debug-file", work / compression]
    rows = []
    for label, flags in ways.items():
        commands = [on_jvm(CLASSES[-1], *flags), on_jvm(*flags)]
        rows.append([label, *map(str, paired(*commands) + paired(*commands, warm=True))])
    print_table(["jvm's DWARF", f"`{CLASSES[-1]}`, cold", "All classes, cold", f"`{CLASSES[-1]}`, warm", "All classes, warm"], rows)


def large_pdb(count: int, work: Path) -> Path | None:
    clang, linker = installed("clang++"), installed("lld-link")
    if not clang or not linker:
        return None
    members = "".join(f"int member{n};" for n in range(20))
    classes = (f"struct C{n} : Root {{ void f(); {members} }}; void C{n}::f() {{}} C{n} c{n};" for n in range(count))
    (work / "large.cpp").write_text("struct Root { virtual void f() {} };" + "\n".join(classes))
    output_of(clang, "--target=x86_64-pc-windows-msvc", "-g", "-gcodeview", "-fno-rtti", "-c", work / "large.cpp", "-o", work / "large.obj")
    output_of(linker, "/dll", "/noentry", "/nodefaultlib", "/debug", work / "large.obj", f"/out:{work / 'large.dll'}")
    return work / "large.pdb"


def others(work: Path) -> None:
    sides = [SAMPLES["libstdc++ 11"].binary, SAMPLES["libstdc++ 12"].binary]
    # abidiff's exit code is a set of bits, of which 4 and 8 say what it found.
    rows = [race([PROGRAM, "diff", *sides, "--allow=not-checked"], [["abidiff", *sides]], range(0, 16, 4)).row("`diff` of libstdc++ 11 and 12")]
    if pdb := large_pdb(100_000, work):
        dump: list[Command] = [["llvm-pdbutil", "dump", "--types", pdb]]
        rows.append(race([PROGRAM, pdb], dump).row(f"All 100,000 classes in a PDB of {pdb.stat().st_size >> 20} MB"))
        rows.append(race([PROGRAM, pdb.with_suffix(".dll"), "C99999"], dump).row("The last of them, with its vftable"))
    for llvm in Path(output_of("rustc", "--print", "sysroot").strip()).glob("lib/libLLVM.so.*"):
        rows.append(["`'*' --format json` on Rust's libLLVM", str(measure([PROGRAM, llvm, "*", "--format", "json"])), "", "", ""])
    output_of("g++", "-g", PROJECT / "fixtures/diamond.cpp", "-o", work / "diamond")
    rows.append(["The diamond", str(measure([PROGRAM, work / "diamond", "Vertex3d"])), "", "", ""])
    print_table(HEADER, rows)


if __name__ == "__main__":
    parts = {"cold": cold, "warm": warm, "forms": forms, "others": others, "scaling": scaling, "corners": corners, "commands": commands}
    with tempfile.TemporaryDirectory() as folder:
        for part in sys.argv[1:] or parts:
            parts[part](Path(folder))
