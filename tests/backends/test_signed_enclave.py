"""The signed enclave. What needs Intel's SDK is skipped without it."""

import json
import os
import platform
import re
import shutil
import subprocess

import pytest
from conftest import BIN, ROOT, command, needs_sdk
from ruamel.yaml import YAML

from bench2pc.backends import enclaves, pccs
from bench2pc.backends.builds import enclave as build
from bench2pc.base import bundled

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="SGX is for x86-64")
# What an enclave may not execute, as far as a compiler might emit it.
ILLEGAL = ("cpuid", "syscall", "sysenter", "rdtsc", "rdtscp", "rdpmc", "getsec")


def functions_with(instructions, binary):
    listing = subprocess.check_output(["objdump", "--disassemble", "--no-show-raw-insn", binary], text=True)
    functions = re.split(r"^[0-9a-f]+ <(.*)>:$", listing, flags=re.MULTILINE)
    pattern = re.compile(rf":\t(?:{'|'.join(instructions)})\b")
    return {name for name, body in zip(functions[1::2], functions[2::2], strict=True) if pattern.search(body)}


def test_the_rust_code_has_no_cpuid(tmp_path):
    """An instruction that is not there cannot execute. This keeps all that the entry point can reach."""
    reachable = tmp_path / "reachable.o"
    subprocess.run(["ld", "-r", "--gc-sections", "-u", "core_call", "-o", reachable, build.core_library()], check=True)
    assert functions_with(["aesenc", "vaesenc"], reachable), "the channel's cipher should be part of this"
    assert functions_with(ILLEGAL, reachable) == set()
    # The same crates do have it in the ordinary build, so the search can find it.
    assert functions_with(["cpuid"], BIN / "sgx2pc")


@needs_sdk
def test_the_hardware_enclave_links_and_signs_as_a_production_enclave(tmp_path):
    images = build.images(simulated=False)
    dump = [
        build.sdk() / "bin/x64/sgx_sign",
        "dump",
        "-enclave",
        images / "enclave-4.signed.so",
        "-dumpfile",
        tmp_path / "d",
    ]
    subprocess.run(dump, check=True, capture_output=True)
    flags, mask = (
        int(re.search(rf"body\.{name}\.flags: (\w+)", (tmp_path / "d").read_text())[1], 16)
        for name in ("attributes", "attribute_mask")
    )
    assert (flags & 2, mask & 2) == (0, 2), "it must be impossible to launch it for debugging"
    pins = [*build.mrenclaves(images).values(), *build.mrenclaves(build.images(simulated=True)).values()]
    assert len(set(pins)) == 2 * len(build.HEAPS_MIB)
    rust = {
        name for name in functions_with(ILLEGAL, images / "enclave-4.signed.so") if name.startswith(("_R", "core_call"))
    }
    assert rust == set()


@needs_sdk
def test_mrenclave_depends_on_neither_paths_nor_the_key(tmp_path, monkeypatch):
    expected = build.mrenclaves(build.images(simulated=False))
    elsewhere = tmp_path / "another checkout"
    for name in ("common", "sgx2pc"):
        shutil.copytree(ROOT / name, elsewhere / name, ignore=shutil.ignore_patterns("target"))
    shutil.copy(ROOT / "Cargo.toml", elsewhere)
    monkeypatch.setattr(bundled, "path", lambda name: elsewhere / name)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "another cache"))
    assert build.mrenclaves(build.images(simulated=False)) == expected


@needs_sdk
def test_the_protocols_tests_pass_in_the_simulator():
    environment = os.environ | {"SGX2PC_TEST_IMAGES": str(build.host_folder(simulated=True))}
    programs = ["--test=protocol", "--test=hostile", "--test=host", "--test=words"]
    cargo = ["cargo", "test", "--workspace", "--release", "--locked", *programs, "--", "--test-threads=1"]
    done = subprocess.run(cargo, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    environment["SGX2PC_TEST_IMAGES"] = str(ROOT / "docs")
    assert subprocess.run(cargo, cwd=ROOT, env=environment, capture_output=True).returncode != 0


@needs_sdk
@pytest.mark.parametrize(("gates", "heap_mib"), [(100, 4), (225_000, 4), (1_000_000, 16), (2_000_000, 92)])
def test_the_smallest_heap_that_fits_is_used(trial, gates, heap_mib):
    record = trial(f"sequential:kind=mixed,gates={gates}", "sgx", mode="sgx-sim")
    settings = record["reports"]["host"]["settings"]
    assert (record["status"], record["enclave_mode"]) == ("ok", "sgx-sim"), record["detail"]
    assert settings["enclave_heap_limit_bytes"] == heap_mib << 20
    assert settings["mrenclave"] == build.mrenclaves(build.images(simulated=True))[heap_mib]
    assert 9 * gates < record["enclave_heap_bytes"] < heap_mib << 20
    assert record["enclave_create_ms"] > 0 and record["ecalls"] > 10 and record["ecall_bytes"] > 3 * gates


@needs_sdk
def test_the_heap_estimate_covers_muxes_inputs_and_outputs(trial, tmp_path):
    count = 65_537
    gates = "".join(f"M {index} {count - 1 - index} 0 {count + index}\n" for index in range(count))
    ids = [" ".join(map(str, range(start, start + count))) for start in (0, count)]
    (tmp_path / "c").write_text(f"S {ids[0]}\n{gates}O {ids[1]}\n")
    assert trial(tmp_path / "c", "sgx", mode="sgx-sim")["status"] == "ok"


@needs_sdk
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--enclave=sgx-sim", "--heap-mib=4"], "does not fit in memory"),
        (["--enclave=sgx-sim", "--heap-mib=5000"], "the largest has 2048 MiB"),
        (["--enclave=sgx-hw"], "was built for sgx-sim, not for sgx-hw"),
    ],
)
def test_the_host_refuses_what_the_enclave_cannot_do(tmp_path, options, cause):
    command("circuitgen", "generate", "--structure=parallel", "--kind=and", "--gates=1e6", "-o", tmp_path / "c")
    images = json.loads(command("bench2pc", "enclave", "sgx-sim", "--json").stdout)["images"]
    done = command(
        "sgx2pc", "host", "--listen=127.0.0.1:0", f"--circuit={tmp_path / 'c'}", f"--images={images}", *options
    )
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


# Stands in for Intel's DCAP library. It insists on the order of calls, and on a report that is bound to a key.
FAKE_DCAP = """
#include <sgx_dcap_ql_wrapper.h>
#include <stdio.h>
static int step;
quote3_error_t sgx_qe_get_target_info(sgx_target_info_t* target) { *target = (sgx_target_info_t){0}; return step++; }
quote3_error_t sgx_qe_get_quote_size(uint32_t* size) { *size = SIZE; return step++ != 1; }
quote3_error_t sgx_qe_get_quote(const sgx_report_t* report, uint32_t size, uint8_t* quote) {
  int bound = 0;
  for (int i = 0; i < 64; ++i) bound |= report->body.report_data.d[i];
  return step != 2 || !bound || fread(quote, 1, size, fopen(SAMPLE, "rb")) != SIZE;
}
"""


@needs_sdk
def test_the_quoting_path_against_intels_headers(tmp_path, samples):
    """The hardware's glue and host code, on the simulator and a stand-in library that hands out the sample quote."""
    sdk, sample = build.sdk(), samples / "sgx_quote"
    cc = ["cc", f"-isystem{sdk}/include", "-Wall", "-Wextra", "-Werror"]
    if subprocess.run([*cc, "-E", "-"], input=b"#include <sgx_dcap_ql_wrapper.h>", capture_output=True).returncode:
        pytest.skip("Intel's DCAP headers are not on the compiler's path (CPATH adds to it)")
    shutil.copytree(build.images(simulated=True), tmp_path, dirs_exist_ok=True)
    build.compile_glue(sdk, True, tmp_path)
    (tmp_path / "fake.c").write_text(FAKE_DCAP)
    facts = ["-DSIMULATED=0", f'-DSAMPLE="{sample}"', f"-DSIZE={sample.stat().st_size}"]
    sources = ["untrusted.c", "enclave_u.c", "quote.c", "fake.c"]
    runtime = [f"-L{sdk}/lib64", "-lsgx_urts_sim", f"-Wl,--disable-new-dtags,-rpath={sdk}/lib64"]
    subprocess.run([*cc, *facts, "-shared", "-fpic", "-o", build.GLUE, *sources, *runtime], cwd=tmp_path, check=True)
    assert enclaves.fresh_quote(tmp_path) == pccs.platform_of(sample)


@needs_sdk
def test_a_batch_runs_in_a_heap_that_was_sized_for_one_instance(trial):
    entry = next(
        each for each in YAML(typ="safe").load(ROOT / "bench2pc/backends.yaml")["thesis"] if each["name"] == "sgx"
    )
    entry["roles"][0]["command"].remove("--batch={batch}")
    record = trial("sequential:kind=mixed,gates=200000", entry, mode="sgx-sim", batch=65)
    assert record["status"] == "ok", record["detail"]
    assert record["reports"]["host"]["settings"]["enclave_heap_limit_bytes"] == 4 << 20
