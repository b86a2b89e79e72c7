"""The two backends. Party 0 encrypts every input group, and party 1 holds the key and gets the output."""

from dataclasses import dataclass, replace

from bench2pc.backends import Backend, Cost, Role
from bench2pc.backends.builds.enclave import HEAPS_MIB
from bench2pc.backends.builds.study import Image
from bench2pc.backends.commands import Command
from bench2pc.base.errors import UnavailableError
from bench2pc.workloads.circuits import CircuitFile, Seats
from bench2pc.workloads.sources import Universal, UserFile
from bench2pc.workloads.study_source import StudyFile

from .workloads import Ibe

_PACKAGE = "bench2pc-iron"
_PROGRAM = f"{{program[{_PACKAGE}]}}"
_PORTS = {"key-manager": 7766, "authority": 7767, "decryptor": 7768}
_PARTIES = {"encryptor": 0, "decryptor": 1}
_BATCH = "--batch={batch}"
_CRATES = "studies/iron/crates"


def _address(role: str) -> str:
    return f"{{address[{role}]}}:{_PORTS[role]}"


def _key(role: str) -> str:
    return f"{{scratch}}/{role}.key"


def _keygen(role: str) -> Command:
    return "{program[sgx2pc]}", "keygen", _key(role)


def _role(name: str, connects: tuple[str, ...], *words: str, prefix: str = "") -> Role:
    """The key manager's host is on the authority's machine, so that setup and key generation cross no link."""
    addresses = [f"--listen={_address(name)}"] if name in _PORTS else []
    addresses += [f"--{other}={_address(other)}" for other in connects]
    machine = "authority" if name == "key-manager" else name
    command = (_PROGRAM, prefix + name, *addresses, *words)
    return Role(name, command, machine, _PARTIES.get(name), _PORTS.get(name), connects)


def _iron_roles() -> tuple[Role, ...]:
    host, party, circuit = "{enclave_host_options}", "{enclave_party_options}", "--circuit={circuit}"
    authority = (f"--key={_key('authority')}", f"--decryptor-key={_key('decryptor')}.pub")
    decryptor = (f"--key={_key('decryptor')}", "--sealed={scratch}/decryption.sealed")
    encryptor = (f"--authority-key={_key('authority')}.pub", "--input-groups={input_groups}")
    return (
        _role("key-manager", (), "--sealed={scratch}/key-manager.sealed", host),
        _role("authority", ("key-manager",), *authority, circuit, host, party),
        _role("decryptor", ("key-manager", "authority"), *decryptor, circuit, _BATCH, host, party),
        _role("encryptor", ("key-manager", "decryptor"), *encryptor, _BATCH, party),
    )


def _pairing_roles(workload: Ibe) -> tuple[Role, ...]:
    tag, prefix = f"--tag={workload.tag}", "pairing-"
    return (
        _role("authority", (), f"--decryptor-key={_key('decryptor')}.pub", tag, prefix=prefix),
        _role("decryptor", ("authority",), f"--key={_key('decryptor')}", tag, _BATCH, prefix=prefix),
        _role("encryptor", ("authority", "decryptor"), _BATCH, prefix=prefix),
    )


def _seated(circuit: CircuitFile) -> CircuitFile:
    own = Seats(owners=(_PARTIES["encryptor"],), receivers=(_PARTIES["decryptor"],))
    if circuit.seats not in (Seats(), Seats.usual(circuit.stats), own):
        raise UnavailableError(
            "Its encryptor has all inputs and its decryptor the output, so it takes no other owners or receivers."
        )
    return replace(circuit, seats=own)


@dataclass(frozen=True)
class Iron(Backend):
    def refusal(self, source: object) -> str | None:
        if isinstance(source, Universal) or (isinstance(source, UserFile) and source.programming):
            return "Its decryptor knows the function, so it runs no universal circuit: give it the function itself."
        return super().refusal(source)

    def arranged(self, circuit: CircuitFile) -> tuple[Backend, CircuitFile]:
        if not circuit.stats.inputs:
            raise UnavailableError("The circuit has no input, so there is nothing to encrypt.")
        return self, _seated(circuit)


@dataclass(frozen=True)
class PairingIbe(Backend):
    def arranged(self, circuit: CircuitFile) -> tuple[Backend, CircuitFile]:
        """It evaluates no circuit, and only takes the key's tag from the workload."""
        if not isinstance(circuit, StudyFile) or not isinstance(circuit.task, Ibe):
            raise UnavailableError("It runs ibe alone.")
        return replace(self, roles=_pairing_roles(circuit.task)), _seated(circuit)


def _image(name: str, heaps_mib: tuple[int, ...]) -> Image:
    return Image(f"iron-{name}", f"{_CRATES}/{name}", heaps_mib, (f"{_CRATES}/scheme/glue/local.c",))


IRON = Iron(
    "iron",
    _iron_roles(),
    (_keygen("authority"), _keygen("decryptor")),
    enclave=True,
    cost=Cost(round_trips=0.5, start_ms=100, layer_us=0, memory_per_gate=25),
    caveat="the total is encryption, sending, creating the function enclave, local attestation and decryption.",
    traits={"adversary": "semi-honest"},
    study="iron",
    packages=(_PACKAGE,),
    images=(_image("key-manager", (4,)), _image("decryption", (4,)), _image("function", HEAPS_MIB)),
)
PAIRING_IBE = PairingIbe(
    "pairing-ibe",
    _pairing_roles(Ibe()),
    (_keygen("decryptor"),),
    cost=Cost(round_trips=0.5, layer_us=0),
    accepts=(Ibe.family,),
    caveat="Boneh-Franklin on BLS12-381, with no circuit. The total is encryption, sending and decryption.",
    traits={"adversary": "semi-honest"},
    study="iron",
    packages=(_PACKAGE,),
)
