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

from bench2pc.backends.builds import cache
from bench2pc.base import bundled
from bench2pc.base.digests import fingerprint
from bench2pc.base.errors import UnavailableError

# 92 MiB is about what fits the protected memory of older processors without paging.
HEAPS_MIB = (4, 16, 92, 512, 2048)
# The enclave cannot ask the processor, so this is decided here.
CPU_FEATURES = ("aes", "pclmulqdq", "avx")
GLUE = "libglue.so"
WORKSPACE = "image-workspace"

_CRATES = ("common/circuit-form", "common/enclave-platform", "sgx2pc/core")
_WARNINGS = ("-O2", "-Wall", "-Wextra", "-Werror")


def sdk() -> Path:
    """Raises UnavailableError unless the enclave can be built."""
    remedy = "Install Intel's SGX SDK by its instructions (https://github.com/intel/linux-sgx), and set SGX_SDK to it."
    found = cache.installation("SGX_SDK", "bin/x64/sgx_sign", remedy)
    cache.require_tools("cargo", "cc", "openssl")
    return found


def image_sources() -> list[Path]:
    """What joins any core to the SDK."""
    parts = ("Cargo.toml", "Cargo.lock", "src", "cpufeatures")
    return cache.files_in(*(bundled.path("sgx2pc/enclave") / part for part in parts))


def _core_sources() -> list[Path]:
    crates = [bundled.path(crate) / part for crate in _CRATES for part in ("Cargo.toml", "src")]
    return cache.files_in(bundled.path("Cargo.toml"), *crates)


def staged_files(sources: Sequence[Path]) -> dict[Path, bytes]:
    """Each file of a workspace that builds an image from these files of the checkout."""
    # Cargo hashes a crate's absolute path into its symbols, unless it lies within the workspace. So the image's
    # files go to the top of a copy, and the crates that it uses go below.
    image = bundled.path("sgx2pc/enclave")
    return {"checkout" / file.relative_to(bundled.path("")): file.read_bytes() for file in sources} | {
        file.relative_to(image): file.read_bytes().replace(b'path = "../../', b'path = "checkout/')
        for file in image_sources()
    }


def compile_in_cache(files: Mapping[Path, bytes], replaced: Mapping[str, str] | None, locked: bool = True) -> Path:
    """All images are built in one place, so that Cargo compiles what they share once. Call it within `cache.cached`.

    `replaced` has other texts for some files of the checkout, to test the checks with. Unless `locked`, Cargo may drop
    from the lock file what this image does not use.
    """
    workspace = cache.root() / WORKSPACE
    files = {**files, **{Path("checkout", name): text.encode() for name, text in (replaced or {}).items()}}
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


def core_library(replaced: Mapping[str, str] | None = None) -> Path:
    def make(_: Path, built: Path) -> None:
        shutil.copy(compile_in_cache(staged_files(_core_sources()), replaced), built / "core.a")

    name = f"enclave-core-{fingerprint(replaced)}" if replaced else "enclave-core"
    return cache.cached(name, [*_core_sources(), *image_sources(), Path(__file__)], make) / "core.a"


def images(simulated: bool) -> Path:
    """The signed enclaves. A party that only wants the MRENCLAVE to pin needs no more than the SDK for this."""
    sdk()
    return signed("enclave", core_library(), simulated, HEAPS_MIB)


def signed(name: str, core: Path, simulated: bool, heaps_mib: Sequence[int], glue: Sequence[Path] = ()) -> Path:
    """Links a Rust part and any further C files, and signs the result once for each heap size."""
    home = sdk()
    runtime = sorted((home / "lib64").glob("libsgx_t*.a"))

    def make(scratch: Path, built: Path) -> None:
        link(home, core, simulated, scratch, glue)
        (built / "mrenclaves.json").write_text(
            json.dumps({heap: sign(home, heap, scratch, built) for heap in heaps_mib})
        )

    inputs = cache.files_in(core, bundled.path("sgx2pc/enclave/glue"), *glue, *runtime, Path(__file__))
    return cache.cached(f"{name}-{'sgx-sim' if simulated else 'sgx-hw'}-{fingerprint(heaps_mib)[:4]}", inputs, make)


def mrenclaves(folder: Path) -> dict[int, str]:
    return {int(heap): value for heap, value in json.loads((folder / "mrenclaves.json").read_text()).items()}


def _generate_bridges(home: Path, scratch: Path) -> None:
    shutil.copytree(bundled.path("sgx2pc/enclave/glue"), scratch, dirs_exist_ok=True, copy_function=shutil.copyfile)
    cache.run(home / "bin/x64/sgx_edger8r", "enclave.edl", cwd=scratch)


def link(home: Path, core: Path, simulated: bool, scratch: Path, glue: Sequence[Path] = ()) -> Path:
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
    return scratch / "enclave.so"


def sign(home: Path, heap_mib: int, scratch: Path, built: Path) -> str:
    """Signs what `link` left in `scratch`, and returns the MRENCLAVE."""
    # Parties pin MRENCLAVE and sealing goes by it too, so the signer does not matter, and its key goes with `scratch`.
    if not (scratch / "key.pem").exists():
        cache.run("openssl", "genrsa", "-3", "-out", "key.pem", "3072", cwd=scratch)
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
    return with_glue(images(simulated), simulated)


def with_glue(enclaves: Path, simulated: bool) -> Path:
    home = sdk()

    def make(scratch: Path, built: Path) -> None:
        shutil.copytree(enclaves, built, dirs_exist_ok=True)
        shutil.copy(compile_glue(home, simulated, scratch), built)

    # The simulator's glue has the SDK's path in it.
    return cache.cached(f"host-{enclaves.name}-{fingerprint(str(home))}", [], make)
