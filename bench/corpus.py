"""Real binaries from Debian 12 packages. Each set is unpacked as a root of its own; nothing is installed."""

import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("VTINSPECT_CORPUS", Path.home() / ".cache" / "vtinspect-corpus"))

PACKAGES: dict[str, str] = {
    "stdcxx12": "libstdc++6-12-dbg lib32stdc++6-12-dbg libstdc++6",
    "stdcxx11": "libstdc++6-11-dbg",
    "ipopt": "coinor-libipopt1v5 coinor-libipopt1v5-dbg",
    "gold": "binutils-x86-64-linux-gnu binutils-x86-64-linux-gnu-dbg",
    "jvm": "openjdk-17-jre-headless openjdk-17-dbg",
    "rados": "librados2 librados2-dbg",
    "osd": "ceph-osd ceph-osd-dbg",
    "googletest": "googletest",
    "ipopt-arm64": "coinor-libipopt1v5 coinor-libipopt1v5-dbg",
    "gold-arm64": "binutils-aarch64-linux-gnu binutils-aarch64-linux-gnu-dbg",
}


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True, errors="replace").stdout


def apt_for(set_name: str) -> list[str]:
    """A set for arm64 has package lists of its own, so that the machine's settings stay as they are."""
    if not set_name.endswith("-arm64"):
        return ["apt-get", "-qq"]
    lists = CACHE / "lists-arm64"
    settings = ["APT::Architecture=arm64", "APT::Architectures=arm64", f"Dir::State::Lists={lists}", "Dir::State::status=/dev/null"]
    apt = ["apt-get", "-qq", *(f"-o{setting}" for setting in [*settings, "Dir::Cache::pkgcache=", "Dir::Cache::srcpkgcache="])]
    if not lists.is_dir():
        (lists / "partial").mkdir(parents=True)
        subprocess.run([*apt, "update"], check=True)
    return apt


def unpacked(set_name: str) -> Path:
    root = CACHE / set_name
    if not root.is_dir():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as work:
            subprocess.run([*apt_for(set_name), "download", *PACKAGES[set_name].split()], cwd=work, check=True)
            for package in Path(work).glob("*.deb"):
                output_of("dpkg-deb", "-x", package, Path(work) / "root")
            (Path(work) / "root").rename(root)
    return root


@dataclass(frozen=True)
class Sample:
    set_name: str
    inside: str

    @property
    def root(self) -> Path:
        return unpacked(self.set_name)

    @property
    def binary(self) -> Path:
        return self.root / self.inside

    @property
    def debug_file(self) -> Path:
        """The file with the DWARF and the full symbol table, which may be the binary itself."""
        debug = self.root / "usr/lib/debug"
        notes = output_of("readelf", "-n", self.binary).split("Build ID: ")
        by_id = [debug / ".build-id" / note[:2] / f"{note.split()[0][2:]}.debug" for note in notes[1:]]
        return next(path for path in [*by_id, debug / self.inside, self.binary] if path.exists())


SAMPLES: dict[str, Sample] = {
    "libstdc++ 12": Sample("stdcxx12", "usr/lib/x86_64-linux-gnu/debug/libstdc++.so.6.0.30"),
    "libstdc++ 12, i386": Sample("stdcxx12", "usr/lib32/debug/libstdc++.so.6.0.30"),
    "libstdc++ 11": Sample("stdcxx11", "usr/lib/x86_64-linux-gnu/debug/libstdc++.so.6.0.29"),
    "ipopt": Sample("ipopt", "usr/lib/libipopt.so.1.9.9"),
    "gold": Sample("gold", "usr/bin/x86_64-linux-gnu-ld.gold"),
    "jvm": Sample("jvm", "usr/lib/jvm/java-17-openjdk-amd64/lib/server/libjvm.so"),
    "rados": Sample("rados", "usr/lib/x86_64-linux-gnu/ceph/libceph-common.so.2"),
    "osd": Sample("osd", "usr/bin/ceph-osd"),
}


def vtinspect() -> Path:
    """The program that VTINSPECT_BIN names, or else a fresh release build."""
    if "VTINSPECT_BIN" in os.environ:
        return Path(os.environ["VTINSPECT_BIN"])
    subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=PROJECT, check=True)
    return PROJECT / "target/release/vtinspect"


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(row) + " |")
    print(flush=True)
