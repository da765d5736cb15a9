#!/usr/bin/env python3
"""Runs `vtinspect diff` with no flags on the pairs of prebuilt packages in packages.toml, as they come.

Usage: bench/packages.py [LIBRARY...]. It needs micromamba, apt-get and a C++ compiler. It fails on a verdict that is known
to be wrong, on a run without an answer, and if fewer than nine pairs in ten have 90% of their exports checked.
"""

import itertools
import json
import subprocess
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpus import PROJECT, print_table, vtinspect
from prebuilt import DEBIAN_RELEASES, from_conda, from_debian

WORDS = {0: "passes", 1: "fails", 3: "undecided"}
WELL_CHECKED = 0.9


@dataclass(frozen=True)
class Pair:
    name: str
    old: Path
    new: Path
    # One of WORDS, where it is known.
    expected: str | None = None


@dataclass(frozen=True)
class Outcome:
    pair: Pair
    result: str
    checked: int
    not_checked: int
    severities: Counter[str]

    @property
    def share(self) -> float:
        return self.checked / max(1, self.checked + self.not_checked)


def pairs_of(library: str, entry: dict[str, Any]) -> Iterator[Pair]:
    for old, new in itertools.pairwise(entry.get("conda", [])):
        before, after = (from_conda(library, version, entry.get("beside", [])) for version in [old, new])
        expected = next((word for word in WORDS.values() if new in entry.get(word, [])), None)
        yield Pair(f"{library} {old} to {new}", before, after, expected)
    if "debian" in entry:
        before, after = (from_debian(name, release, [entry["dev"]]) for name, release in zip(entry["debian"], DEBIAN_RELEASES, strict=True))
        old, new = (package.name.split("_")[1] for package in [before, after])
        yield Pair(f"{entry['debian'][0]} {old} to {new} (Debian)", before, after)


def judge(program: Path, pair: Pair) -> Outcome:
    print(pair.name, file=sys.stderr)
    run = subprocess.run([program, "diff", pair.old, pair.new, "--format", "json"], capture_output=True, text=True, check=False)
    if run.returncode not in WORDS:
        sys.exit(f"{pair.name}: {run.stderr}")
    report = json.loads(run.stdout)
    severities = Counter(finding["severity"] for finding in report["findings"])
    return Outcome(pair, WORDS[run.returncode], report["coverage"]["checked"], report["coverage"]["not_checked"], severities)


def row(one: Outcome) -> list[str]:
    checked = f"{one.checked} of {one.checked + one.not_checked}"
    return [one.pair.name, one.result, checked, str(one.severities["breaking"]), str(one.severities["risky"])]


def main() -> int:
    libraries = tomllib.loads((PROJECT / "bench/packages.toml").read_text())
    chosen, program = sys.argv[1:] or list(libraries), vtinspect()
    outcomes = [judge(program, pair) for library in chosen for pair in pairs_of(library, libraries[library])]
    print_table(["Pair", "Result", "Exports checked", "Breaking", "Risky"], [row(one) for one in outcomes])

    well_checked = sum(one.share >= WELL_CHECKED for one in outcomes)
    print(f"{well_checked} of {len(outcomes)} pairs of {len(chosen)} libraries have {WELL_CHECKED:.0%} of their exports checked")
    wrong = [one.pair.name for one in outcomes if one.pair.expected not in (None, one.result)]
    if wrong:
        print("Wrong verdicts:", ", ".join(wrong))
    return int(bool(wrong) or 10 * well_checked < 9 * len(outcomes))


if __name__ == "__main__":
    sys.exit(main())
