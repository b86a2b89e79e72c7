"""The enclave modes: what each needs of the machine, and what it adds to the host's and the parties' commands."""

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bench2pc.backends.builds import enclave as build
from bench2pc.backends.builds import study as study_build
from bench2pc.base import bundled, programs
from bench2pc.base.digests import file_sha256
from bench2pc.base.errors import UnavailableError, UserError

MODES = ("native", "sgx-sim", "sgx-hw")
_SCHEMA = json.loads(bundled.path("configs/schema.json").read_text())
WEAKNESSES: list[str] = _SCHEMA["properties"]["attestation"]["properties"]["tolerate"]["items"]["enum"]
DEVICE = Path("/dev/sgx_enclave")


@dataclass(frozen=True)
class Attestation:
    """How the parties judge a hardware quote."""

    collateral: Path
    tolerate: tuple[str, ...] = ()
    # The file is on the harness's machine, and this is the enclave's host.
    is_elsewhere: bool = False


@dataclass(frozen=True)
class Prepared:
    host_options: tuple[str, ...]
    party_options: tuple[str, ...] = ("--insecure-mock-evidence",)
    files: Mapping[str, str] = field(default_factory=dict)

    @property
    def libraries(self) -> list[Path]:
        folders = (Path(word.partition("=")[2]) for word in self.host_options if word.startswith("--images="))
        return [path for folder in folders for path in folder.rglob("*.so")]


def check(mode: str) -> None:
    """Raises UnavailableError, with the remedy, unless this machine can run the mode."""
    if mode == "native":
        return
    if mode == "sgx-hw" and not DEVICE.exists():
        raise UnavailableError(
            f"There is no {DEVICE}. It takes an SGX processor with SGX enabled in the firmware, Linux 5.11 or later, "
            "Intel's platform software and DCAP library, and SGX_SDK set to Intel's SDK. sgx-sim needs only the SDK."
        )
    if mode == "sgx-hw" and not os.access(DEVICE, os.R_OK | os.W_OK):
        raise UnavailableError(f"This user may not open {DEVICE}: join the group that owns it, and log in again.")
    build.sdk()
    flags = re.search(r"^flags\s*:(.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    if missing := [name for name in build.CPU_FEATURES if not flags or name not in flags[1].split()]:
        raise UnavailableError(f"The enclave needs an x86-64 processor with {', '.join(missing)}.")


def store_bypass_options(mode: str, options: Mapping[str, object]) -> tuple[str, ...]:
    """The host's, for a backend's option `store_bypass`. Raises UnavailableError if that cannot be had."""
    if options.get("store_bypass") != "disabled":
        return ()
    if mode == "sgx-hw":
        raise UnavailableError("SGX hardware always disables speculative store bypass, so leave the option out.")
    state = re.search(r"^Speculation_Store_Bypass:\s*(.*)", Path("/proc/self/status").read_text(), re.MULTILINE)
    if not state or state[1] != "thread vulnerable":
        raise UnavailableError(
            "This machine does not let a program choose whether speculative store bypass is allowed: its state is "
            f"'{state[1] if state else 'unknown'}'."
        )
    return ("--no-store-bypass",)


def fresh_quote(images: Path) -> dict[str, str]:
    """Has this machine's hardware make a quote, and returns what it claims."""
    with tempfile.TemporaryDirectory(prefix="bench2pc-") as scratch:
        try:
            return dict(json.loads(programs.run("sgx2pc", "quote", f"--from-images={images}", Path(scratch, "quote"))))
        except UserError as error:
            raise UnavailableError(f"This machine cannot make a quote: {error}") from None


def check_quoting_without_a_route(images: Path, patience_s: float = 15) -> None:
    """On an emulated link there is no route to a PCCS, so Intel's library must have cached an earlier quote's
    certificate, or leave the fetching to the AESM service. It never caches what `local_pck_url` gave it."""
    with tempfile.TemporaryDirectory(prefix="bench2pc-") as scratch, suppress(subprocess.TimeoutExpired):
        quote = (programs.installed("sgx2pc"), "quote", f"--from-images={images}", Path(scratch, "quote"))
        quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        done = programs.run_command(("unshare", "--map-root-user", "--net", *quote), None, patience_s, **quiet)
        if done.returncode == 0:
            return
    raise UnavailableError(
        "This machine makes quotes only while it has a route to its certificate service, and a trial on an emulated "
        "link has none. Install sgx-aesm-service with its ECDSA and quote-ex plugins and set SGX_AESM_ADDR=1, or take "
        "local_pck_url out of /etc/sgx_default_qcnl.conf."
    )


def _hashes(folder: Path, name: str) -> dict[str, str]:
    pins = {f"{name}-{heap}": pin for heap, pin in build.mrenclaves(folder).items()}
    return pins | {build.GLUE: file_sha256(folder / build.GLUE)}


def lacks(attestation: Attestation | None) -> str | None:
    if attestation and (attestation.is_elsewhere or attestation.collateral.is_file()):
        return None
    return (
        "The parties need collateral to verify its quote. Fetch it with `bench2pc collateral`, and name the file "
        "with `attestation: {collateral: FILE}` in a config, or with --collateral in a single trial."
    )


def prepare(
    mode: str, attestation: Attestation | None, study: str | None = None, images: Sequence[study_build.Image] = ()
) -> Prepared:
    """Builds the 2PC enclave, or a study's `images`, unless they have been built. `check` must have passed."""
    if mode == "native":
        return Prepared(("--enclave=native",))
    if study and images:
        folder = study_build.simulator_folder(study, images)
        files = {name: value for each in images for name, value in _hashes(folder / each.name, each.name).items()}
        return Prepared((f"--enclave={mode}", f"--images={folder}"), files=files)
    if mode == "sgx-hw" and (reason := lacks(attestation)):
        raise UnavailableError(reason)
    folder = build.host_folder(simulated=mode == "sgx-sim")
    pins, files = build.mrenclaves(folder), _hashes(folder, "enclave")
    host_options = (f"--enclave={mode}", f"--images={folder}")
    if mode == "sgx-sim" or not attestation:
        return Prepared(host_options, files=files)
    fresh_quote(folder)
    if not attestation.is_elsewhere:
        check_quoting_without_a_route(folder)
    party_options = (
        f"--collateral={attestation.collateral}",
        *(f"--mrenclave={pin}" for pin in pins.values()),
        *(f"--tolerate={weakness}" for weakness in attestation.tolerate),
    )
    return Prepared(host_options, party_options, files)
