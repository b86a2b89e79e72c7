"""Builds, links and signs the enclave against the SDK that SGX_SDK names.

The result is a folder with `enclave-<heap in MiB>.signed.so` for each heap size, `mrenclaves.json`, and the host's
glue, `libglue.so`. MRENCLAVE depends on the sources, the compilers and the SDK, and not on paths or on the key.
"""

import json
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

import tomlkit

from bench2pc.backends.builds import cache
from bench2pc.backends.builds.declared import Build
from bench2pc.base import bundled
from bench2pc.base.digests import fingerprint
from bench2pc.base.errors import UnavailableError

# 92 MiB is about what fits the protected memory of older processors without paging.
HEAPS_MIB = (4, 16, 92, 512, 2048)
# The enclave cannot ask the processor, so this is decided here.
CPU_FEATURES = ("aes", "pclmulqdq", "avx")
GLUE = "libglue.so"

_CRATES = ("common/circuit-form", "common/enclave-platform", "common/word-evaluator", "common/word-form", "sgx2pc/core")
_WARNINGS = ("-O2", "-Wall", "-Wextra", "-Werror")


def sdk() -> Path:
    """Raises UnavailableError unless the enclave can be built."""
    remedy = "Install Intel's SGX SDK by its instructions (https://github.com/intel/linux-sgx), and set SGX_SDK to it."
    return Build({"SGX_SDK": "bin/x64/sgx_sign"}, remedy, ("cargo", "cc", "openssl")).installations()["SGX_SDK"]


def crate_files(*crates: Path) -> list[Path]:
    return cache.files_in(*(crate / part for crate in crates for part in ("Cargo.toml", "src")))


def core_library(replaced: Mapping[str, str] | None = None) -> Path:
    return library("enclave", [bundled.path("Cargo.toml"), *crate_files(*map(bundled.path, _CRATES))], None, replaced)


def library(name: str, sources: Sequence[Path], crate: str | None, replaced: Mapping[str, str] | None) -> Path:
    """An image's Rust part, which needs no SDK. A study's `crate` takes the place of the 2PC enclave's core.

    `replaced` has other texts for some of the `sources`, to test the checks with.
    """
    # What joins any core to the SDK.
    image = bundled.path("sgx2pc/enclave")
    joining = [*crate_files(image), *cache.files_in(image / "Cargo.lock", image / "cpufeatures")]
    # All images are built in one place, so that Cargo compiles what they share once.
    workspace = cache.root() / "image-workspace"

    def make(_: Path, built: Path) -> None:
        # Cargo hashes a crate's absolute path into its symbols, unless it lies within the workspace. So the image's
        # files go to the top of a copy, and the crates that it uses go below.
        files = {f"checkout/{file.relative_to(bundled.path(''))}": file.read_bytes() for file in sources}
        files |= {f"checkout/{path}": text.encode() for path, text in (replaced or {}).items()}
        for file in joining:
            files[str(file.relative_to(image))] = file.read_bytes().replace(b'path = "../../', b'path = "checkout/')
        if crate:
            files |= _manifest_for(crate, files)
        # Cargo drops from the studies' lock file what this image does not use.
        shutil.copy(_compile(workspace, files, locked=not crate), built / "core.a")
        packages = tomlkit.parse((workspace / "Cargo.lock").read_text())["package"]
        if any(each["name"] == "cpufeatures" and "source" in each for each in packages):
            raise UnavailableError(f"{name} would ask the processor for its features, which an enclave cannot.")

    inputs = [*sources, *joining, Path(__file__)]
    return cache.cached(f"{name}-core-{fingerprint(crate, replaced)}", inputs, make) / "core.a"


def _manifest_for(crate: str, files: Mapping[str, bytes]) -> dict[str, bytes]:
    """The workspace's manifest with a study's crate as its core, and the studies' versions as its lock file."""
    manifest, lock = (tomlkit.parse(files[name]) for name in ("Cargo.toml", "checkout/studies/Cargo.lock"))
    package = tomlkit.parse(bundled.path(f"{crate}/Cargo.toml").read_text())["package"]["name"]
    manifest["dependencies"]["sgx2pc-core"].update(package=package, path=f"checkout/{crate}")
    # Cargo would keep the locked version of the crate that the workspace patches.
    lock["package"] = [each for each in lock["package"] if each["name"] != "cpufeatures"]
    return {"Cargo.toml": manifest.as_string().encode(), "Cargo.lock": lock.as_string().encode()}


def _compile(workspace: Path, files: Mapping[str, bytes], locked: bool) -> Path:
    for name, content in files.items():
        # A file that is there already keeps its time, so that Cargo need not compile it again.
        if not (copy := workspace / name).exists() or copy.read_bytes() != content:
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)
    cargo_home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    flags = [
        f"-Ctarget-feature={','.join(f'+{name}' for name in CPU_FEATURES)}",
        f"--remap-path-prefix={workspace}=.",
        f"--remap-path-prefix={cargo_home}=cargo",
    ]
    target = "x86_64-unknown-linux-gnu"
    build = ["cargo", "build", "--release", "--quiet", f"--target={target}", "--target-dir=target"]
    if locked:
        build.append("--locked")
    cache.run(*build, cwd=workspace, environment={"CARGO_ENCODED_RUSTFLAGS": "\x1f".join(flags)})
    return workspace / "target" / target / "release/libsgx2pc_enclave.a"


def images(simulated: bool) -> Path:
    """The signed enclaves. A party that only wants the MRENCLAVE to pin needs no more than the SDK for this."""
    sdk()
    return signed("enclave", core_library(), simulated, HEAPS_MIB)


def signed(name: str, core: Path, simulated: bool, heaps_mib: Sequence[int], glue: Sequence[Path] = ()) -> Path:
    """Links a Rust part and any further C files, and signs the result once for each heap size."""
    home = sdk()
    runtime = sorted((home / "lib64").glob("libsgx_t*.a"))

    def make(scratch: Path, built: Path) -> None:
        _link(home, core, simulated, scratch, glue)
        # Parties pin MRENCLAVE and sealing goes by it too, so the signer does not matter. Its key goes with `scratch`.
        cache.run("openssl", "genrsa", "-3", "-out", "key.pem", "3072", cwd=scratch)
        pins = {heap: _sign(home, heap, scratch, built) for heap in heaps_mib}
        (built / "mrenclaves.json").write_text(json.dumps(pins))

    inputs = cache.files_in(core, bundled.path("sgx2pc/enclave/glue"), *glue, *runtime, Path(__file__))
    return cache.cached(f"{name}-{'sgx-sim' if simulated else 'sgx-hw'}-{fingerprint(heaps_mib)[:4]}", inputs, make)


def mrenclaves(folder: Path) -> dict[int, str]:
    return {int(heap): value for heap, value in json.loads((folder / "mrenclaves.json").read_text()).items()}


def _generate_bridges(home: Path, scratch: Path) -> None:
    shutil.copytree(bundled.path("sgx2pc/enclave/glue"), scratch, dirs_exist_ok=True, copy_function=shutil.copyfile)
    cache.run(home / "bin/x64/sgx_edger8r", "enclave.edl", cwd=scratch)


def _link(home: Path, core: Path, simulated: bool, scratch: Path, glue: Sequence[Path]) -> None:
    _generate_bridges(home, scratch)
    # Copies, so that no path of the checkout gets into the image.
    further = [Path(shutil.copyfile(file, scratch / file.name)).name for file in glue]
    headers = [f"-isystem{home}/include", f"-isystem{home}/include/tlibc"]
    freestanding = ["-nostdinc", "-ffreestanding", "-fvisibility=hidden", "-fpie", "-fstack-protector-strong"]
    cache.run("cc", *_WARNINGS, *freestanding, *headers, "-c", "trusted.c", "enclave_t.c", *further, cwd=scratch)
    suffix = "_sim" if simulated else ""
    cache.run(
        *("cc", "-o", "enclave.so", "trusted.o", "enclave_t.o", *(f"{Path(file).stem}.o" for file in further)),
        *("-nostdlib", f"-L{home}/lib64"),
        *("-Wl,--whole-archive", f"-lsgx_trts{suffix}", "-Wl,--no-whole-archive", "-Wl,--start-group"),
        *("-lsgx_tstdc", "-lsgx_tcxx", "-lsgx_tcrypto", f"-lsgx_tservice{suffix}", core, "-Wl,--end-group"),
        "-Wl,--no-undefined,-Bstatic,-Bsymbolic,-pie,-eenclave_entry,--export-dynamic,--defsym,__ImageBase=0",
        "-Wl,--gc-sections,--build-id=none,-z,relro,-z,now,-z,noexecstack,--version-script=enclave.lds",
        cwd=scratch,
    )


def _sign(home: Path, heap_mib: int, scratch: Path, built: Path) -> str:
    """Signs what `_link` left in `scratch`, and returns the MRENCLAVE."""
    (scratch / "config.xml").write_text((scratch / "enclave.xml").read_text().format(heap_bytes=hex(heap_mib << 20)))
    cache.run(
        *(home / "bin/x64/sgx_sign", "sign", "-key", "key.pem", "-config", "config.xml", "-enclave", "enclave.so"),
        *("-out", built / f"enclave-{heap_mib}.signed.so", "-dumpfile", "dump.txt"),
        cwd=scratch,
    )
    found = re.search(r"enclave_hash\.m:((?:\s+0x[0-9a-f]{2}){32})", (scratch / "dump.txt").read_text())
    if not found:
        raise UnavailableError("This SDK's sgx_sign does not print the enclave's hash as version 2.26 does.")
    return re.sub(r"\s+0x", "", found[1])


def compile_glue(home: Path, simulated: bool, scratch: Path) -> Path:
    _generate_bridges(home, scratch)
    # The SDK's own libsgx_urts is a stub to link against. At run time the platform software's must be found.
    runtime = (
        ["-lsgx_urts_sim", "-Wl,--disable-new-dtags", "-Xlinker", f"-rpath={home}/lib64"]
        if simulated
        else ["quote.c", "-lsgx_urts", "-lsgx_dcap_ql"]
    )
    cache.run(
        *("cc", *_WARNINGS, "-shared", "-fpic", f"-DSIMULATED={int(simulated)}", f"-isystem{home}/include", "-o", GLUE),
        *("untrusted.c", "enclave_u.c", f"-L{home}/lib64", *runtime, "-Wl,--no-undefined"),
        cwd=scratch,
    )
    return scratch / GLUE


def host_folder(simulated: bool) -> Path:
    """The signed enclaves together with the host's glue: all that `sgx2pc host --images` needs."""
    return with_glue({".": images(simulated)}, simulated)


def with_glue(enclaves: Mapping[str, Path], simulated: bool) -> Path:
    """Has a copy of each folder of signed enclaves under its name, with the host's glue in it."""
    home = sdk()

    def make(scratch: Path, built: Path) -> None:
        glue = compile_glue(home, simulated, scratch)
        for name, folder in enclaves.items():
            shutil.copy(glue, shutil.copytree(folder, built / name, dirs_exist_ok=True))

    # The simulator's glue has the SDK's path in it.
    key = fingerprint({name: folder.name for name, folder in enclaves.items()}, str(home))
    return cache.cached(f"host-{min(enclaves.values()).name}-{key}", [], make)
