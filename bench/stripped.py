"""Holds what vtinspect reads from the machine code of a stripped copy to the DWARF or PDB of the same build."""

import json
import os
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpus import CACHE, SAMPLES, Sample, output_of, unpacked

Class = dict[str, Any]
HEADER = ["Binary", "Vtables found", "Concrete classes", "Sized", "Stated, wrong", "Inferred, wrong", "At least, wrong", "Own members", "Found", "Places in padding"]
NAMES_AT_A_TIME = 4000


@dataclass(frozen=True)
class Build:
    binary: Path
    # How vtinspect finds its debug information.
    flags: list[str]
    # The classes that have a vtable.
    queries: Callable[[], list[str]]


def of_sample(sample: Sample) -> Build:
    def vtables() -> list[str]:
        names = output_of("nm", "-j", "--defined-only", sample.debug_file).split()
        copied = output_of("readelf", "-rW", sample.binary)
        imported = {line.split()[4].split("@")[0] for line in copied.splitlines() if "_COPY " in line}
        return sorted({name for name in names if name.startswith("_ZTV") and name.split("@")[0] not in imported})

    return Build(sample.binary, ["--sysroot", str(sample.root)], vtables)


def googletest(compiler: str) -> Build:
    """Debian builds next to nothing with clang, so this is built here."""
    source = unpacked("googletest") / "usr/src/googletest"
    library = CACHE / f"googletest-{compiler}.so"
    if not library.exists():
        folders = [f"-I{source / part / inside}" for part in ["googletest", "googlemock"] for inside in [".", "include"]]
        units = [source / "googletest/src/gtest-all.cc", source / "googlemock/src/gmock-all.cc"]
        output_of(compiler, "-O2", "-g", "-fstandalone-debug", "-fPIC", "-shared", "-fvisibility=hidden", *folders, *units, "-o", library)
    return Build(library, [], lambda: ["*"])


def of_node_pty(inside: str) -> Build:
    from platforms import node_pty

    return Build(node_pty() / inside, [], lambda: ["*"])


BUILDS: dict[str, Callable[[], Build]] = {
    "ipopt": lambda: of_sample(SAMPLES["ipopt"]),
    "gold": lambda: of_sample(SAMPLES["gold"]),
    "rados": lambda: of_sample(SAMPLES["rados"]),
    "osd": lambda: of_sample(SAMPLES["osd"]),
    "jvm": lambda: of_sample(SAMPLES["jvm"]),
    "libstdc++, i386": lambda: of_sample(SAMPLES["libstdc++ 12, i386"]),
    "googletest, clang": lambda: googletest("clang++-19"),
    "ipopt, arm64": lambda: of_sample(Sample("ipopt-arm64", "usr/lib/libipopt.so.1.9.9")),
    "gold, arm64": lambda: of_sample(Sample("gold-arm64", "usr/bin/aarch64-linux-gnu-ld.gold")),
    "winpty-agent.exe, x64": lambda: of_node_pty("win32-x64/winpty-agent.exe"),
    "winpty-agent.exe, ARM64": lambda: of_node_pty("win32-arm64/winpty-agent.exe"),
    "conpty.node, x64": lambda: of_node_pty("win32-x64/conpty.node"),
}


def classes_of(program: Path, binary: Path, *args: str) -> list[Class]:
    return list(json.loads(output_of(program, binary, *args, "--all", "--format", "json"))["classes"])


def truth_of(found: Class) -> Class:
    own = [member for member in found["members"] if member["base"] is None and member["size"]]
    # Where the runtime is linked in, a pure function leaves its slot null.
    abstract = ["pure"] if any(base["virtual"] for base in found["bases"]) else ["pure", "null"]
    return {
        "name": found["name"],
        "address": found["vtable"]["address"],
        "size": found["size"],
        "is_abstract": any(entry.get("state") in abstract for entry in found["vtable"]["entries"]),
        "members": sorted({member["offset"] for member in own}),
        "padding": found["padding"],
    }


def truths(program: Path, label: str, build: Build) -> list[Class]:
    """Kept between runs, since a large file takes long."""
    kept = CACHE / "truths" / f"{label}.json"
    if not kept.exists():
        program = Path(os.environ.get("VTINSPECT_TRUTH_BIN", program))
        queries, all_truths = build.queries(), dict[tuple[int, int], Class]()
        for start in range(0, len(queries), NAMES_AT_A_TIME):
            classes = classes_of(program, build.binary, *queries[start : start + NAMES_AT_A_TIME], *build.flags)
            defined = (truth_of(it) for it in classes if it["vtable"] and it["evidence"] == "dwarf")
            all_truths |= {(truth["address"], truth["size"]): truth for truth in defined}
        kept.parent.mkdir(exist_ok=True)
        kept.write_text(json.dumps(list(all_truths.values())))
    return list(json.loads(kept.read_text()))


def read_stripped(program: Path, binary: Path) -> dict[int, Class]:
    """By the address of their vtable. The copy lies alone, so that no debug file is found."""
    with tempfile.TemporaryDirectory() as work:
        copy = Path(shutil.copy(binary, Path(work) / "stripped"))
        if copy.read_bytes().startswith(b"\x7fELF"):
            output_of("llvm-objcopy-19", "--strip-all", "--remove-section=.gnu_debuglink", copy)
        classes = classes_of(program, copy, "*", "--sysroot", work)
    return {found["vtable"]["address"]: found for found in classes if found["vtable"]}


def one_for_each_table(all_truths: list[Class], ours: dict[int, Class]) -> list[Class]:
    """ceph-osd defines two classes named Session, and has one vtable. Either definition may be that of its code."""
    best_last = sorted(all_truths, key=lambda truth: truth["size"] == ours.get(truth["address"], {}).get("size"))
    return list({truth["address"]: truth for truth in best_last}.values())


def judge(truth: Class, ours: Class) -> Counter[str]:
    counts: Counter[str] = Counter(concrete=int(not truth["is_abstract"]), members=len(truth["members"]))
    counts.update(tables=1, known=int(bool(ours)))
    if ours.get("min_size"):
        counts.update({"at least": 1, "wrong at least": int(ours["min_size"] > truth["size"])})
    if ours.get("size") is not None and ours.get("size_source"):
        is_right = ours["size"] == truth["size"]
        counts.update({ours["size_source"]: 1, f"wrong {ours['size_source']}": int(not is_right)})
        counts["sized"] = int(is_right and not truth["is_abstract"])
        if not is_right:
            print(f"  {ours['size']} ({ours['size_source']}) for {truth['size']}: {truth['name'][:200]}", file=sys.stderr)
    places = {place["offset"] for place in ours.get("accessed", [])}
    counts["found"] = len(places.intersection(truth["members"]))
    counts["places"] = len(places)
    counts["in padding"] = sum(run["offset"] <= at < run["offset"] + run["size"] for at in places for run in truth["padding"])
    return counts


def measure(program: Path, label: str) -> list[str]:
    print(label, file=sys.stderr)
    build = BUILDS[label]()
    ours = read_stripped(program, build.binary)
    judged = one_for_each_table(truths(program, label, build), ours)
    total: Counter[str] = sum((judge(truth, ours.get(truth["address"], {})) for truth in judged), Counter())

    def share(part: str, whole: str) -> str:
        return f"{total[part]:,} ({total[part] / max(total[whole], 1):.1%})"

    sources = [f"{total[source]:,}, {total[f'wrong {source}']}" for source in ["code", "inferred", "at least"]]
    members = [f"{total['members']:,}", share("found", "members"), f"{total['in padding']} of {total['places']:,}"]
    return [label, f"{total['known']:,} of {total['tables']:,}", f"{total['concrete']:,}", share("sized", "concrete"), *sources, *members]
