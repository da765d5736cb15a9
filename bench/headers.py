#!/usr/bin/env python3
"""Holds the layouts that come from Debian's -dev packages to those of its debug packages, and times `diff` with headers.

    bench/headers.py [accuracy] [speed]

The speed is set beside one compilation of each side's headers, and beside abi-compliance-checker if that is installed.
"""

import json
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpus import CACHE, Sample, output_of, print_table, vtinspect

PROGRAM = vtinspect()
RUNS = 3
Class = dict[str, Any]


@dataclass(frozen=True)
class Library:
    sample: Sample
    development: list[str]
    # What a client includes to get all the headers, and the flags that it needs for that.
    client_flags: list[str]

    def packages(self) -> list[Path]:
        folder = CACHE / f"{self.sample.set_name}-dev"
        if not folder.is_dir():
            with tempfile.TemporaryDirectory(dir=CACHE) as work:
                (Path(work) / "debs").mkdir()
                subprocess.run(["apt-get", "download", "-qq", *self.development], cwd=Path(work) / "debs", check=True)
                (Path(work) / "debs").rename(folder)
        return sorted(folder.glob("*.deb"))

    def header_flags(self, flag: str) -> list[str]:
        return [f"{flag}={package}" for package in self.packages()]


LIBRARIES = {
    "Ipopt": Library(Sample("ipopt", "usr/lib/libipopt.so.1.9.9"), ["coinor-libipopt-dev"], ["-DHAVE_CSTDDEF"]),
    "librados": Library(
        Sample("rados", "usr/lib/x86_64-linux-gnu/librados.so.2.0.0"), ["librados-dev", "libradospp-dev"], []
    ),
}


def classes_of(*arguments: str | Path) -> list[Class]:
    classes: list[Class] = json.loads(output_of(PROGRAM, *arguments, "*", "--format", "json"))["classes"]
    return classes


def layout(found: Class) -> object:
    members = [(it["name"], it["offset"], it["size"], it.get("bit_offset")) for it in found["members"]]
    bases = [(base["name"], base["offset"], base["virtual"]) for base in found["bases"]]
    return found["size"], members, bases, [vptr["offset"] for vptr in found["vptrs"]]


def accuracy(name: str, library: Library, work: Path) -> list[str]:
    """A class is public if the debug package has it in a file that the -dev package installs."""
    stripped = shutil.copy(library.sample.binary, work)
    ours = {it["name"]: it for it in classes_of(stripped, *library.header_flags("--headers")) if it["evidence"] == "headers"}
    installed = {
        Path(line).name for package in library.packages() for line in output_of("dpkg-deb", "-c", package).split()
    }
    public: dict[str, list[object]] = {}
    for found in classes_of(library.sample.binary, "--sysroot", library.sample.root):
        file = (found["source"] or {}).get("file", "")
        is_own = Path(file).name in installed and not file.startswith("/usr/")
        if found["evidence"] == "dwarf" and is_own and "{" not in found["name"] and ")::" not in found["name"]:
            public.setdefault(found["name"], []).append(layout(found))

    wrong = [name for name in public if name in ours and layout(ours[name]) not in public[name]]
    missing = [name for name in public if name not in ours]
    for what, names in [("wrong", wrong), ("missing", missing)]:
        print(f"{name}, {what}: {'; '.join(names)}", file=sys.stderr)
    plain = [name for name in public if "<" not in name]
    return [
        name,
        f"{sum(name in ours and name not in wrong for name in plain)} of {len(plain)}",
        f"{len(public) - len(plain) - sum('<' in name for name in wrong + missing)} of {len(public) - len(plain)}",
        str(len(wrong)),
    ]


def cpu_seconds(command: list[str | Path], folder: Path, tolerated: int = 0) -> float:
    """The median, with all the processes that it starts. It must succeed, or exit with the tolerated code."""

    def once() -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        run = subprocess.run(command, cwd=folder, check=False, capture_output=True)
        if run.returncode != tolerated:
            run.check_returncode()
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    return statistics.median(once() for _ in range(RUNS))


def speed(name: str, library: Library, work: Path) -> list[str]:
    """Both sides are the one release."""
    stripped = shutil.copy(library.sample.binary, work)
    for package in library.packages():
        output_of("dpkg-deb", "-x", package, work / "dev")
    include = work / "dev/usr/include"
    headers = sorted(path for path in include.rglob("*") if path.suffix in (".h", ".hpp"))
    # These have no guard, and others include them.
    unguarded = {"librados_fwd.hpp", "IpReturnCodes_inc.h"}
    (work / "all.cpp").write_text("".join(f'#include "{path}"\n' for path in headers if path.name not in unguarded))

    describing = ["-g", "-fno-eliminate-unused-debug-types", "-femit-class-debug-always"]
    floor = 2 * cpu_seconds(["c++", "-w", *describing, *library.client_flags, f"-I{include}", "-c", "all.cpp"], work)
    sides = [*library.header_flags("--old-headers"), *library.header_flags("--new-headers")]
    ours = cpu_seconds([PROGRAM, "diff", stripped, stripped, *sides], work)

    peer = "not installed"
    if shutil.which("abi-compliance-checker"):
        options = " ".join(library.client_flags)
        for side in ("1", "2"):
            sections = {"version": side, "headers": include, "libs": stripped, "gcc_options": options}
            # It would compile Ipopt's header for Fortran too.
            sections["skip_including"] = "\n".join([*unguarded, "IpReturnCodes.inc"])
            (work / f"{side}.xml").write_text("".join(f"<{key}>{value}</{key}>\n" for key, value in sections.items()))
        # It exits with 6 after a whole report if its own preamble has an error, as it has with glibc's mallinfo2.
        seconds = cpu_seconds(["abi-compliance-checker", "-l", "library", "-old", "1.xml", "-new", "2.xml"], work, tolerated=6)
        peer = f"{seconds:.1f} s ({seconds / ours:.1f} times ours)"
    return [name, f"{floor:.1f} s", f"{ours:.1f} s ({ours / floor:.1f} times)", peer]


def main() -> None:
    parts = {
        "accuracy": (accuracy, ["Library", "Classes", "Instances of templates", "Wrong"]),
        "speed": (speed, ["Library", "Compiling both sides once", "vtinspect diff", "abi-compliance-checker"]),
    }
    for part in sys.argv[1:] or parts:
        measure, headings = parts[part]
        rows = []
        for name, library in LIBRARIES.items():
            with tempfile.TemporaryDirectory() as work:
                rows.append(measure(name, library, Path(work)))
        print_table(headings, rows)


if __name__ == "__main__":
    main()
