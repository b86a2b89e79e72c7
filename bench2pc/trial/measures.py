"""Turns what the testbed saw into a trial's numbers and its status. docs/method.md defines each number."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from bench2pc.backends.runners import Runner
from bench2pc.backends.whole_process import WholeProcess
from bench2pc.records.fields import FIELDS, REPORTED
from bench2pc.testbed import link
from bench2pc.testbed.launch import SENT_TOO_SOON, Launch, Observation
from bench2pc.trial import disturbance, exchange, further
from bench2pc.trial.disturbance import Judge
from bench2pc.trial.exchange import Flows
from bench2pc.trial.reports import COUNTERS, SPANS, BadReportError, Reports, check


def measure(
    runner: Runner, launch: Launch, seen: Observation, expected: Sequence[str], batch: int, judge: Judge
) -> dict[str, Any]:
    """The fields of the record that come from running it. `expected` has the output of each evaluation."""
    last = seen.evaluations[-1]
    counts = _counts(launch, seen) if seen.status == "ok" else [{}]
    fields = _measure(runner, launch, batch, judge, expected[0], seen, counts[0])
    if seen.further and fields["status"] in ("ok", "disturbed"):
        # Only their median is judged.
        later = zip(expected[1:], seen.further, counts[1:], strict=False)
        fields = further.joined(fields, [_measure(runner, launch, batch, Judge(None), *each) for each in later], judge)
    elif len(expected) > 1 and seen.status == "ok":
        fields["steady_detail"] = further.refusal(launch, seen)
    fields["wall_ms"] = (last.end_ns - seen.start_ns) / 1e6
    return after_pause(fields, seen.pause or (judge.of_timeout(last) if last.status == "timeout" else None))


def after_pause(fields: dict[str, Any], pause: str | None) -> dict[str, Any]:
    """A pause spoils the times, and can cause a timeout or a failure. It excuses no wrong output."""
    if not pause or fields["status"] not in ("ok", "timeout", "failed"):
        return fields
    return fields | {"status": "disturbed", "detail": "; ".join(filter(None, (pause, fields["detail"])))}


def _measure(
    runner: Runner, launch: Launch, batch: int, judge: Judge, expected: str, seen: Observation, counts: dict[str, Any]
) -> dict[str, Any]:
    """Of one evaluation."""
    fields: dict[str, Any] = {
        "status": seen.status,
        "detail": seen.detail,
        "reports": seen.reports,
        **seen.facts,
        **disturbance.taken(seen),
        **{name: value for name, value in asdict(seen.placement).items() if value},
    }
    if seen.status != "ok":
        return fields
    owed = [role.name for role in launch.roles if role.owed]
    try:
        if whole := runner.backend.whole_process:
            fields["reports"] = reports = _with_outputs(whole, launch, seen.reports, len(expected) // batch)
        else:
            check(runner, owed, seen)
            reports = seen.reports
    except BadReportError as error:
        return fields | {"status": "failed", "detail": str(error)}

    machine = {address: name for name, address in launch.addresses.items()}
    flows = link.between_machines(counts["flows"], lambda address: machine.get(address, address))
    crossings = {machine[address]: count for address, count in counts["crossings"].items()}
    # When the first payload after the one-time frames was sent.
    first_payload_ns = counts["first_payload_ns"] and counts["first_payload_ns"] - seen.capture_clock_ns
    sizes, other_frames = seen.peak_rss_bytes, counts["other_frames"]
    fields |= _bytes(launch, flows)
    fields |= {"flows": flows, "one_time_frames": seen.one_time_frames, "other_frames": other_frames}
    if whole:
        # The one-time work is inside both totals, and nothing tells it from the rest.
        assert seen.roles_ns is not None
        fields |= {"total_ms": seen.roles_ns / 1e6, "one_time_payload_bytes": None}
        spans_s = dict.fromkeys(owed, seen.roles_ns / 1e9)
    elif first_payload_ns is not None and first_payload_ns < seen.go_ns:
        return fields | {"status": "failed", "detail": SENT_TOO_SOON}
    else:
        # A role that does not sleep until the moment of `go` starts the clock for all.
        starts = (report["total_ns"][0] for report in reports.values() if report.get("total_ns"))
        start = min(filter(None, (seen.go_moment_ns, first_payload_ns, *starts)))
        spans_s = {name: (reports[name]["total_ns"][1] - start) / 1e9 for name in owed}
        fields |= _times(reports, owed, start - seen.head_start_ns) | _metrics(reports)
        if "cold_ms" in fields:
            fields["cold_ms"] += fields.get("enclave_create_ms", 0)
        fields["head_start_ms"] = ((seen.go_moment_ns or start) - start + seen.head_start_ns) / 1e6
    fields |= {
        "output": reports[owed[0]].get("output"),
        "peak_rss_bytes": max(sizes.values()) if len(sizes) == len(launch.roles) else None,
        "role_peak_rss_bytes": sizes,
        "link_lateness_ms": None if seen.lateness_ns is None else seen.lateness_ns / 1e6,
        "cwnd_at_go": seen.cwnd_at_go,
        "max_cwnd_at_go": max((size for sizes in seen.cwnd_at_go.values() for size in sizes), default=None),
    }
    miscount = _miscount(launch, seen.reports, flows)
    fields["bytes_cross_checked"] = not miscount and any(_counters(report) for report in seen.reports.values())
    uncounted = other_frames and f"{other_frames} frames are not TCP over IPv4, so their bytes cannot be counted"
    fault = miscount or uncounted or exchange.fault(launch, flows, crossings, spans_s)
    losses, disturbed = judge.of_trial(seen, fields, exchange.floor_ms(launch, flows, crossings))
    verdicts = {
        "wrong-output": _wrong_output(reports, owed, expected, batch) if runner.backend.checks_output else None,
        # A capture that missed frames explains a miscount, so that trial is repeated instead.
        "failed": None if seen.dropped_frames else fault,
        "disturbed": disturbed,
    }
    status = next((status for status, detail in verdicts.items() if detail), "ok")
    return fields | losses | {"status": status, "detail": verdicts.get(status)}


def _with_outputs(whole: WholeProcess, launch: Launch, found: Reports, width: int) -> Reports:
    """Adds what each party printed to its report."""
    reports = {name: dict(report) for name, report in found.items()}
    for name, owed in ((role.name, role.owed) for role in launch.roles if role.party is not None):
        try:
            if own_ms := whole.own_ms(launch.output_file(name), launch.log_file(name)):
                reports[name]["metrics"] = {"own_ms": own_ms}
            if whole.output is None:
                continue
            output = whole.decode(launch.output_file(name), width)
        except ValueError as error:
            raise BadReportError(f"{name} printed {error}") from None
        if output is None and owed:
            raise BadReportError(f"{name} is owed the output, but printed nothing that matches {whole.output!r}")
        reports[name]["output"] = output
    return reports


def _times(reports: Reports, owed: Sequence[str], start: int) -> dict[str, float | None]:
    one_time, load = ([report[key] for report in reports.values() if report.get(key)] for key in SPANS[:2])
    end = max(reports[name]["total_ns"][1] for name in owed)
    setup_ends = [report["setup_end_ns"] for report in reports.values() if report.get("setup_end_ns")]
    setup_end = min(end, max(setup_ends, default=start))
    times: dict[str, int | None] = {
        "total_ms": end - start,
        "setup_ms": setup_end - start,
        "online_ms": end - setup_end,
        # From the last role's start, so that the order in which the harness starts processes adds nothing.
        "one_time_ms": max(span[1] for span in one_time) - max(span[0] for span in one_time) if one_time else None,
        # The roles load side by side.
        "load_ms": max((span[1] - span[0] for span in load), default=None),
    }
    if times["one_time_ms"] is not None and times["load_ms"] is not None:
        times["cold_ms"] = times["one_time_ms"] + times["load_ms"] + end - start
    return {name: None if ns is None else ns / 1e6 for name, ns in times.items()}


def _metrics(reports: Reports) -> dict[str, float]:
    """The metrics and settings that have a column of their own. The others stay in the role's report."""
    return {
        name: FIELDS[name].kind(value)
        for report in reports.values()
        for name, value in ((report.get("metrics") or {}) | (report.get("settings") or {})).items()
        if name in REPORTED and value is not None
    }


def _counts(launch: Launch, seen: Observation) -> list[dict[str, Any]]:
    """What the capture holds of each evaluation."""
    if seen.flows is not None:
        rest = {"other_frames": 0, "crossings": {}, "first_payload_ns": None}
        return [{"flows": each.flows, **rest} for each in seen.evaluations]
    delay_ns = int(exchange.delay_s(launch.emulation) * 1e9)
    return link.counts(launch.capture, seen.evaluations, f"--delay-ns={delay_ns}")


def _bytes(launch: Launch, flows: Flows) -> dict[str, int]:
    totals = ("payload_bytes", "wire_bytes", "one_time_payload_bytes", "retransmitted_bytes")
    # A socket's counters know only the payload.
    known = [name for name in totals if all(name in flow for flow in flows)]
    fields = {name: sum(flow[name] for flow in flows) for name in known}
    for role in launch.roles:
        if role.party is not None:
            fields |= {f"party{role.party}_{name}": count for name, count in _captured(role.machine, flows).items()}
    return fields


def _captured(machine: str, flows: Flows) -> dict[str, int]:
    ends = {"sent_bytes": "source", "received_bytes": "destination"}
    return {name: sum(flow["payload_bytes"] for flow in flows if flow[end] == machine) for name, end in ends.items()}


def _counters(report: Mapping[str, Any]) -> dict[str, int]:
    return {name: report[name] for name in COUNTERS if report.get(name) is not None}


def _miscount(launch: Launch, reports: Reports, flows: Flows) -> str | None:
    for machine in dict.fromkeys(role.machine for role in launch.roles):
        counters = [_counters(reports[role.name]) for role in launch.roles if role.machine == machine]
        for name, captured in _captured(machine, flows).items():
            if all(name in each for each in counters) and (own := sum(each[name] for each in counters)) != captured:
                return f"{machine} reports {own} {name}, but the capture has {captured}"
    return None


def _wrong_output(reports: Reports, owed: Sequence[str], expected: str, batch: int) -> str | None:
    for name, report in reports.items():
        output = report.get("output")
        if name not in owed:
            if output:
                return f"{name} has an output that it is not owed"
        elif not isinstance(output, str) or len(output) != len(expected):
            return f"{name}'s output is not a string of {len(expected)} bits"
        elif output != expected:
            wrong = [index for index, (got, right) in enumerate(zip(output, expected, strict=True)) if got != right]
            instance, bit = divmod(wrong[0], len(expected) // batch)
            where = f"bit {bit} of instance {instance}" if batch > 1 else f"bit {bit}"
            return f"{name}'s output is wrong in {len(wrong)} of {len(expected)} bits, first at {where}"
    return None
