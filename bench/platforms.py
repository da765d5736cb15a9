#!/usr/bin/env python3
"""Holds vtinspect to LLVM's tools on files that Microsoft's and Apple's compilers wrote. Usage: bench/platforms.py"""

import json
import re
import subprocess
import sys
import tempfile
import zipfile
from collections import defaultdict
from pathlib import Path
from typing import Any

from corpus import CACHE, output_of, print_table
from timing import PROGRAM, installed, paired

Class = dict[str, Any]
NODE_PTY = "node-pty@1.1.0"
QT = "PyQt6-Qt6==6.12.1"
DEFINITION = re.compile(r"LF_(?:CLASS|STRUCTURE|UNION) \[.*\] `(.*)`\n(?:.*\n){1,2}? *options: (?!.*forward ref).*sizeof (\d+)")


def llvm(name: str) -> str:
    return installed(f"llvm-{name}") or sys.exit(f"install llvm-{name}")


def node_pty() -> Path:
    folder = CACHE / "node-pty"
    if not folder.is_dir():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as work:
            packed = output_of("npm", "pack", "--silent", "--pack-destination", work, NODE_PTY).strip()
            output_of("tar", "-xf", Path(work) / packed, "-C", work)
            (Path(work) / "package/prebuilds").rename(folder)
    return folder


def qt(platform: str) -> Path:
    folder = CACHE / f"qt-{platform}"
    if not folder.is_dir():
        with tempfile.TemporaryDirectory(dir=CACHE) as work:
            output_of(sys.executable, "-m", "pip", "download", "--platform", platform, "--only-binary", ":all:", "-d", work, QT)
            zipfile.ZipFile(next(Path(work).glob("*.whl"))).extractall(work)
            (Path(work) / "PyQt6/Qt6").rename(folder)
    return folder


def classes_of(file: Path) -> list[Class]:
    report = json.loads(output_of(PROGRAM, file, "*", "--all", "--format", "json"))
    for warning in report["warnings"]:
        print("warning:", warning[:300], file=sys.stderr)
    return list(report["classes"])


def agreeing_sizes(pdb: Path, classes: list[Class]) -> str:
    """Of the names that both spell alike: vtinspect spells template arguments as it does for ELF."""
    theirs, ours = defaultdict(set), defaultdict(set)
    for name, size in DEFINITION.findall(output_of(llvm("pdbutil"), "dump", "--types", pdb)):
        theirs[name.replace(" ", "")].add(int(size))
    for found in classes:
        if found["size"] is not None:
            ours[found["name"].replace(" ", "")].add(found["size"])
    shared = [name for name in ours if name in theirs]
    return f"{sum(ours[name] == theirs[name] for name in shared):,} of {len(shared):,}"


def confirmed_slots(classes: list[Class]) -> str:
    """A slot has a symbol only if the function that the definitions call for lies at the address in it."""
    tables = [found["vtable"] for found in classes if found["vtable"] and found["size"] is not None]
    slots = [entry for table in tables for entry in table["entries"] if entry["address"] is not None]
    return f"{sum(entry['symbol'] is not None for entry in slots):,} of {len(slots):,}"


def computed_bases(pdb: Path, classes: list[Class]) -> str:
    """The PDB alone has no vbtables, so the offsets there are computed."""

    def offsets(among: list[Class]) -> dict[tuple[str, str], tuple[int, str]]:
        virtual = ((found, base) for found in among for base in found["bases"] if base["virtual"])
        return {(found["name"], base["name"]): (base["offset"], base["offset_source"]) for found, base in virtual}

    computed = offsets(classes_of(pdb))
    read = {key: offset for key, (offset, source) in offsets(classes).items() if source == "read"}
    return f"{sum(computed[key][0] == offset for key, offset in read.items())} of {len(read)}"


def pdb_row(binary: Path) -> list[str]:
    pdb, classes = binary.with_suffix(".pdb"), classes_of(binary)
    ours, theirs = paired([PROGRAM, pdb, "--all"], [llvm("pdbutil"), "dump", "--types", pdb])
    figures = [agreeing_sizes(pdb, classes), confirmed_slots(classes), computed_bases(pdb, classes)]
    return [f"{binary.parent.name}/{binary.name}", f"{len(classes):,}", *figures, ours.duration, theirs.duration]


def exported_tables(file: Path) -> set[int]:
    if file.suffix == ".dll":
        listing = output_of(llvm("readobj"), "--file-headers", "--coff-exports", file)
        base = int(listing.split("ImageBase: ")[1].split()[0], 16)
        return {base + int(offset, 16) for offset in re.findall(r"Name: \?\?_7.*\n *RVA: (\w+)", listing)}
    listing = output_of(llvm("nm"), "--defined-only", file)
    return {int(address, 16) for address in re.findall(r"(\w+) \w __ZTV", listing)}


def library_row(label: str, file: Path) -> list[str]:
    groups = [found["vtable"] for found in classes_of(file) if found["vtable"]]
    addresses = {table.get("address") for group in groups for table in [group, *group["tables"]]}
    exported = exported_tables(file)
    return [label, f"{len(groups):,}", f"{len(exported & addresses):,} of {len(exported):,}"]


def main() -> None:
    binaries = [file for file in sorted(node_pty().glob("win32-*/*.*")) if file.suffix != ".pdb"]
    header = ["File", "Classes", "Sizes agree", "Slots confirmed", "Virtual bases", "All classes", "`dump --types`"]
    print_table(header, [pdb_row(binary) for binary in binaries])

    rows = []
    for name in ["Core", "Gui", "Widgets"]:
        for platform in ["macosx_11_0_arm64", "macosx_10_14_x86_64"]:
            rows.append(library_row(f"Qt{name}, {platform}", qt(platform) / f"lib/Qt{name}.framework/Versions/A/Qt{name}"))
        rows.append(library_row(f"Qt6{name}.dll", qt("win_amd64") / f"bin/Qt6{name}.dll"))
    print_table(["Library", "Classes with a vtable", "Exported tables found"], rows)


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as failure:
        sys.exit(f"{failure}\n{failure.stderr}")
