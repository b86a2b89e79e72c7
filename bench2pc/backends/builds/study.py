"""Builds a study's programs and enclave images from the Cargo workspace in `studies/`, when they are first needed."""

import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from bench2pc.backends.builds import cache, enclave
from bench2pc.base import bundled
from bench2pc.base.digests import fingerprint
from bench2pc.base.errors import UnavailableError

# What a study's crates may use of the main workspace.
_SHARED_CRATES = ("engine", "circuitgen", "common/*", "sgx2pc", "sgx2pc/core", "studies/common/*")


@dataclass(frozen=True)
class Image:
    """An enclave of a study. Its paths are relative to the top of the checkout."""

    name: str
    # A `no_std` crate that exports `Enclave<P>`.
    crate: str
    heaps_mib: tuple[int, ...] = enclave.HEAPS_MIB
    # C files for inside the enclave, if it needs more of Intel's runtime than randomness and reports.
    glue: tuple[str, ...] = ()


def _sources(study: str) -> list[Path]:
    top = bundled.path("")
    crates = [
        crate for pattern in (*_SHARED_CRATES, f"studies/{study}/crates/*") for crate in sorted(top.glob(pattern))
    ]
    manifests = (top / name for name in ("Cargo.toml", "studies/Cargo.toml", "studies/Cargo.lock"))
    return cache.files_in(*manifests, *(crate / part for crate in crates for part in ("Cargo.toml", "src")))


def program(study: str, name: str) -> Path:
    """The program `name`, of the package that has its name."""

    def make(_: Path, built: Path) -> None:
        # Cargo goes by the files' times, so two installations must not share a folder.
        own = cache.root() / f"cargo-{fingerprint(str(bundled.path('')))}"
        target = Path(os.environ.get("CARGO_TARGET_DIR") or own).absolute()
        build = ("cargo", "build", "--release", "--locked", "--quiet", f"--target-dir={target}")
        # With the features of the whole workspace, all studies and their tests share one build of each library.
        cache.run(*build, "--workspace", f"--bin={name}", cwd=bundled.path("studies"))
        shutil.copy(target / "release" / name, built)

    return cache.cached(name, _sources(study), make) / name


def _image_files(study: str, image: Image) -> dict[Path, bytes]:
    """The 2PC enclave's workspace, with the image's crate in the place of its core, and the studies' versions."""
    files = enclave.staged_files(_sources(study))
    manifest, lock = (tomlkit.parse(files[Path(name)]) for name in ("Cargo.toml", "checkout/studies/Cargo.lock"))
    package = tomlkit.parse(bundled.path(f"{image.crate}/Cargo.toml").read_text())["package"]["name"]
    manifest["dependencies"]["sgx2pc-core"].update(package=package, path=f"checkout/{image.crate}")
    # Cargo would keep the locked version of the crate that the workspace patches.
    lock["package"] = [each for each in lock["package"] if each["name"] != "cpufeatures"]
    return files | {Path("Cargo.toml"): manifest.as_string().encode(), Path("Cargo.lock"): lock.as_string().encode()}


def library(study: str, image: Image, replaced: Mapping[str, str] | None = None) -> Path:
    """The image's Rust part, which needs no SDK. `replaced` has other texts for some files, to test the checks with."""

    def make(_: Path, built: Path) -> None:
        shutil.copy(enclave.compile_in_cache(_image_files(study, image), replaced, locked=False), built / "core.a")
        packages = tomlkit.parse((cache.root() / enclave.WORKSPACE / "Cargo.lock").read_text())["package"]
        if any(each["name"] == "cpufeatures" and "source" in each for each in packages):
            raise UnavailableError(f"{image.name} would ask the processor for its features, which an enclave cannot.")

    inputs = [*_sources(study), *enclave.image_sources(), Path(enclave.__file__), Path(__file__)]
    return cache.cached(f"{image.name}-core-{fingerprint(image.crate, replaced)}", inputs, make) / "core.a"


def simulator_folder(study: str, images: Sequence[Image]) -> Path:
    """Has a folder for each image, with its signed enclaves and the host's glue."""
    folders = {}
    for image in images:
        glue = [bundled.path(name) for name in image.glue]
        signed = enclave.signed(image.name, library(study, image), True, image.heaps_mib, glue)
        folders[image.name] = enclave.with_glue(signed, simulated=True)

    def make(_: Path, built: Path) -> None:
        for name, folder in folders.items():
            shutil.copytree(folder, built / name)

    return cache.cached(f"{study}-images-{fingerprint([each.name for each in folders.values()])}", [], make)
