"""Writes all that a run's records give: the two CSV files, the tables and the figures."""

from collections.abc import Sequence
from pathlib import Path

from bench2pc import disk, temporary
from bench2pc.calibration import Calibration
from bench2pc.networks import Network, Shape
from bench2pc.record import Record
from bench2pc.report import figures, frames, tables


def _links(records: Sequence[Record]) -> list[Calibration]:
    found = []
    for saved in (record["link"] for record in records):
        network = Network(saved["network"], saved["shape"] and Shape(**saved["shape"]))
        measured = {name: saved[name] for name in ("rtt_ms", "busy_rtt_ms", "goodput_mbit_s")}
        found.append(Calibration(network, saved["link_type"], saved["overhead_ms"] / 1e3, **measured))
    return list(dict.fromkeys(found))


def render(records: Sequence[Record], results: Path, plots: Path, name: str) -> None:
    trials = frames.trials(records)
    summary = frames.summary(trials)
    for folder in (results / "tables", plots):
        folder.mkdir(parents=True, exist_ok=True)
    disk.write(results / "trials.csv", frames.to_csv(trials))
    disk.write(results / "summary.csv", frames.to_csv(summary))
    disk.write(results / "tables/links.md", tables.links(_links(records)))
    disk.write(results / "tables/time.md", tables.comparison(summary, frames.TIME))
    disk.write(results / "tables/bytes.md", tables.comparison(summary, frames.BYTES))
    with temporary.folder(plots) as drafts, disk.naming(plots):
        figures.draw_all(trials, summary, drafts)
        for draft in list(drafts.iterdir()):
            disk.sync(draft)
            draft.replace(plots / draft.name)
