"""Files and numbers as people really have them, through the commands."""

import json
import random

import pytest
from conftest import command

from bench2pc import cli, config
from bench2pc.base.errors import UserError
from bench2pc.config.workload_text import parse_workload

SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace(" ", "\t").replace("\n", "\t\n"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "no final newline": lambda text: text.rstrip(),
    "comment": lambda text: "# für später\n" + text,
}
A, B = 0xDEADBEEF, 0x12345678


def bits(number, width=32):
    return f"{number:0{width}b}"[::-1]


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    """A 32-bit adder in every format, each long enough for the readers' fast path, and what goes with it."""
    folder = tmp_path_factory.mktemp("clean")
    for words in (
        "circuitgen function adder -o aby",
        "circuitgen convert aby --to bristol-fashion -o fashion",
        "circuitgen universal aby --construction liu -o universal --programming programming",
        "sgx2pc keygen key",
    ):
        assert command(*words.split(), cwd=folder).returncode == 0
    found = {path.name: path.read_text() for path in folder.iterdir()}
    counts, _, outputs, gates = found["fashion"].split("\n", 3)
    found["old"] = f"{counts}\n32 32 {outputs.split()[1]}\n{gates}"
    return found | {"groups": f"{bits(A)}\n{bits(B)}\n", "joined": f"{bits(A)}{bits(B)}\n"}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_the_way_files_were_saved_changes_nothing(texts, save, tmp_path):
    (folder := tmp_path / "mes données").mkdir()
    for name, text in texts.items():
        (folder / name).write_bytes(save(text).encode())
    cases = [[folder / name, "--input-file", folder / "groups"] for name in ("aby", "fashion", "old")]
    cases += [[folder / "universal", "--input-file", folder / "joined", "--programming", folder / "programming"]]
    for words in cases:
        done = command("circuitgen", "eval", *words, "--print=decimal")
        assert done.stdout == f"{A + B}\n", done.stderr

    # Only a party that has read both halves right can tell that they belong together.
    done = command("sgx2pc", "party", "--role=0", "--id=x", "--circuit=aby", "--key=key", "--peer=key.pub", cwd=folder)
    assert "key.pub is this party's own key" in done.stderr


@pytest.mark.parametrize("option", ["--input-file", "--programming"])
def test_utf_16_is_named(texts, option, tmp_path):
    (tmp_path / "universal").write_text(texts["universal"])
    (tmp_path / "secret").write_text("0\n1\n", encoding="utf-16")
    done = command("circuitgen", "eval", "universal", option, "secret", cwd=tmp_path)
    assert (done.returncode, "secret: found a NUL byte" in done.stderr, "UTF-16" in done.stderr) == (2, True, True)


def secrets(seed):
    """Files whose layout is the same for every seed, and whose secrets are not."""
    draw = random.Random(seed)

    def word(length, digits="01"):
        return "1" + "".join(draw.choices(digits, k=length - 1))

    key = word(63, "0123456789abcdef") + "f"
    programming = [str(draw.randrange(10, 16)) for _ in range(40)]
    return [
        *(f"{word(length)}\n{word(length)}\n" for length in (8, 17, 128)),
        f"{word(16)}\n",
        f"{word(16)} {word(16)}\n",
        f"my input\n{word(12)}\n",
        *(separator.join(programming) for separator in ("\n", " ", ", ")),
        "".join(f"{a} {b}\n" for a, b in zip(programming[::2], programming[1::2], strict=True)),
        f"sgx2pc-private-key-1 {key}\n",
        f"sgx2pc-private-key-1\n{key}\n",
        f"{key}\n",
    ]


def test_a_secret_that_is_given_as_a_circuit_or_config_leaves_no_trace_in_the_message(tmp_path):
    def messages(text):
        (tmp_path / "secret").write_text(text)
        done = command("circuitgen", "stats", tmp_path / "secret")
        assert done.returncode == 2
        with pytest.raises(UserError) as raised:
            config.load(tmp_path / "secret")
        return done.stderr, str(raised.value)

    for one, other in zip(secrets(1), secrets(2), strict=True):
        assert one != other and messages(one) == messages(other)


def test_a_mistyped_input_is_not_repeated(texts, tmp_path):
    (tmp_path / "aby").write_text(texts["aby"])
    done = command("circuitgen", "eval", tmp_path / "aby", "--input=0X1f", "--input=0110112")
    assert "input 2: character 7 is neither 0 nor 1" in done.stderr and "011011" not in done.stderr


@pytest.mark.parametrize(
    ("spelling", "meaning"),
    [
        *((each, 10_000) for each in ("10000", "10_000", "1e4", "1.0E4", "10000.0")),
        ("10,000", "comma"),
        ("10.000", "point"),
        ("10k", "expected a whole number"),
        ("2.5", "expected a whole number"),
        ("1e30", "too large"),
        ("1000", "needs a square number"),
    ],
)
def test_both_commands_read_a_count_alike(spelling, meaning, tmp_path):
    options = ["--structure=parallel", "--kind=and", f"--gates={spelling}", "--seed=1e3", "-o", tmp_path / "c"]
    done, workload = command("circuitgen", "generate", *options), f"parallel:kind=and,gates={spelling}"
    if isinstance(meaning, str):
        assert (done.returncode, meaning in done.stderr) == (2, True), done.stderr
        with pytest.raises(UserError, match=meaning):
            parse_workload(workload)
    else:
        assert json.loads(command("circuitgen", "stats", "--json", tmp_path / "c").stdout)["gates"] == meaning
        assert parse_workload(workload).source.gates == meaning


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("link --bandwidth 1e6 --rtt 1ms", "--bandwidth: '1e6': it has no unit"),
        ("link --bandwidth 100MB/s --rtt 1ms", "can mean bytes"),
        ("link --bandwidth 100mbit --rtt 0.1", "--rtt: '0.1': it has no unit"),
        ("link --bandwidth 100mbit --rtt 1,5ms", "a comma in a number"),
        ("trial aes128 --backend yao --timeout 10m", "the unit 'm' is unknown"),
        ("trial aes128 --backend yao --seed 1e19", "a seed is at most 2^63"),
        ("trial aes128 --backend yao --batch 2e6", "from 1 to 1,048,576 instances"),
        ("trial aes128 --backend aby-yao --option threads=1 --option threads=2", "given twice"),
        ("trial parallel:kind=and,gate=4 --backend yao", "the key 'gate' is unknown"),
        ("trial parallel:kind=and,gates=4,gates=9 --backend yao", "a key is given twice"),
        ("trial parallel:kind=and --backend yao", "the key 'gates' is missing"),
    ],
)
def test_what_is_ambiguous_on_a_command_line_is_named(words, cause, capsys):
    try:
        status = cli.main(words.split())
    except SystemExit as stopped:
        status = stopped.code
    assert status == 2
    assert cause in capsys.readouterr().err
