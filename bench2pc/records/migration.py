"""Turns a record of schema version 1 into one of version 2, as it is loaded. No other code knows about old records.

Releases 5a3ecd4 and 8c86a26 both wrote version 1, and gained fields within it. Files are never rewritten for this.
"""

import itertools
import math
import re
from typing import Any

from bench2pc.records import derived, traits
from bench2pc.records.fields import REPORTED
from bench2pc.records.record import Record

# Base OTs take less than this, so more one-time traffic is a stock of OTs.
MOST_BASE_OT_BYTES = 200_000


def from_version_1(old: Record) -> Record:
    """It has passed the loader's check, and may be a row of trials.csv."""
    record: Record = {**old, "schema_version": 2}
    record.setdefault("batch", 1)
    record.setdefault("timing", "protocol")
    record.setdefault("output_checked", True)
    # The name of one of the thesis's backends stood for its entry.
    record["traits"] = old.get("traits") or traits.reserved(old["backend"])
    record["adversary"] = old.get("adversary") or record["traits"].get("adversary")
    record["party_roles"] = _party_roles(old)
    if not old.get("caveat") and (caveat := _caveat(old)):
        record["caveat"] = caveat
    if "input_groups" not in old and (groups := _input_groups(old)):
        record["input_groups"] = groups
    record.setdefault("one_party_input", _one_party_input(old))
    if "link" in old:
        record["link_missed"] = derived.link_missed(old)
    if "runner_files" in old:
        record["code_hash"] = derived.code_hash(old)
    # A row without its code may be from a cluster, and not say so.
    if record.get("code_hash"):
        record.setdefault("cluster", False)
    if not old.get("security_parameter"):
        record |= derived.security(record)
    record |= _cold(old)
    return record | _views(record)


def _framework_version(old: Record) -> str | None:
    found = re.match(rf"{re.escape(old['backend'])} ([^\s,]+)", old.get("backend_version") or "")
    return found[1] if found else None


def with_version_tag(old: Record) -> Record:
    """A built-in entry's tag may be its framework's version. Records of that version from before the tag get it too."""
    if old.get("variant") or not old.get("backend_version") or not (version := _framework_version(old)):
        return old
    is_tag = traits.built_in_entries().get(old["backend"], {}).get("tags") == [version]
    return {**old, "variant": version} if is_tag else old


def _caveat(old: Record) -> str | None:
    """That of today's built-in entry, if it is about the very version that the record names."""
    caveat = traits.built_in_entries().get(old["backend"], {}).get("caveat", "")
    return caveat if _framework_version(old) in caveat.split() else None


def _party_roles(old: Record) -> list[str]:
    roles = traits.reserved_entries().get(old["backend"], {}).get("roles", ())
    names = {role.get("party"): role["name"] for role in roles}
    listed = old.get("party_roles", [])
    return listed + [names.get(party, f"party{party}") for party in range(len(listed), 2)]


def _input_groups(old: Record) -> list[int] | None:
    """Where the family of circuits settles them."""
    if old.get("programming_bits") and "inputs" in old:
        return [old["programming_bits"], old["inputs"]]
    return [1, 1] if old.get("structure") in ("sequential", "parallel") else None


def _one_party_input(old: Record) -> bool:
    """The record shows that only if a party had no input at all."""
    if not old.get("owners") or old.get("study") or old.get("programming_bits") or old.get("structure") == "universal":
        return False
    return len(set(itertools.compress(old["owners"], old.get("input_groups", itertools.repeat(1))))) < 2


def _cold(old: Record) -> Record:
    """Release 5a3ecd4 left creating the enclave out of `cold_ms`."""
    if not (cold_ms := old.get("cold_ms")) or not (create_ms := old.get("enclave_create_ms")):
        return {}
    rest_ms = (old.get("one_time_ms") or 0) + (old.get("load_ms") or 0) + (old.get("total_ms") or 0)
    return {"cold_ms": cold_ms + create_ms} if math.isclose(cold_ms, rest_ms) else {}


def _views(old: Record) -> Record:
    """Version 1 measured the first evaluation and further ones. The other views were parts or sums of the first."""
    if old.get("total_ms") is None:
        return {}
    found: Record = {"first_setup_ms": old.get("setup_ms"), "first_online_ms": old.get("online_ms")}
    one_time, payload = old.get("one_time_payload_bytes"), old.get("payload_bytes")
    if old["timing"] == "whole-process":
        return found | {"cold_payload_bytes": payload}
    if one_time is not None and payload is not None:
        found["cold_payload_bytes"] = one_time + payload
    names = ["cold_ms"] if old.get("cold_ms") is not None else []
    if old.get("setup_ms"):
        names += ["setup_ms", "online_ms"]
    elif old.get("online_ms") is not None:
        names.append("online_ms")
    # It was a median, which is the mean of up to two evaluations, and it had no share of a stock.
    is_no_mean = (old.get("evaluations") or 0) > 3 or (one_time or 0) > MOST_BASE_OT_BYTES
    if old.get("steady_ms") is not None and is_no_mean:
        names += ["steady_ms", "steady_payload_bytes"]
    return found | {"derived": names} if names else found


def excused(old: dict[str, Any], name: str) -> dict[str, Any] | None:
    """Release 5a3ecd4 stored whatever number a role reported. An impossible one fails its trial, and not the file."""
    reports = old.get("reports")
    roles = (each for each in (reports.values() if isinstance(reports, dict) else ()) if isinstance(each, dict))
    parts = (role.get(key) for role in roles for key in ("metrics", "settings"))
    if name not in REPORTED or not any(isinstance(part, dict) and part.get(name) == old[name] for part in parts):
        return None
    verdict = {"status": "failed", "detail": f"a role's {name} is {old[name]!r:.40}"}
    return old | {name: None} | ({} if old["status"] == "wrong-output" else verdict)
