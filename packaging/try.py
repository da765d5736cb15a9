#!/usr/bin/env python3
"""Installs the Linux wheel and archive in a folder as a user without Rust would, and runs the README's main job."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent


def run(*command: str | Path, cwd: Path, path: Path | None = None, code: int = 0) -> str:
    """With `path`, that folder is the whole PATH, so no Rust is on it."""
    environment = {"PATH": str(path), "HOME": str(cwd)} if path else os.environ
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, check=False)
    if result.returncode != code:
        sys.exit(f"{command} exited with {result.returncode}, not {code}:\n{result.stdout}{result.stderr}")
    return result.stdout


def screen_words(screen: str) -> list[str]:
    """An address depends on the linker."""
    return [word for word in screen.split() if not word.startswith("0x")]


def build_inputs(work: Path) -> None:
    run("g++", "-g", PROJECT / "fixtures/diamond.cpp", cwd=work)
    for name, release in [("old.so", "-DOLD"), ("new.so", "-DNEW")]:
        run("g++", release, "-g", "-shared", "-fPIC", "-x", "c++", PROJECT / "fixtures/shape.h", "-o", name, cwd=work)


def run_main_job(programs: Path, work: Path) -> None:
    promised = (PROJECT / "README.md").read_text().split("$ vtinspect ./a.out Vertex3d\n")[1].split("```")[0]
    shown = run("vtinspect", "./a.out", "Vertex3d", cwd=work, path=programs)
    assert screen_words(shown) == screen_words(promised), shown
    assert "slot-moved" in run("vtinspect", "diff", "old.so", "new.so", cwd=work, path=programs, code=1)
    print(f"{programs.parent.name}: shows the diamond and finds the break")


def main() -> None:
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else PROJECT / "target/dist").resolve()
    [wheel], [archive] = folder.glob("*.whl"), folder.glob("*.tar.gz")
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        build_inputs(work)

        run(sys.executable, "-m", "venv", "--without-pip", "wheel", cwd=work)
        run(sys.executable, "-m", "pip", "--python", "wheel/bin/python", "install", "--no-index", wheel, cwd=work)
        run_main_job(work / "wheel/bin", work)

        run(PROJECT / "packaging/install", work / "archive", archive, cwd=work)
        run_main_job(work / "archive/bin", work)
        for manual in ["man/man1/vtinspect-diff.1", "bash-completion/completions/vtinspect"]:
            assert "--fail-on" in (work / "archive/share" / manual).read_text().replace("\\-", "-"), manual


if __name__ == "__main__":
    main()
