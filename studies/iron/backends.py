"""What the entries of backends.yaml cannot say."""

from dataclasses import replace

from bench2pc.study import Backend, CircuitFile, Image, Seats, StudyFile, UnavailableError, entries, is_universal

from .workloads import Ibe

_GLUE = ("studies/iron/crates/scheme/glue/local.c",)
_IMAGES = (
    Image("iron-key-manager", "studies/iron/crates/key-manager", (4,), _GLUE),
    Image("iron-decryption", "studies/iron/crates/decryption", (4,), _GLUE),
    Image("iron-function", "studies/iron/crates/function", glue=_GLUE),
)


def _seated(circuit: CircuitFile) -> CircuitFile:
    own = Seats(owners=(0,), receivers=(1,))
    if circuit.seats not in (Seats(), Seats.usual(circuit.stats), own):
        raise UnavailableError(
            "Its encryptor has all inputs and its decryptor the output, so it takes no other owners or receivers."
        )
    return replace(circuit, seats=own)


class _Iron(Backend):
    def refusal(self, source: object) -> str | None:
        if is_universal(source):
            return "Its decryptor knows the function, so it runs no universal circuit: give it the function itself."
        return super().refusal(source)

    def arranged(self, circuit: CircuitFile) -> tuple[Backend, CircuitFile]:
        if not circuit.stats.inputs:
            raise UnavailableError("The circuit has no input, so there is nothing to encrypt.")
        return self, _seated(circuit)


class _PairingIbe(Backend):
    def arranged(self, circuit: CircuitFile) -> tuple[Backend, CircuitFile]:
        """It evaluates no circuit, and only takes the key's tag from the workload."""
        if not isinstance(circuit, StudyFile) or not isinstance(circuit.task, Ibe):
            raise UnavailableError("It runs ibe alone.")
        *holders, encryptor = self.roles
        tagged = [replace(role, command=(*role.command, f"--tag={circuit.task.tag}")) for role in holders]
        return replace(self, roles=(*tagged, encryptor)), _seated(circuit)


_ENTRIES = entries("iron")
IRON = _Iron.from_entry(_ENTRIES["iron"], study="iron", packages=["bench2pc-iron"], images=_IMAGES)
PAIRING_IBE = _PairingIbe.from_entry(_ENTRIES["pairing-ibe"], study="iron", packages=["bench2pc-iron"])
