"""What a record's numbers become before analysis. Stored records stay as they are. A second pass changes nothing."""

import math
from collections.abc import Mapping
from typing import Any, cast

from bench2pc.records import traits
from bench2pc.records.record import Record, metric, one_party_input

_BEFORE_GO = ("one_time_ms", "load_ms")


def corrected(record: Record) -> Record:
    changes: dict[str, Any] = {**_cold(record), **_security(record)}
    if not record.get("adversary") and (adversary := traits.of(record).get("adversary")):
        changes["adversary"] = adversary
    if "one_party_input" not in record and one_party_input(record):
        changes["one_party_input"] = True
    return cast(Record, {**record, **changes}) if changes else record


def _cold(record: Mapping[str, Any]) -> dict[str, float]:
    """Release 5a3ecd4 left creating the enclave out of `cold_ms`."""
    if not (cold_ms := record.get("cold_ms")) or not (create_ms := record.get("enclave_create_ms")):
        return {}
    rest_ms = sum(record.get(name) or 0 for name in (*_BEFORE_GO, "total_ms"))
    return {"cold_ms": cold_ms + create_ms} if math.isclose(cold_ms, rest_ms) else {}


def _security(record: Mapping[str, Any]) -> dict[str, int]:
    """A role reports its keys' length. Of n hashes under one fixed key, breaking any one takes 1/n of the time."""
    if not (bits := record.get("security_bits")) or record.get("security_parameter"):
        return {}
    counted = metric(record, "and_gates")
    # The studies of release 5a3ecd4 have no traits. Those that count their ANDs garble them under a fixed key.
    fixed_key = traits.of(record).get("fixed_key", bool(record.get("study") and counted))
    each = max(1, record.get("and_gates") or counted or 0, record.get("inputs") or 0)
    evaluations = 1 + len(record.get("further_evaluations", ()))
    uses = each * record.get("batch", 1) * evaluations if fixed_key else 1
    uses = max(uses, metric(record, "fixed_key_hashes") or 1)
    return {"security_parameter": bits, "security_bits": max(0, math.floor(bits - math.log2(uses)))}
