#!/usr/bin/env python3
"""Runs the verdict tests at length, and adds up their tallies as one Markdown table.

    VTINSPECT_VERDICTS=2000 VTINSPECT_SEED=7 VTINSPECT_PEER=abidiff bench/verdicts.py

The arguments go to the test program; the default is `verdicts::running`.
tests/suite/verdicts/mod.rs lists the variables.
"""

import subprocess
import sys

from corpus import PROJECT, print_table


def print_sum(output: str) -> None:
    """Prints one table for all those that the tests printed."""
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in output.splitlines() if line.startswith("| ")]
    if not rows:
        sys.exit("no test printed a tally")
    headings = rows[0]
    sums: dict[str, list[int]] = {}
    for kind, *counts in (row for row in rows if row != headings):
        earlier = sums.get(kind, [0] * len(counts))
        sums[kind] = [total + int(count) for total, count in zip(earlier, counts, strict=True)]

    kinds = sorted(sums, key=lambda kind: (kind == "total", kind))
    print_table(headings, [[kind, *map(str, sums[kind])] for kind in kinds])


def main() -> int:
    tests = sys.argv[1:] or ["verdicts::running"]
    command = ["cargo", "test", "--quiet", "--test", "suite", "--", "--nocapture", *tests]
    run = subprocess.run(command, cwd=PROJECT, stdout=subprocess.PIPE, text=True, check=False)
    print_sum(run.stdout)
    return run.returncode


if __name__ == "__main__":
    sys.exit(main())
