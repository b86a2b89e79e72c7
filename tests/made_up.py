"""Made-up records of the thesis's matrix, from a rough model of each protocol. Nothing here was measured.

The migration gives them what follows from a backend's name, such as its traits.
"""

import math
import random
from dataclasses import replace

from bench2pc.base.networks import PROFILES
from bench2pc.cells import gather
from bench2pc.records.calibration import Calibration
from bench2pc.records.migration import from_version_1
from bench2pc.records.spreadsheet import as_row
from bench2pc.report import figures, tables
from bench2pc.report.formats import markdown, spreadsheet

NETWORKS = {"lan": (1000, 1), "wan": (100, 100)}
BACKENDS = ("sgx", "yao", "gmw", "aby-yao", "aby-gmw")
_UNIVERSAL = {10: 51, 100: 1859, 1000: 34_535, 10_000: 511_295}

LINK = Calibration(PROFILES["lan"], "delay-line", 0.0, 1.002, 1.01, 955.0).to_json()
# The least that a journal's line can hold.
RECORD = from_version_1(
    {"circuit": "c", "backend": "b", "network": "lan", "link_type": "delay-line", "status": "failed", "link": LINK}
)


def circuit(structure, kind, size):
    if structure == "universal":
        gates = _UNIVERSAL[size]
        ands, depth, inputs, outputs = gates + 2 * (size - 2), 5 * size, 1, 1
    else:
        gates, ands, inputs = size, {"xor": 0, "mixed": size // 2, "and": size}[kind], 2
        outputs = math.isqrt(size) if structure == "parallel" else 1
        depth = ands // outputs
    name = f"{structure}:{'construction' if structure == 'universal' else 'kind'}={kind},gates={size}"
    counts = {"gates": gates, "and_gates": ands, "and_depth": depth, "inputs": inputs, "outputs": outputs}
    return {"circuit": name, "circuit_hash": name, "structure": structure, "kind": kind, "size": size, **counts}


THESIS = [
    *(circuit("sequential", kind, 10**power) for kind in ("xor", "mixed", "and") for power in range(1, 7)),
    *(circuit("parallel", kind, 10**power) for kind in ("xor", "mixed", "and") for power in (2, 4, 6)),
    *(circuit("universal", "valiant", size) for size in _UNIVERSAL),
]


def cell(circuit, backend, network, times=(None,), **fields):
    """A record for each of the times."""
    bandwidth, rtt = NETWORKS[network]
    shared = circuit | {
        "backend": backend,
        "network": network,
        "batch": 1,
        "status": "ok",
        "enclave_mode": "sgx-sim" if backend == "sgx" else None,
        "link_type": "delay-line",
        "bandwidth_mbit_s": bandwidth,
        "rtt_ms": rtt,
        "loss": 0,
        "timeout_s": 600,
    }
    if fields.get("status", "ok") not in ("ok", "disturbed"):
        return [from_version_1(shared | fields)]
    shared |= {"payload_bytes": 500, "wire_bytes": 1000, "one_time_ms": 250, "load_ms": 1}
    shared["one_time_payload_bytes"] = 500
    setup = 0 if backend == "sgx" else 0.6
    return [
        from_version_1(
            shared
            | {"total_ms": ms, "setup_ms": ms * setup, "online_ms": ms * (1 - setup), "wall_ms": ms + 300}
            | {"cold_ms": ms + 251, "evaluate_ms": ms / 100 if backend == "sgx" else None}
            | fields
        )
        for ms in times
    ]


def matrix(circuits=THESIS, backends=BACKENDS):
    noise, records = random.Random(0), []
    for each in circuits:
        for network, (bandwidth, rtt) in NETWORKS.items():
            for backend in backends:
                ands = each["and_gates"]
                rounds = 1 if backend == "sgx" else 3 if "yao" in backend else 1.5 + each["and_depth"] / 2
                size = 350 + each["outputs"] // 4 if backend == "sgx" else 60 + 2000 * ("yao" in backend) + 32 * ands
                floor = rounds * rtt + size * 8 / bandwidth / 1e3
                ms = floor + 0.2 + each["gates"] * {"sgx": 1e-6, "yao": 2e-5, "gmw": 3e-5}.get(backend, 2e-4)
                if floor > 600e3:
                    records += cell(each, backend, network, status="skipped", lower_bound_ms=floor)
                elif ms > 500e3:
                    records += cell(each, backend, network, status="timeout")
                else:
                    times = [ms * noise.lognormvariate(0, 0.03) for _ in range(1 if ms > 20e3 else 4)]
                    records += cell(each, backend, network, times, payload_bytes=size, wire_bytes=size + 500)
    return records


def as_text(table):
    return replace(table, rows=[list(map(str, row)) for row in table.rows])


def comparison(records, measure="total_ms"):
    """As a run prints it."""
    return markdown.document(*tables.comparisons(gather.cells(records), measure))


def dot_plot(records, path):
    """The text of its SVG."""
    figures.save(figures.ordered(gather.cells(records), "total_ms"), path)
    return path.read_text()


def trials_csv(records, without=(), **columns):
    rows = (as_row(record) | columns for record in records)
    return spreadsheet.text({name: each for name, each in row.items() if name not in without} for row in rows)


def bare_record(backend, status, total_ms, circuit="c"):
    fields = {
        "circuit": circuit,
        "backend": backend,
        "network": "wan",
        "status": status,
        "enclave_mode": "native" if backend == "sgx" else None,
        "link_type": "delay-line",
        "total_ms": total_ms,
        "payload_bytes": total_ms and 32_000_001,
        "bandwidth_mbit_s": 100,
        "rtt_ms": 100,
        "loss": 0,
    }
    return from_version_1(fields)


MIXED_STATUSES = [
    *(bare_record("sgx", "ok", ms) for ms in (1, 2, 9)),
    bare_record("sgx", "disturbed", 1000),
    bare_record("sgx", "wrong-output", 1000),
    *(bare_record("yao", "disturbed", ms) for ms in (10, 20)),
    bare_record("gmw", "timeout", None),
    bare_record("other", "unavailable", None),
]


FUNCTION = {"circuit": "nearest", "program_hash": "program", "inputs": 64, "outputs": 32, "input_groups": [32, 32]}
_FAMILIES = {"sgx": "enclave", "sgx-words": "enclave", "aby-yao": "ABY", "aby-gmw": "ABY", "aby-mixed": "ABY"}


def of_function(backend, ms=None, network="lan", size=500, **fields):
    """Three trials of a NumPy function, in the form that the backend takes."""
    form = {"form": "size", "circuit_hash": "gates", "gates": 900, "and_gates": 300, "and_depth": 30}
    if backend in ("sgx-words", "aby-mixed"):
        form = {"form": "words", "circuit_hash": "program"}
    known = {"owners": [0, 1], "receivers": [0, 1], "adversary": "semi-honest"}
    if backend.startswith("sgx"):
        known |= {"enclave_mode": "sgx-sim", "adversary": "malicious", "evaluate_ms": ms and ms / 2}
    if backend in _FAMILIES:
        known["traits"] = {"family": _FAMILIES[backend]}
    if ms:
        known["payload_bytes"] = size
    records = cell(FUNCTION | form, backend, network, [ms] * 3, **(known | fields))
    return [each | {"derived": []} for each in records]
