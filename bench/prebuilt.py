"""Downloads prebuilt packages of conda-forge and Debian with their own clients, into the corpus's folder."""

import functools
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from corpus import CACHE, output_of

PACKAGES = CACHE / "packages"
DEBIAN_RELEASES = ["bookworm", "trixie"]


def kept(folder: Path, download: Callable[[Path], None]) -> Path:
    """The folder, which is filled once, and whole or not at all."""
    if not folder.is_dir():
        with tempfile.TemporaryDirectory() as work:
            download(Path(work))
            packages = [path for pattern in ["*.conda", "*.tar.bz2", "*.deb"] for path in Path(work).glob(pattern)]
            staged = Path(work) / "staged"
            staged.mkdir()
            for package in packages:
                package.rename(staged / package.name)
            shutil.copytree(staged, folder)
    return folder


def from_conda(name: str, version: str, beside: list[str]) -> Path:
    """`beside` has the specs of further packages for the same folder."""

    def download(work: Path) -> None:
        options = ["--yes", "--quiet", "--download-only", "--no-deps", "--override-channels", "--channel", "conda-forge"]
        command = ["micromamba", "create", *options, "--prefix", str(work / "env"), f"{name}=={version}", *beside]
        subprocess.run(command, env=os.environ | {"CONDA_PKGS_DIRS": str(cache)}, check=True, capture_output=True)
        for package in [*cache.rglob("*.conda"), *cache.rglob("*.tar.bz2")]:
            shutil.move(package, work)
        for unpacked in [path.parent.parent for path in cache.rglob("info/index.json")]:
            shutil.rmtree(unpacked)

    cache = PACKAGES / "conda-cache"
    return next(kept(PACKAGES / f"{name}-{version}", download).glob(f"{name}-{version}-*"))


@functools.cache
def apt_options() -> list[str]:
    """Makes apt use lists of its own, for releases that this system does not run."""
    mirrors = output_of("apt-get", "indextargets", "--format", "$(REPO_URI)").split()
    mirror, state = next(url for url in mirrors if url.endswith("/debian/")), PACKAGES / "apt"
    (state / "lists/partial").mkdir(parents=True, exist_ok=True)
    (state / "sources.list").write_text("".join(f"deb {mirror} {release} main\n" for release in DEBIAN_RELEASES))
    settings = {"Etc::SourceList": state / "sources.list", "Etc::SourceParts": "-", "State::Lists": state / "lists", "Cache": state}
    options = [f"-oDir::{key}={value}" for key, value in settings.items()]
    output_of("apt-get", *options, "update", "-qq")
    return options


def from_debian(name: str, release: str, beside: list[str]) -> Path:
    def download(work: Path) -> None:
        wanted = [f"{package}/{release}" for package in [name, *beside]]
        subprocess.run(["apt-get", *apt_options(), "download", "-qq", *wanted], cwd=work, check=True, capture_output=True)

    return next(kept(PACKAGES / f"{name}-{release}", download).glob(f"{name}_*"))
