"""Input past a limit is refused by name, by a process that may not map more than 256 MiB."""

import json
import resource

import pytest
from conftest import command

MIB = 1 << 20
PARTY = "sgx2pc party --role=0 --id=x --circuit=uc"


def confined(words, folder):
    def confine():
        resource.setrlimit(resource.RLIMIT_AS, (256 * MIB, 256 * MIB))

    return command(*words.split(), cwd=folder, preexec_fn=confine)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "uc").write_text("C 0 1\nU 0 1 2\nO 2\n")
    yield tmp_path
    (tmp_path / "big").unlink(missing_ok=True)


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ([("1 1000000000000\n1 1 1\n2 1 0 1 2 AND\n", 1)], "wires are past the limit of 1000000000"),
        ([("100000001 1000000000\n1 1 1\n", 1)], "gates are past the limit of 100000000"),
        ([("1 1000000000\n10000000 1 1\n", 1)], "inputs are past the limit of 10000000"),
        ([("1 1000000000\n1 1 10000001\n", 1)], "outputs are past the limit of 10000000"),
        ([("100000000 1000000000\n5000000 5000000 10000000\n", 1)], "the file ends after 0"),
        ([("0 1000000000\n5000000 5000000 10000000\n", 1)], "output wire 990000000 is undefined"),
        ([("1 9999\n1025", 1), (" 1", 1025), ("\n1 1\n", 1)], "input groups are past the limit of 1024"),
        ([("1 3\n1 1 1\n", 1), ("1 ", 40 * MIB), ("MAND\n", 1)], "limit of 1000000 ANDs"),
        ([("S", 1), (" 1", 10**7 + 1)], "10000001 inputs are past the limit"),
        ([("S 1\nO 1\nO", 1), (" 1", 10**7)], "10000001 outputs are past the limit"),
        ([("S 0\n", 1), ("0 1\n", 10**6 + 1)], "constants are past the limit of 1000000"),
        ([("#", 90 * MIB), ("\n", 1), ("x", 97 * MIB)], "line 2: the line is longer than the limit of 96 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_circuits(folder, parts, cause):
    with (folder / "big").open("wb") as file:
        file.writelines(text.encode() * times for text, times in parts)
    done = confined("circuitgen stats big", folder)
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize("name", ["big", "/dev/zero"])
@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("circuitgen stats {}", "NUL byte"),
        ("circuitgen eval uc --input-file={}", "larger than the limit of 192 MiB"),
        ("circuitgen eval uc --programming={}", "larger than the limit of 64 MiB"),
        (PARTY + " --key={} --peer=none", "larger than the limit of 4 KiB"),
    ],
)
def test_huge_and_endless_files(folder, words, cause, name):
    with (folder / "big").open("wb") as file:
        file.truncate(1 << 32)
    done = confined(words.format(name), folder)
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


def test_lines_of_an_input_file(folder):
    (folder / "big").write_bytes(b"0\n" * (2**24 + 1))
    done = confined("circuitgen eval uc --input-file=big", folder)
    assert "line 16777217: the file has more lines of bits than the limit" in done.stderr


@pytest.mark.parametrize(
    "text",
    [
        "S 0\n" + "".join(f"A 0 0 {n * 10**13}\n" for n in range(1, 10_001)) + f"O {10**17}\n",
        "10000 1000000000\n1 0 1\n" + "".join(f"2 1 0 0 {n * 10**5 - 1} AND\n" for n in range(1, 10_001)),
    ],
    ids=["aby", "bristol"],
)
def test_sparse_ids_cost_memory_by_their_count(folder, text):
    (folder / "big").write_text(text)
    assert json.loads(confined("circuitgen stats --json big", folder).stdout)["gates"] == 10_000
