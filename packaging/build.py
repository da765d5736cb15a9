#!/usr/bin/env python3
"""Builds a wheel and an archive for this system. Run it with a Python that has packaging/requirements.txt."""

import argparse
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
PROGRAM = "vtinspect.exe" if sys.platform == "win32" else "vtinspect"
COMPLETIONS = {
    "bash": "share/bash-completion/completions/vtinspect",
    "zsh": "share/zsh/site-functions/_vtinspect",
    "fish": "share/fish/vendor_completions.d/vtinspect.fish",
    "powershell": "share/powershell/vtinspect.ps1",
}
DOCUMENTS = ["README.md", "CHANGELOG.md", "LICENSE-MIT", "LICENSE-APACHE"]


def maturin_flags(is_quick: bool) -> list[str]:
    if is_quick:
        return ["--compatibility", "linux"] if sys.platform == "linux" else []
    # zig links against the symbols of glibc 2.17, whichever glibc this machine has.
    portable = ["--zig", "--compatibility", "manylinux2014"] if sys.platform == "linux" else []
    return ["--release", "--strip", *portable]


def build_wheel(folder: Path, is_quick: bool) -> Path:
    # maturin finds zig through the `python3` on the PATH.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = [sys.executable, "-m", "maturin", "build", *maturin_flags(is_quick), "--out", str(folder)]
    subprocess.run(command, cwd=PROJECT, env={**os.environ, "PATH": path}, check=True)
    [wheel] = folder.glob("*.whl")
    return wheel


def fill_prefix(prefix: Path, wheel: Path) -> None:
    """Lays out the wheel's own program with its manuals, as they would lie under /usr/local."""
    program = prefix / "bin" / PROGRAM
    program.parent.mkdir(parents=True)
    with zipfile.ZipFile(wheel) as contents:
        [inside] = [name for name in contents.namelist() if name.endswith(f"/scripts/{PROGRAM}")]
        program.write_bytes(contents.read(inside))
    program.chmod(0o755)

    for shell, place in COMPLETIONS.items():
        (prefix / place).parent.mkdir(parents=True)
        subprocess.run([program, "completions", shell, "-o", prefix / place], check=True)
    shutil.copytree(PROJECT / "man", prefix / "share/man/man1")
    shutil.copytree(PROJECT / "docs", prefix / "share/doc/vtinspect/docs")
    for name in DOCUMENTS:
        shutil.copy(PROJECT / name, prefix / "share/doc/vtinspect")


def archive_name(wheel: Path) -> str:
    """Such as `vtinspect-0.1.0-linux-x86_64`. packaging/install looks for the same names."""
    version, machine = wheel.name.split("-")[1], platform.machine().lower()
    system = {"darwin": "macos", "win32": "windows"}.get(sys.platform, sys.platform)
    return f"vtinspect-{version}-{system}-{ {'amd64': 'x86_64', 'arm64': 'aarch64'}.get(machine, machine) }"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=PROJECT / "target/dist", help="where to put both files")
    parser.add_argument("--quick", action="store_true", help="pack a debug build that runs only on this machine")
    args = parser.parse_args()

    args.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as work:
        wheel = build_wheel(Path(work), args.quick)
        name = archive_name(wheel)
        fill_prefix(Path(work) / name, wheel)
        form = "zip" if sys.platform == "win32" else "gztar"
        print(shutil.make_archive(str(args.out.resolve() / name), form, work, name, owner="root", group="root"))
        print(shutil.copy(wheel, args.out))


if __name__ == "__main__":
    main()
