#!/usr/bin/env python3
"""Holds vtinspect to nm and gdb on real binaries, and stripped copies to their debug information.

Usage: bench/accuracy.py [--stripped] [SAMPLE...]. With --stripped it makes only the second table.
"""

import json
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import stripped as machine_code
from corpus import SAMPLES, Sample, output_of, print_table, vtinspect

Class = dict[str, Any]
PROGRAM = vtinspect()
ASKED_OF_GDB = 200

# Prints a class's size and the first bit of each of its own members, as JSON.
GDB_SCRIPT = """
import json
for name in json.load(open({names!r})):
    try:
        found = gdb.lookup_type(name).strip_typedefs()
        fields = [f for f in found.fields() if f.name and not f.is_base_class and not f.artificial and hasattr(f, "bitpos")]
        print("=" + json.dumps([name, found.sizeof, {{f.name: f.bitpos for f in fields}}]))
    except (gdb.error, TypeError):
        pass
"""


def inspect(binary: Path, root: Path, *classes: str) -> list[Class]:
    report = json.loads(output_of(PROGRAM, binary, *classes, "--all", "--sysroot", root, "--format", "json"))
    for warning in report["warnings"]:
        print("warning:", warning[:300], file=sys.stderr)
    return list(report["classes"])


def vtable_symbols(sample: Sample) -> dict[int, tuple[int, str]]:
    """The size and name of each vtable by address, without those that a library fills in."""
    copied = {int(line.split()[0], 16) for line in output_of("readelf", "-rW", sample.binary).splitlines() if "_COPY " in line}
    rows = (line.split() for line in output_of("nm", "-S", "--defined-only", sample.debug_file).splitlines())
    found = {int(row[0], 16): (int(row[1], 16), row[3]) for row in rows if len(row) == 4 and row[3].startswith("_ZTV")}
    return {address: symbol for address, symbol in found.items() if address not in copied}


def exact_tables(classes: list[Class], symbols: dict[int, tuple[int, str]]) -> dict[int, Class]:
    """The classes whose vtable has a symbol's address and length, with every entry labelled."""

    def is_exact(table: Class) -> bool:
        size = len(table["entries"]) * table["entry_size"]
        return symbols.get(table["address"], (0, ""))[0] == size and all(e["kind"] != "unknown" for e in table["entries"])

    return {c["vtable"]["address"]: c for c in classes if c["vtable"] and is_exact(c["vtable"])}


def ask_gdb(sample: Sample, names: list[str]) -> dict[str, tuple[int, dict[str, int]]]:
    with tempfile.TemporaryDirectory() as work:
        (Path(work) / "names").write_text(json.dumps(names))
        (Path(work) / "ask.py").write_text(GDB_SCRIPT.format(names=f"{work}/names"))
        folder = f"set debug-file-directory {sample.root}/usr/lib/debug"
        command = ["gdb", "-batch", "-nx", "-iex", folder, "-ex", "set language c++", "-x", f"{work}/ask.py", str(sample.debug_file)]
        lines = subprocess.run(command, capture_output=True, text=True, check=False).stdout.splitlines()
    answers = (json.loads(line[1:]) for line in lines if line.startswith("="))
    return {name: (size, members) for name, size, members in answers if size > 0}


def agrees(ours: Class, size: int, members: dict[str, int]) -> bool:
    own = {m["name"]: m.get("bit_offset", 8 * (m["offset"] or 0)) for m in ours["members"] if m["base"] is None}
    return ours["size"] == size and members.items() <= own.items()


def without_debug_file(sample: Sample, symbols: dict[int, tuple[int, str]]) -> str:
    with tempfile.TemporaryDirectory() as work:
        stripped = Path(work) / "stripped"
        shutil.copy(sample.binary, stripped)
        output_of("objcopy", "--strip-all", "--remove-section=.gnu_debuglink", stripped)
        classes = inspect(stripped, Path("/"), "*")
    exact = exact_tables(classes, symbols)
    false = sum(1 for c in classes if c["vtable"] and c["vtable"]["address"] not in symbols)
    report_some("not recovered", [name for address, (_, name) in symbols.items() if address not in exact])
    return f"{len(exact)} ({len(exact) / len(symbols):.1%}); {false} false"


def report_some(what: str, names: list[str]) -> None:
    for name in names[:8]:
        print(f"  {what}: {name[:200]}", file=sys.stderr)


def measure(label: str, sample: Sample) -> list[str]:
    print(label, file=sys.stderr)
    symbols, classes = vtable_symbols(sample), inspect(sample.binary, sample.root, "*")
    decoded = exact_tables(classes, symbols)
    report_some("not decoded", [name for address, (_, name) in symbols.items() if address not in decoded])
    unjoined = [c["name"] for c in decoded.values() if c["evidence"] != "dwarf"]
    plain = sorted({c["name"] for c in classes if c["evidence"] == "dwarf" and c["members"] and "(" not in c["name"]})
    asked = random.Random(1).sample(plain, min(ASKED_OF_GDB, len(plain)))
    answers = ask_gdb(sample, asked + unjoined)
    missed = [name for name in unjoined if name in answers]
    answered = [name for name in asked if name in answers]
    wrong = [name for name in answered if not any(agrees(c, *answers[name]) for c in classes if c["name"] == name)]
    report_some("defined but not joined", missed)
    report_some("not joined", unjoined)
    report_some("gdb disagrees", wrong)
    joined = f"{len(decoded) - len(unjoined)}; {len(missed)} missed"
    has_rtti = any(e["kind"] == "typeinfo" and e["name"] for c in decoded.values() for e in c["vtable"]["entries"])
    stripped = without_debug_file(sample, symbols) if has_rtti and label != "jvm" else "no RTTI"
    return [label, str(len(classes)), f"{len(decoded)} of {len(symbols)}", joined, f"{len(answered) - len(wrong)} of {len(answered)}", stripped]


if __name__ == "__main__":
    header = ["Binary", "Classes", "Vtables decoded", "Joined to DWARF", "Agree with gdb", "Recovered when stripped"]
    wanted = [label for label in sys.argv[1:] if label != "--stripped"]
    if "--stripped" not in sys.argv:
        print_table(header, [measure(label, SAMPLES[label]) for label in SAMPLES if label in wanted or not wanted])
    builds = [label for label in machine_code.BUILDS if label in wanted or not wanted]
    print_table(machine_code.HEADER, [machine_code.measure(PROGRAM, label) for label in builds])
