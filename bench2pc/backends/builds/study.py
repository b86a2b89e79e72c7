"""Builds a study's programs and enclave images from the Cargo workspace in `studies/`, when they are first needed."""

import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench2pc.backends.builds import cache, enclave
from bench2pc.base import bundled
from bench2pc.base.digests import fingerprint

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
    crates = (crate for each in (*_SHARED_CRATES, f"studies/{study}/crates/*") for crate in sorted(top.glob(each)))
    manifests = (top / name for name in ("Cargo.toml", "studies/Cargo.toml", "studies/Cargo.lock"))
    return [*cache.files_in(*manifests), *enclave.crate_files(*crates)]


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


def library(study: str, image: Image, replaced: Mapping[str, str] | None = None) -> Path:
    return enclave.library(image.name, _sources(study), image.crate, replaced)


def simulator_folder(study: str, images: Sequence[Image]) -> Path:
    """Has a folder for each image, with its signed enclaves and the host's glue."""
    folders = {}
    for image in images:
        glue = [bundled.path(name) for name in image.glue]
        folders[image.name] = enclave.signed(image.name, library(study, image), True, image.heaps_mib, glue)
    return enclave.with_glue(folders, simulated=True)
