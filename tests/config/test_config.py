import json

import pytest
from conftest import ROOT, command, toy_backend

from bench2pc import config
from bench2pc.base import units
from bench2pc.base.errors import UserError
from bench2pc.base.networks import PROFILES

GOOD = """\
name: demo
backends: [sgx, yao]
networks:
  wan: {bandwidth: 100 Mbit/s, rtt: 100 ms}
circuits:
  - {structure: [sequential, parallel], kind: and, gates: [100, 10000]}
  - {file: mine.aby}
"""


@pytest.fixture
def load(tmp_path):
    (tmp_path / "mine.aby").write_text("S 0\nC 1\nA 0 1 2\nO 2\n")
    (tmp_path / "bad.aby").write_text("S 0\nA 0 1 2\nO 2\n")

    def run(text):
        (tmp_path / "config.yaml").write_text(text, newline="")
        return config.load(tmp_path / "config.yaml")

    return run


def test_defaults_and_expansion(load):
    loaded = load(GOOD)
    assert (loaded.enclave_modes, loaded.repetitions, loaded.timeout_s) == (("native",), 10, 600)
    assert loaded.networks == (PROFILES["wan"],)
    assert [each.name for each in loaded.workloads][2:] == [
        "parallel:kind=and,gates=100",
        "parallel:kind=and,gates=10000",
        "mine",
    ]


def test_the_shipped_config_loads():
    assert config.load(config.locate("quick")).name == "quick"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", " \r\n\r\n"),
        ("name:", "\ufeffname:"),
        ("10000", "1e4"),
        ("10000", "10_000"),
        ("10000", "'10000'"),
        ("100 Mbit/s", "100mbit"),
        ("100 Mbit/s", "0.1 Gbps"),
        ("100 Mbit/s", "100 Mbps"),
        ("100 Mbit/s", "1e8 bit/s"),
        ("100 Mbit/s", "100_000_000 bps"),
        ("100 Mbit/s", "100\N{NARROW NO-BREAK SPACE}Mbit/s"),
        ("100 ms", "0.1s"),
        ("100 ms", "100.000 ms"),
        ("\n", "\t\n\t\n"),
        ("\n", "\t# note\r\n"),
        (": ", ":\t"),
        ("- ", "-\t"),
        ("aby}\n", "aby}\t"),
        (" {bandwidth: 100 Mbit/s, rtt: 100 ms}", ""),
        ("\n  wan: {bandwidth: 100 Mbit/s, rtt: 100 ms}", " [wan]"),
    ],
)
def test_other_spellings_mean_the_same(load, old, new):
    assert load(GOOD.replace(old, new)) == load(GOOD)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("backends", "backend", "line 2: unknown key 'backend': did you mean backends?"),
        ("name: demo\n", "", "line 1: the config: the key 'name' is missing"),
        ("demo", "../x", 'line 1: name is "../x": expected the name of the results folder'),
        ("demo", "a <b>", "or a <word>"),
        ("yao", "yoa", 'line 2: backends[1] is "yoa": no such backend: did you mean yao?'),
        ("yao", "{name: aby-yao, options: {security_bits: 256}}", "must be one of 128, 112, 80"),
        ("yao", "{name: yao, options: {threads: 2}}", "yao has no option threads"),
        ("yao", "sgx", "sgx is listed twice"),
        ("100 Mbit/s", "100", "line 4: networks.wan.bandwidth is 100: it has no unit; expected a rate"),
        ("100 Mbit/s", "100 MB/s", "can mean bytes"),
        ("100 Mbit/s", "101 Gbit/s", "from 100 kbit/s to 100 Gbit/s, but the profile is {bandwidth: 101 Gbit/s"),
        (", rtt: 100 ms", "", "line 4: networks.wan: expected a bandwidth and an rtt"),
        ("100 ms", "100 ms, loss: 0.1", "networks.wan.loss is 0.1: it has no unit"),
        ("wan", "unshaped", "unshaped takes no profile"),
        ("kind: and", "kind: [and, nand]", 'line 6: circuits[0].kind[1] is "nand": expected and, xor or mixed'),
        ("10000", "1000", "line 6: circuits[0].gates[1] is 1000: a parallel circuit needs a square number"),
        ("10000", "-4", "circuits[0].gates[1] is -4: expected a whole number"),
        ("10000", "10.000", "line 6: the point before 000 can mean decimals or thousands"),
        ("10000", "'10.000'", "the point before 000"),
        ("circuits:", "batch: [1,024]\ncircuits:", "line 5: a comma in a number can mean decimals or thousands"),
        ("100 ms", "1,5 ms", "line 4: a comma in a number"),
        ("100 Mbit/s", "1e6", "networks.wan.bandwidth is 1000000.0: it has no unit"),
        ("100 Mbit/s", "1_000_000", "networks.wan.bandwidth is 1000000: it has no unit"),
        ("100 ms", "100 ms, rtt: 1 ms", 'line 4: found duplicate key "rtt"'),
        ("rtt", "rrt", "unknown key 'rrt': did you mean rtt?"),
        ("mine.aby", "~nobody-at-all.aby", "~nobody-at-all.aby: No such file"),
        ("mine.aby", 'mine.aby, name: "a\\u2028b"', "expected a name of up to 200 characters on one line"),
        ("mine.aby", 'mine.aby, name: "\\ud800"', "expected a name"),
        ("mine.aby", "mine.aby, universal: liu, pad_to: 1e6", "liu can hide at most 210,000 gates"),
        ("10000]", "1e6], universal: valiant", "valiant can hide at most 140,000 gates"),
        (
            "mine.aby}",
            "gone.aby}\n  - {function: adder, batch: "
            + str([*range(1, 500)])
            + ", bits: "
            + str([*range(1, 12)])
            + "}",
            "more than 10,000 cells",
        ),
        (GOOD, "[" * 10_000, "nested more than 32 deep"),
        (GOOD, "#" * (256 << 10) + "\n", "at most 256 KiB"),
        ("yao", json.dumps(toy_backend(name="sgx (sgx-hw)")), "sgx is a built-in backend"),
        (
            "yao",
            json.dumps([toy_backend() | {"enclave": True}, toy_backend(name="toy (native)")])[1:-1],
            "listed twice",
        ),
        ("10000", "100", "two circuits are called"),
        ("file:", "flie:", "line 7: unknown key 'flie': did you mean file?"),
        ("mine.aby", "gone.aby", "gone.aby: No such file"),
        ("mine.aby", "bad.aby", "bad.aby: line 2: wire 1 is undefined"),
        ("mine.aby", "mine.aby, owners: [0]", "expected 2 parties"),
        ("circuits:", "name: twice\ncircuits:", 'line 5: found duplicate key "name"'),
        ("circuits:", "repetitions: 0\ncircuits:", "line 5: repetitions is 0: expected a whole number from 1"),
        ("circuits:", "repetitions: '3'\ncircuits:", "to 10000, without quotes"),
        ("circuits:", "timeout: 600\ncircuits:", "line 5: timeout is 600: it has no unit"),
        ("circuits:", "enclave: sgx\ncircuits:", 'line 5: enclave is "sgx": expected native, sgx-sim or sgx-hw'),
        ("  wan", "\twan", "not tabs"),
        ("yao]", "yao", "that starts on line 2"),
        ("[100, 10000]", str([n * n for n in range(1, 3000)]), "more than 10,000 cells"),
        (GOOD, "", "line 1: the config is empty: expected a mapping"),
        (GOOD, "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "50,000 values"),
        ("yao", json.dumps(toy_backend(name="yao")), "built-in backend"),
        ("yao", json.dumps(toy_backend("{circiut}")), "{circiut} is not a placeholder"),
        ("yao", json.dumps(toy_backend("{circuit.parent}")), "{circuit.parent} is not a placeholder"),
        ("yao", json.dumps(toy_backend()).replace('["server"]', '["client"]'), "must be an earlier role"),
    ],
    ids=lambda value: value[:30],
)
def test_faults_name_their_place_and_cause(load, old, new, message):
    with pytest.raises(UserError, match=r"config\.yaml") as raised:
        load(GOOD.replace(old, new))
    assert message in str(raised.value)


@pytest.mark.parametrize("words", [["bench2pc", "run"], ["snakemake", "--cores=1", "--configfile"]])
def test_a_bad_config_ends_with_status_2_before_anything_runs(tmp_path, words):
    (tmp_path / "c.yaml").write_text(GOOD.replace("100 ms", "100"))
    where = ["--snakefile", ROOT / "Snakefile"] if words[0] == "snakemake" else []
    done = command(*words, "c.yaml", *where, cwd=tmp_path)
    assert (done.returncode, "c.yaml: line 4: networks.wan.rtt is 100" in done.stderr) == (2, True), done.stderr
    assert not (tmp_path / "results").exists()


def test_units():
    assert [units.parse_rate(text) for text in ("1 Gbit/s", "1e3 Mbps", "1_000_000kbit", "1Gb/s")] == [10**9] * 4
    assert [units.parse_time(text) for text in ("500us", "0.5 ms", "2 min")] == [0.0005, 0.0005, 120]
    assert [units.parse_share(text) for text in ("0.5%", "0")] == [0.005, 0]
    with pytest.raises(ValueError, match="comma"):
        units.parse_time("1,5 ms")


@pytest.mark.parametrize("name", ["2026-01-02", "1.10", "007", "1e3", "true", "12:30"])
def test_a_name_is_the_text_that_was_typed(load, name):
    loaded = load(GOOD.replace("demo", name).replace("wan", name).replace("mine.aby", f"mine.aby, name: {name}"))
    assert (loaded.name, loaded.networks[0].name, loaded.workloads[-1].name) == (name.lstrip("0"), name, name)


def test_the_limits_on_disturbance_can_be_set(load):
    limits = [load(GOOD + text) for text in ("", "attempts: 2\ntolerance: 1%\nquiet_wait: 0\n", "tolerance: off\n")]
    assert [(each.attempts, each.tolerance, each.quiet_wait_s) for each in limits] == [
        (5, 0.05, 30),
        (2, 0.01, 0),
        (5, None, 30),
    ]
    for text, message in [("attempts: 0", "attempts is 0"), ("tolerance: 5", "no unit"), ("tolerance: 0%", "above 0%")]:
        with pytest.raises(UserError, match=message):
            load(GOOD + text)
