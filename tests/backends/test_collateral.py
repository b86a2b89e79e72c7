"""Fetching collateral, from a stand-in PCCS on loopback that serves the sample in `dcap-qvl`'s package."""

import json
import socket
import ssl
import sys
import threading
from datetime import datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import quote

import pytest
from conftest import command, needs_namespaces
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from bench2pc.backends import enclaves
from bench2pc.base import programs
from bench2pc.base.errors import UnavailableError


def certificate(*extensions):
    """Self-signed, and without extensions like the one that the PCCS's installer makes."""
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=anything")
    made = x509.CertificateBuilder(name, name, key.public_key(), 1, datetime(2020, 1, 1), datetime(2120, 1, 1))
    for extension in extensions:
        made = made.add_extension(extension, critical=False)
    secret = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    return made.sign(key, hashes.SHA256()).public_bytes(Encoding.PEM), secret


@pytest.fixture
def pccs(samples, tmp_path, request):
    kind = getattr(request, "param", "pccs")
    saved = json.loads((samples / "sgx_quote_collateral.json").read_text())

    def signed(key, name):
        return f'{{"{key}":{saved[name]},"signature":"{saved[f"{name}_signature"]}"}}'.encode()

    answers = {
        "pckcrl?ca=processor&encoding=der": (bytes.fromhex(saved["pck_crl"]), "SGX-PCK-CRL-Issuer-Chain", "pck_crl"),
        f"tcb?fmspc={json.loads(saved['tcb_info'])['fmspc'].upper()}": (
            signed("tcbInfo", "tcb_info"),
            "TCB-Info-Issuer-Chain",
            "tcb_info",
        ),
        "qe/identity": (signed("enclaveIdentity", "qe_identity"), "SGX-Enclave-Identity-Issuer-Chain", "qe_identity"),
        "rootcacrl": (saved["root_ca_crl"].encode(), None, None),
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body, header, name = answers.get(self.path.removeprefix("/sgx/certification/v4/"), (b"", None, None))
            self.send_response(200 if body else 404)
            if header:
                self.send_header(header, quote(saved[f"{name}_issuer_chain"]))
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"{'https' if kind == 'tls' else 'http'}://127.0.0.1:{server.server_port}"
        if kind == "tls":
            (tmp_path / "file.crt").write_bytes(b"".join(certificate()))
            (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(tmp_path / "file.crt")
            server.socket = context.wrap_socket(server.socket, server_side=True)
        if kind == "pcs":
            answers["/root.der"] = (bytes.fromhex(answers.pop("rootcacrl")[0].decode()), None, None)
            point = x509.DistributionPoint([x509.UniformResourceIdentifier(f"{url}/root.der")], None, None, None)
            saved["qe_identity_issuer_chain"] = certificate(x509.CRLDistributionPoints([point]))[0].decode()
        threading.Thread(target=server.serve_forever).start()
        yield url
        server.shutdown()


def test_the_fetched_collateral_is_the_one_that_verifies(pccs, samples, tmp_path):
    done = command(
        "bench2pc", "collateral", "--pccs", pccs, "--quote", samples / "sgx_quote", "-o", tmp_path / "c.json"
    )
    assert done.returncode == 0, done.stderr
    assert json.loads((tmp_path / "c.json").read_text()) == json.loads(
        (samples / "sgx_quote_collateral.json").read_text()
    )


@pytest.mark.parametrize(
    ("path", "name", "cause"), [("/other", "sgx_quote", "404"), ("", "tdx_quote", "not from an SGX enclave")]
)
def test_a_failure_keeps_the_old_file(pccs, samples, tmp_path, path, name, cause):
    (tmp_path / "c.json").write_text("old")
    done = command(
        "bench2pc", "collateral", "--pccs", pccs + path, "--quote", samples / name, "-o", tmp_path / "c.json"
    )
    assert (done.returncode, cause in done.stderr, (tmp_path / "c.json").read_text()) == (2, True, "old"), done.stderr


@pytest.mark.parametrize("pccs", ["tls"], indirect=True)
def test_the_installers_certificate_is_pinned(pccs, samples, tmp_path):
    (tmp_path / "other.crt").write_bytes(certificate()[0])
    words = ["bench2pc", "collateral", "--pccs", pccs, "--quote", samples / "sgx_quote", "-o", tmp_path / "c.json"]
    for name, status, cause in (
        ("file", 0, ""),
        ("other", 2, "CERTIFICATE_VERIFY_FAILED"),
        ("missing", 2, "No such file"),
    ):
        done = command(*words, "--cacert", tmp_path / f"{name}.crt")
        assert done.returncode == status and cause in done.stderr, done.stderr


@pytest.mark.parametrize("pccs", ["pcs"], indirect=True)
def test_intels_own_service_leaves_the_roots_list_to_its_distribution_point(pccs, samples, tmp_path):
    done = command(
        "bench2pc", "collateral", "--pccs", pccs, "--quote", samples / "sgx_quote", "-o", tmp_path / "c.json"
    )
    found, saved = (
        json.loads(path.read_text()) for path in (tmp_path / "c.json", samples / "sgx_quote_collateral.json")
    )
    assert found["root_ca_crl"] == saved["root_ca_crl"] and "/root.der" in done.stderr


@needs_namespaces
def test_quoting_that_needs_a_route_is_found_before_any_trial(tmp_path, monkeypatch):
    """The stand-in asks its `local_pck_url` each time, and keeps trying, unless the AESM service does that for it."""
    with socket.create_server(("127.0.0.1", 0)) as service:
        asking = f"socket.socket().connect_ex({service.getsockname()})"
        script = (
            f"import os, socket, time\nif 'SGX_AESM_ADDR' not in os.environ and {asking}: time.sleep(60)\nprint('{{}}')"
        )
        (stand_in := tmp_path / "sgx2pc").write_text(f"#!{sys.executable}\n{script}\n")
        stand_in.chmod(0o755)
        real = programs.installed
        monkeypatch.setattr(programs, "installed", lambda name: stand_in if name == "sgx2pc" else real(name))
        monkeypatch.delenv("SGX_AESM_ADDR", raising=False)
        assert enclaves.fresh_quote(tmp_path) == {}
        with pytest.raises(UnavailableError, match="SGX_AESM_ADDR=1"):
            enclaves.check_quoting_without_a_route(tmp_path, 0.5)
        monkeypatch.setenv("SGX_AESM_ADDR", "1")
        enclaves.check_quoting_without_a_route(tmp_path)
