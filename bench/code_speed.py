#!/usr/bin/env python3
"""Takes the CPU time of reading Debian's stripped libLLVM 19, and checks that the number of threads changes nothing."""

import sys
from pathlib import Path

from corpus import output_of, print_table
from timing import PROGRAM, measure

LIBRARY = Path("/usr/lib/x86_64-linux-gnu/libLLVM.so.19.1")
QUERIES: dict[str, list[str]] = {
    "One class, `llvm::raw_fd_ostream`": ["llvm::raw_fd_ostream"],
    "The listing, with every size": [],
    "Every class with its members, as JSON": ["*", "--format", "json"],
}


def main() -> None:
    rows = [[label, measure([PROGRAM, LIBRARY, *query]).work] for label, query in QUERIES.items()]
    print_table(["Query", "CPU time and memory"], rows)
    if len({output_of(PROGRAM, LIBRARY, "*", "--format", "json", "--jobs", jobs) for jobs in ["1", "4"]}) > 1:
        sys.exit("the output depends on the number of threads")


if __name__ == "__main__":
    main()
