"""Gets the source of a release, and builds and installs it under the corpus's folder."""

import os
import shutil
import subprocess
import tarfile
import tempfile
import urllib.request
from dataclasses import dataclass
from pathlib import Path

from corpus import CACHE, output_of

FLAGS = "-g -O1"


@dataclass(frozen=True)
class Recipe:
    """How one library is built: by CMake, or from the listed `units` with the listed `headers`."""

    library: str
    cmake: list[str]
    subfolder: str
    units: list[str]
    headers: list[str]


@dataclass(frozen=True)
class Installed:
    library: Path
    headers: Path


def from_debian(path: str, into: Path) -> Path:
    mirrors = output_of("apt-get", "indextargets", "--format", "$(REPO_URI)").split()
    mirror = next(url for url in mirrors if url.endswith("/debian/"))
    archive, _ = urllib.request.urlretrieve(f"{mirror}pool/main/{path}", into / "source.tar")
    with tarfile.open(archive) as tar:
        top = Path(tar.getnames()[0]).parts[0]
    output_of("tar", "-xf", archive, "-C", into)
    return into / top


def from_crate(place: str, into: Path) -> Path:
    """`NAME@VERSION/FOLDER`."""
    crate, folder = place.split("/", 1)
    subprocess.run(["cargo", "info", "--quiet", crate], cwd=into, check=True, capture_output=True)
    registry = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo")) / "registry/src"
    unpacked = min(registry.glob(f"*/{crate.replace('@', '-')}*"), key=lambda path: len(path.name))
    return shutil.copytree(unpacked / folder, into / "source")


def from_git(place: str, into: Path) -> Path:
    """`URL#TAG`."""
    url, tag = place.split("#")
    output_of("git", "clone", "--quiet", "--depth=1", "--branch", tag, url, into / "source")
    return into / "source"


def fetch(origin: str, into: Path) -> Path:
    kind, place = origin.split(" ", 1)
    return {"debian": from_debian, "crate": from_crate, "git": from_git}[kind](place, into)


def build_with_cmake(recipe: Recipe, source: Path, build: Path, prefix: Path) -> None:
    settings = ["BUILD_SHARED_LIBS=ON", "BUILD_TESTING=OFF", "CMAKE_BUILD_TYPE=None", "CMAKE_INSTALL_LIBDIR=lib", *recipe.cmake]
    settings += [f"CMAKE_C_FLAGS={FLAGS}", f"CMAKE_CXX_FLAGS={FLAGS}", f"CMAKE_INSTALL_PREFIX={prefix}"]
    folder = source / recipe.subfolder if (source / recipe.subfolder).is_dir() else source
    output_of("cmake", "-S", folder, "-B", build, *(f"-D{setting}" for setting in settings))
    output_of("cmake", "--build", build, "--parallel", str(os.cpu_count()), "--target", "install")


def build_directly(recipe: Recipe, source: Path, prefix: Path) -> None:
    for folder in ["lib", "include"]:
        (prefix / folder).mkdir(parents=True)
    units = [source / unit for unit in recipe.units]
    name = f"{recipe.library}.so"
    output_of("gcc", *FLAGS.split(), "-shared", "-fPIC", f"-Wl,-soname,{name}", *units, "-o", prefix / "lib" / name)
    for header in recipe.headers:
        shutil.copy(source / header, prefix / "include")


def install(recipe: Recipe, version: str, origin: str) -> Installed:
    """The source is gone afterwards, as it is for whoever has only a package."""
    prefix = CACHE / "releases" / f"{recipe.library}-{version}"
    if not prefix.is_dir():
        with tempfile.TemporaryDirectory() as work:
            source, stage = fetch(origin, Path(work)), Path(work) / "stage"
            if recipe.units:
                build_directly(recipe, source, stage)
            else:
                build_with_cmake(recipe, source, Path(work) / "build", stage)
            shutil.copytree(stage, prefix, symlinks=True)
    return Installed((prefix / "lib" / f"{recipe.library}.so").resolve(strict=True), prefix / "include")
