"""Fetches the collateral for a DCAP quote from a PCCS or from Intel's PCS, through version 4 of their API.

Intel signs all of it, and a party checks those signatures, so a PCCS cannot forge it. It can serve the oldest
that has not expired, though, so a party should use one that the host does not run.
"""

import json
import ssl
import sys
import urllib.error
import urllib.parse
import urllib.request
from contextlib import suppress
from email.message import Message
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path

from cryptography import x509

from bench2pc.backends import enclaves
from bench2pc.backends.builds import enclave as build
from bench2pc.base import programs
from bench2pc.base.errors import UserError

_API = "/sgx/certification/v4"
_TIMEOUT_S = 60
_MAX_BYTES = 16 << 20


def platform_of(quote: Path | None) -> dict[str, str]:
    """The FMSPC and the CA in a quote, or without one, in a fresh quote from this machine."""
    if quote is None:
        enclaves.check("sgx-hw")
        return enclaves.fresh_quote(build.host_folder(simulated=False))
    return dict(json.loads(programs.run("sgx2pc", "quote", "--", quote)))


def fetch(url: str, fmspc: str, ca: str, cacert: Path | None = None) -> dict[str, str]:
    """The collateral, with the fields that `dcap-qvl` reads."""
    if not url.startswith(("https://", "http://")):
        raise UserError(f"--pccs is {url!r}: expected a URL such as https://localhost:8081")
    base = url.rstrip("/").removesuffix(_API) + _API

    context = _trusting(cacert)
    crl, crl_headers = _get(f"{base}/pckcrl?ca={ca}&encoding=der", context)
    tcb, tcb_headers = _get(f"{base}/tcb?fmspc={fmspc}", context)
    identity, identity_headers = _get(f"{base}/qe/identity", context)
    try:
        identity_chain = _chain(identity_headers, "SGX-Enclave-Identity-Issuer-Chain")
        return {
            "pck_crl": crl.hex(),
            "pck_crl_issuer_chain": _chain(crl_headers, "SGX-PCK-CRL-Issuer-Chain"),
            "root_ca_crl": _root_crl(base, context, identity_chain).hex(),
            "tcb_info_issuer_chain": _chain(tcb_headers, "TCB-Info-Issuer-Chain"),
            "qe_identity_issuer_chain": identity_chain,
            **_signed("tcb_info", tcb.decode(), "tcbInfo"),
            **_signed("qe_identity", identity.decode(), "enclaveIdentity"),
        }
    except (ValueError, KeyError, TypeError, IndexError, x509.ExtensionNotFound) as error:
        raise UserError(f"{base} does not answer as a PCCS does: {error}") from None


def _trusting(cacert: Path | None) -> ssl.SSLContext:
    if cacert is None:
        return ssl.create_default_context()
    try:
        context = ssl.create_default_context(cafile=cacert)
        certificates = x509.load_pem_x509_certificates(cacert.read_bytes())
    except (OSError, ValueError) as error:
        raise UserError(f"--cacert {cacert}: expected a certificate in PEM form: {error}") from None
    # The PCCS's installer makes a self-signed certificate with no extension, and so with no host name. It is pinned.
    if not any(each.extensions for each in certificates):
        context.check_hostname = False
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


class _NotFoundError(UserError):
    pass


def _get(url: str, context: ssl.SSLContext | None) -> tuple[bytes, Message]:
    try:
        with urllib.request.urlopen(url, timeout=_TIMEOUT_S, context=context) as response:
            return response.read(_MAX_BYTES), response.headers
    except (OSError, HTTPException, ValueError) as error:
        missing = isinstance(error, urllib.error.HTTPError) and error.code == HTTPStatus.NOT_FOUND
        raise (_NotFoundError if missing else UserError)(f"{url}: {error}") from None


def _root_crl(base: str, context: ssl.SSLContext, chain: str) -> bytes:
    """Only a PCCS serves it. Intel's own service leaves it to the distribution point in the root certificate."""
    with suppress(_NotFoundError):
        return bytes.fromhex(_get(f"{base}/rootcacrl", context)[0].decode())
    root = x509.load_pem_x509_certificates(chain.encode())[-1]
    url = str((root.extensions.get_extension_for_class(x509.CRLDistributionPoints).value[0].full_name or [])[0].value)
    if not url.startswith(("https://", "http://")):
        raise ValueError(f"the root certificate's distribution point is {url[:100]!r}")
    print(f"{base} has no revocation list for the root, so it comes from {url}", file=sys.stderr)
    return _get(url, None)[0]


def _chain(headers: Message, name: str) -> str:
    if name not in headers:
        raise ValueError(f"the header {name} is missing")
    return urllib.parse.unquote(headers[name])


def _signed(name: str, text: str, key: str) -> dict[str, str]:
    """The signature covers the very characters of one member, so they are cut out and not written again."""
    start = text.index("{", text.index(f'"{key}"'))
    _, end = json.JSONDecoder().raw_decode(text, start)
    return {name: text[start:end], f"{name}_signature": json.loads(text)["signature"]}
