"""The host and the parties as separate commands, over loopback."""

import contextlib
import json
import os
import resource
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import BIN, command

from bench2pc.workloads.tracer import trace


def program(operation):
    return json.dumps(trace(lambda a, b: {"y": operation(a, b)}, {"a": np.uint8(0), "b": np.uint8(0)}, ""))


on_a_quotient = pytest.mark.parametrize("party", [program(np.floor_divide)], indirect=True, ids=["quotient"])


@pytest.fixture
def party(tmp_path, request):
    (tmp_path / "and.aby").write_text(getattr(request, "param", "S 0 1\nC 2 3\nA 0 2 4\nA 1 3 5\nO 4 5\n"))
    for name in ("0", "1"):
        assert command("sgx2pc", "keygen", name, cwd=tmp_path).returncode == 0
    arguments = [BIN / "sgx2pc", "host", "--listen=127.0.0.1:0", "--circuit=and.aby"]
    with subprocess.Popen(arguments, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as host:
        address = next(line for line in host.stderr if line.startswith("Listening")).split()[-1]

        def run(role, bits, *more):
            flags = [f"--role={role}", f"--key={role}", f"--peer={1 - role}.pub", "--id=first", "--circuit=and.aby"]
            return command("sgx2pc", "party", f"--host={address}", *flags, "--input=-", *more, input=bits, cwd=tmp_path)

        yield run
        host.kill()


def both(party, first, second):
    with ThreadPoolExecutor() as pool:
        return list(
            pool.map(lambda role, words: party(role, *words, "--insecure-mock-evidence"), (0, 1), (first, second))
        )


def test_a_batch_from_files_as_windows_saves_them(party):
    done = both(party, ["\ufeff11\r\n01\r\n\r\n", "--batch=2"], ["10 \n11", "--batch=2"])
    assert [(each.returncode, each.stdout) for each in done] == [(0, "10\n01\n")] * 2


@pytest.mark.parametrize("party", [".inputs clk a b\n.outputs y\n.names a b y\n11 1\n"], indirect=True)
def test_an_unread_port_takes_no_partys_place(party):
    done = both(party, ["clk=0\na=1"], ["b=1"])
    assert [(each.returncode, each.stdout) for each in done] == [(0, "y = 1\n")] * 2


@pytest.mark.parametrize("party", [".inputs a[1] a[0] b\n.outputs y\n.names a[0] b y\n11 1\n"], indirect=True)
def test_an_ambiguous_bit_order_takes_no_numbers(party):
    done = party(0, "a=1")
    assert (done.returncode, "the bit order is ambiguous" in done.stderr) == (2, True)


@on_a_quotient
def test_a_program_on_words_takes_numbers_in_batches(party):
    done = both(party, ["a=200\na=9", "--batch=2"], ["b=7\nb=0", "--batch=2"])
    assert [(each.returncode, each.stdout) for each in done] == [(0, "y = 28\ny = 0\n")] * 2


@on_a_quotient
def test_parties_that_pin_another_program_are_refused(party, tmp_path):
    (tmp_path / "and.aby").write_text(program(np.remainder))
    for done in both(party, ["a=200"], ["b=7"]):
        assert (done.returncode, done.stdout, "no circuit with that hash" in done.stderr) == (1, "", True)


def test_a_mismatch_tells_both(party):
    for done in both(party, ["11", "--receivers=0"], ["11"]):
        assert (done.returncode, done.stdout) == (1, "")
        assert "disagree on who gets the output" in done.stderr


def test_mock_evidence_needs_the_flag(party):
    done = party(0, "11")
    assert (done.returncode, "--insecure-mock-evidence" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("bits", "cause"), [("0110101", "must give 2 input bits"), ("\n01101x", "line 2: character 6")]
)
def test_a_bad_input_is_named_but_not_shown(party, bits, cause):
    done = party(0, bits)
    assert (done.returncode, cause in done.stderr, "01101" in done.stderr) == (2, True, False)


def records(source, count):
    found = b""
    for _ in range(count):
        length = source.recv(2, socket.MSG_WAITALL)
        found += length + source.recv(int.from_bytes(length, "big"), socket.MSG_WAITALL)
    return found


def test_from_cold_the_evaluation_may_come_with_the_last_handshake(tmp_path):
    """A relay hands the host each party's last handshake message and its submission at once."""
    (tmp_path / "and.aby").write_text("S 0\nC 1\nA 0 1 2\nO 2\n")
    (tmp_path / "orders").write_text("input 1\ngo 1\nclose\n")
    for name in ("0", "1"):
        command("sgx2pc", "keygen", name, cwd=tmp_path)
    with contextlib.ExitStack() as stack:

        def start(*words):
            orders = stack.enter_context((tmp_path / "orders").open())
            arguments = [BIN / "sgx2pc", *words, "--runner", "--circuit=and.aby"]
            role = stack.enter_context(subprocess.Popen(arguments, cwd=tmp_path, stdin=orders, stdout=subprocess.PIPE))
            stack.callback(role.kill)
            return role

        # A socket that is bound but does not listen keeps the port from other tests.
        kept = stack.enter_context(socket.socket())
        kept.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        kept.bind(("127.0.0.1", 0))
        roles, links = [start("host", f"--listen=127.0.0.1:{kept.getsockname()[1]}")], []
        relay = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        for role in (0, 1):
            flags = [f"--role={role}", f"--key={role}", f"--peer={1 - role}.pub", "--insecure-mock-evidence"]
            roles.append(start("party", f"--host=127.0.0.1:{relay.getsockname()[1]}", "--id=first", *flags))
            party, host = stack.enter_context(relay.accept()[0]), stack.enter_context(socket.socket())
            while host.connect_ex(kept.getsockname()):
                assert roles[0].poll() is None
                time.sleep(0.01)
            host.sendall(records(party, 1))
            party.sendall(records(host, 2))
            host.sendall(records(party, 2))
            links.append((party, host))
        for party, host in links:
            party.sendall(records(host, 1))
        reports = [json.loads(role.communicate(timeout=60)[0].splitlines()[-1]) for role in roles]
    assert [(report["starts_cold"], report["output"]) for report in reports] == [(True, None), (True, "1"), (True, "1")]
    assert reports[0]["metrics"]["evaluate_ms"] > 0


def test_a_party_writes_no_core_dump(tmp_path):
    """The kernel would dump a process that aborts, if it may."""
    for name in ("0", "1"):
        command("sgx2pc", "keygen", name, cwd=tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        host = [f"--host=127.0.0.1:{silent.getsockname()[1]}", f"--circuit-hash={'0' * 64}"]
        arguments = [BIN / "sgx2pc", "party", *host, "--role=0", "--key=0", "--peer=1.pub", "--id=first"]
        with subprocess.Popen(arguments, cwd=tmp_path) as party, silent.accept()[0]:
            hard = resource.getrlimit(resource.RLIMIT_CORE)[1]
            with contextlib.suppress(PermissionError):
                resource.prlimit(party.pid, resource.RLIMIT_CORE, (hard, hard))
            party.send_signal(signal.SIGABRT)
            assert os.waitid(os.P_PID, party.pid, os.WEXITED | os.WNOWAIT).si_code == os.CLD_KILLED


def test_a_batch_that_no_message_holds_is_refused_before_it_is_made(tmp_path):
    for name in ("0", "1"):
        command("sgx2pc", "keygen", name, cwd=tmp_path)
    command("circuitgen", "universal", "--random=100", "--construction=liu", "-ouc", "--programming=p", cwd=tmp_path)
    flags = ["--role=0", "--key=0", "--peer=1.pub", "--id=first", "--circuit=uc", "--programming=p"]
    done = command("sgx2pc", "party", *flags, "--batch=1000000", cwd=tmp_path)
    assert (done.returncode, "past the limit of 32 MiB" in done.stderr) == (2, True)


def test_a_key_is_private_and_never_replaced(tmp_path):
    command("sgx2pc", "keygen", tmp_path / "key")
    before = (tmp_path / "key").read_text()
    assert (tmp_path / "key").stat().st_mode & 0o077 == 0
    assert command("sgx2pc", "keygen", tmp_path / "key").returncode == 2
    assert (tmp_path / "key").read_text() == before


@pytest.mark.parametrize("bits", ["011010011100", "0xc0ffee"])
def test_bits_on_the_command_line_are_refused_and_not_repeated(tmp_path, bits):
    for name in ("0", "1"):
        command("sgx2pc", "keygen", name, cwd=tmp_path)
    flags = ["--role=0", "--key=0", "--peer=1.pub", "--id=first", f"--circuit-hash={'0' * 64}"]
    done = command("sgx2pc", "party", *flags, f"--input={bits}", cwd=tmp_path)
    assert (done.returncode, "takes a file" in done.stderr, bits in done.stderr) == (2, True, False)


def test_no_input_reaches_a_record_or_a_capture(trial, tmp_path):
    secrets = [b"Alice's key here", b"and Bob's block."]
    inputs = ["".join(f"{byte:08b}"[::-1] for byte in secret) for secret in secrets]
    record = trial("aes128", "sgx", inputs)
    assert record["status"] == "ok"
    kept = json.dumps(record).encode() + (tmp_path / "capture.pcap").read_bytes()
    assert not [each for each in (*secrets, *map(str.encode, inputs)) if each in kept]
