"""The thesis's claims (sections 5.5.3, 5.5.4 and 6), each judged on a run's trials of ABY and the enclave."""

import math
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from bench2pc.base.units import format_number
from bench2pc.report import captions, frames, tables
from bench2pc.report.frames import Cell
from bench2pc.report.published import matching, reasons, thesis
from bench2pc.report.published.matching import OURS, TODAY
from bench2pc.report.published.reasons import Contest
from bench2pc.report.published.thesis import GMW, SGX, YAO, Circuit
from bench2pc.report.published.verdicts import CHANGES, HOLDS, NOT_MEASURED, NOT_SEPARATED, TOLERANCE, Ratio
from bench2pc.report.statistics import CLEAR_FACTOR

COLUMNS = (
    *("claim", "published", "measured", "verdict", "why", "own_code", "enclave_mode", "link_type"),
    *("published_ratio", "ratio", "low", "high", "own_ratio", "own_low", "own_high"),
    *("today", "today_ratio", "today_low", "today_high"),
)
# What "nearly every" cell is taken to mean.
NEARLY_ALL = 0.9


@dataclass(frozen=True)
class Claim:
    """That the rival costs some factor more than the enclave: in time on `link`, or in bytes if there is none."""

    words: str
    rival: str
    circuit: Circuit
    link: str | None = None
    band: tuple[float, float] | None = None

    @property
    def published(self) -> float:
        if self.link:
            return thesis.time_ms(self.rival, self.circuit, self.link) / thesis.time_ms(SGX, self.circuit, self.link)
        return thesis.size_bytes(self.rival, self.circuit) / thesis.size_bytes(SGX, self.circuit)


_WIDE, _HIDDEN = Circuit("parallel", "and", 1_000_000), Circuit("universal", "", 10_000)
_FOUR_ORDERS = (1e4, 1e5)
_BOOLEAN = (
    Claim("A million parallel ANDs: SGX sends four orders of magnitude less than Yao", YAO, _WIDE, band=_FOUR_ORDERS),
    Claim("A million parallel ANDs: SGX sends four orders of magnitude less than GMW", GMW, _WIDE, band=_FOUR_ORDERS),
    Claim("A million parallel ANDs, WAN: SGX is 1.3 times faster than Yao", YAO, _WIDE, "WAN"),
    Claim("A million parallel ANDs, WAN: SGX is 19 times faster than GMW", GMW, _WIDE, "WAN"),
)
_PRIVATE = (
    Claim("PFE, n = 10,000: SGX sends 105 times less than Yao", YAO, _HIDDEN),
    Claim("PFE, n = 10,000: SGX sends 130 times less than GMW", GMW, _HIDDEN),
    Claim("PFE, n = 10,000, LAN: SGX is 24 times faster than GMW", GMW, _HIDDEN, "LAN"),
    Claim("PFE, n = 10,000, WAN: SGX is 1.5 times faster than Yao", YAO, _HIDDEN, "WAN"),
)


class _Run:
    def __init__(self, trials: pd.DataFrame, found: list[matching.Match]) -> None:
        self.pairs = matching.Pairs(found)
        measures = ("total_ms", "one_time_payload_bytes", *thesis.SIZE_COLUMN.values())
        self._samples = {name: frames.samples(trials, name) for name in measures}

    def _median(self, cell: Cell, column: str) -> float:
        return float(statistics.median(self._samples[column].get(frames.key(cell), [math.nan])))

    def with_one_time(self, cell: Cell) -> float:
        return self._median(cell, "payload_bytes") + self._median(cell, "one_time_payload_bytes")

    def best_today(self, circuit: Circuit, links: Sequence[str], column: str) -> tuple[Cell, Cell] | None:
        pairs = filter(None, (self.pairs.get(rival, circuit, *links) for rival in TODAY))
        return min(pairs, key=lambda pair: self._median(pair[0], column), default=None)

    def ratio(self, rival: Cell, enclave: Cell, columns: Sequence[str] = ("total_ms", "total_ms")) -> Ratio:
        above, below = self._samples[columns[0]][frames.key(rival)], self._samples[columns[1]][frames.key(enclave)]
        return Ratio.of(
            above, below, CLEAR_FACTOR if "total_ms" in columns else 1, list(map(frames.pilot, (rival, enclave)))
        )


def claims(trials: pd.DataFrame, summary: pd.DataFrame) -> pd.DataFrame:
    """A row for each claim. The ratios are the rival's cost over the enclave's, with their 95% intervals.

    `ratio` and the verdict are of ABY, as in the thesis. `own_code` and `own_ratio` are of our `yao` and `gmw`,
    and `today` and `today_ratio` of whichever of today's protocols costs least there.
    """
    if not (found := matching.matches(summary)):
        return pd.DataFrame(columns=COLUMNS)
    run = _Run(trials, found)
    rows = [*(_factor(each, run) for each in _BOOLEAN), _elsewhere(run), *(_factor(each, run) for each in _PRIVATE)]
    blank = {"measured": "", "own_code": "", "today": "", "enclave_mode": run.pairs.mode}
    return pd.DataFrame([blank | row for row in rows], columns=COLUMNS)


def _factor(claim: Claim, run: _Run) -> dict[str, Any]:
    links = [claim.link] if claim.link else list(thesis.LINKS)
    columns = ["total_ms" if claim.link else thesis.SIZE_COLUMN[backend] for backend in (claim.rival, SGX)]
    row = {"claim": claim.words, "published": format_number(claim.published), "published_ratio": claim.published}

    def described(rival: Cell, enclave: Cell, ratio: Ratio) -> str:
        bound = ", an upper bound" if claim.link and captions.lacks_hardware(enclave) else ""
        return f"{captions.backend(rival)} / {captions.backend(enclave)}: {ratio}{bound}"

    if own := run.pairs.get(OURS[claim.rival], claim.circuit, *links):
        ratio = run.ratio(*own, columns)
        row |= {"own_code": described(*own, ratio), "link_type": own[0]["link_type"]}
        row |= {"own_ratio": ratio.estimate, "own_low": ratio.low, "own_high": ratio.high}
    if best := run.best_today(claim.circuit, links, columns[0]):
        ratio = run.ratio(*best, columns)
        row |= {"today": described(*best, ratio), "link_type": best[0]["link_type"]}
        row |= {"today_ratio": ratio.estimate, "today_low": ratio.low, "today_high": ratio.high}
        if not claim.link and not math.isnan(in_all := run.with_one_time(best[0]) / run.with_one_time(best[1])):
            row["today"] = f"{row['today']}, or {format_number(in_all)} in payload with one-time traffic"
    if not (pair := run.pairs.get(claim.rival, claim.circuit, *links)):
        where = f"{claim.circuit}, on {' or '.join(str(thesis.LINKS[link]) for link in links)}"
        return row | {"verdict": NOT_MEASURED, "why": f"It needs ok trials of both {claim.rival} and sgx: {where}."}
    ratio = run.ratio(*pair, columns)
    why = reasons.time(claim.circuit, claim.link, *pair) if claim.link else reasons.size(claim.circuit, *pair)
    verdict = ratio.verdict(*claim.band or (claim.published / TOLERANCE, claim.published * TOLERANCE))
    if verdict == CHANGES:
        if ratio.estimate > claim.published:
            why = f"The enclave's lead is larger than published. {why}"
        elif ratio.verdict(1, math.inf) == HOLDS:
            why = f"The enclave's lead is smaller than published. {why}"
        else:
            why = f"The data shows no lead for the enclave. {why}"
    why += "".join(f" Only ok trials count: {words}." for words in map(tables.mishaps, pair) if words)
    row |= {"measured": described(*pair, ratio), "verdict": verdict, "why": why, "link_type": pair[0]["link_type"]}
    return row | {"ratio": ratio.estimate, "low": ratio.low, "high": ratio.high}


def _elsewhere(run: _Run) -> dict[str, Any]:
    every = [(circuit, link) for circuit in thesis.circuits() for link in thesis.LINKS]
    others = [place for place in every if thesis.time_ms(YAO, *place) < thesis.time_ms(SGX, *place)]
    row = {
        "claim": "Yao is faster than SGX in nearly every other cell",
        "published": f"Yao in {len(others)} of {len(every)} cells",
    }

    def contests(rival: str) -> list[Contest]:
        return [Contest(*place, *pair) for place in others if (pair := run.pairs.get(rival, *place))]

    def tally(held: Sequence[Contest], rival: str = "") -> tuple[Counter[str], str]:
        counts = Counter(run.ratio(each.rival, each.enclave).verdict(0, 1) for each in held)
        return counts, (
            f"{rival or held[0].rival['backend']} in {counts[HOLDS]}, {captions.backend(held[0].enclave)} in "
            f"{counts[CHANGES]} and neither in {counts[NOT_SEPARATED]}, "
            f"with {len(held)} of those {len(others)} measured"
        )

    if own := contests(OURS[YAO]):
        row |= {"own_code": tally(own)[1], "link_type": own[0].rival["link_type"]}
    if best := [
        Contest(*place, *pair) for place in others if (pair := run.best_today(place[0], place[1:], "total_ms"))
    ]:
        row |= {"today": tally(best, "the best of them")[1], "link_type": best[0].rival["link_type"]}
    if not (held := contests(YAO)):
        why = f"It needs ok trials of both {YAO} and sgx on the thesis's circuits and links."
        return row | {"verdict": NOT_MEASURED, "why": why}
    counts, measured = tally(held)
    # The share is of all the cells, so that a part of the matrix decides only what the rest could not overturn.
    if counts[HOLDS] >= NEARLY_ALL * len(others):
        verdict = HOLDS
    elif len(others) - counts[CHANGES] < NEARLY_ALL * len(others):
        verdict = CHANGES
    else:
        verdict = NOT_SEPARATED if len(held) == len(others) else NOT_MEASURED
    why = "Too few of its cells were measured to decide. " * (verdict == NOT_MEASURED) + reasons.elsewhere(held)
    return row | {"measured": measured, "verdict": verdict, "why": why, "link_type": held[0].rival["link_type"]}
