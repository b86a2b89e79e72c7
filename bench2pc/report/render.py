"""Writes all that a run's records give: the two CSV files, the tables, the figures and report.html."""

import gc
import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from bench2pc.base import disk, temporary
from bench2pc.cells import rows
from bench2pc.cells.measures import BYTES, TIME
from bench2pc.records.record import Record
from bench2pc.records.spreadsheet import as_row
from bench2pc.report import (
    adversaries,
    costs,
    evidence,
    families,
    figures,
    hardware,
    notes,
    origin,
    page,
    screen,
    shapes,
    tables,
    views,
)
from bench2pc.report.formats import latex, markdown, spreadsheet
from bench2pc.report.published import layout
from bench2pc.report.run import Run
from bench2pc.report.table import Table

PAGE = "report.html"
# A run prints it up to its first heading.
SCREEN = "views.txt"
# Lists what the last rendering wrote. What the next has no data for is removed, and nothing else is.
_MANIFEST = "rendered.json"


def all_tables(run: Run) -> dict[str, list[Table]]:
    """By the report's sections. A table that would have no row is left out."""
    cells = run.cells
    sections = {
        "measured": [
            *views.tables(run),
            families.table(cells, run.standings),
            *views.winners(run),
            views.break_even(run),
            views.effort(run),
            adversaries.winners(run),
            adversaries.price(run),
            *tables.comparisons(cells, TIME),
            *tables.comparisons(cells, BYTES),
            evidence.winners(run),
            *evidence.ratios(run),
            *hardware.tables(cells, run.wins),
            costs.circuits(run),
            costs.one_time(run),
            costs.enclave(run),
            costs.phases(run),
            costs.own_timers(run),
            costs.parties(run),
            costs.phase_bytes(run),
            evidence.spread(run),
            evidence.exceptions(run),
        ],
        "published": layout.tables(cells),
        "studies": [table for part in run.study_reports.values() for table in part.tables(run)],
        "links": [tables.links(run.links).noting(*notes.backends(cells))],
        "provenance": [origin.table(run)],
    }
    setting, doubts = notes.setting(cells), notes.doubts(cells)

    def completed(table: Table, section: str) -> Table:
        """Whoever made a table, it says what is known against its numbers."""
        table = shapes.added_to(table, cells) if section == "measured" else table
        table = replace(table, data=rows.marked(table.data, cells)).noting(*doubts)
        if any(table.groups) and not table.data:
            # A CSV file has no headings between its rows, and would not say which network a row is of.
            texts = (dict(zip(table.header, map(str, row), strict=True)) for row in table.rows)
            table = replace(
                table, data=[row | {"heading": each} for row, each in zip(texts, table.groups, strict=True)]
            )
        # The published tables name the mode and link type of their own cells.
        return table if section == "published" else table.noting(setting)

    for section, found in sections.items():
        # One at a time, so that the tables are never all in memory twice.
        for place in range(len(found)):
            found[place] = completed(found[place], section) if found[place].rows else found[place]
    return {section: [table for table in found if table.rows] for section, found in sections.items()}


def table_files(found: Sequence[Table], bodies: Sequence[str] = ()) -> dict[str, str]:
    """Each file's name and content. `bodies` are the tables in LaTeX, if they are at hand."""
    files, bodies = {}, bodies or [latex.body(table) for table in found]
    for table, body in zip(found, bodies, strict=True):
        # time.md and bytes.md also hold their costs per instance.
        with_shares = (each for each in found if each.name in (table.name, f"{table.name}-per-instance"))
        files[f"{table.name}.md"] = markdown.document(*with_shares)
        files[f"{table.name}.csv"] = spreadsheet.document(table)
        files[f"{table.name}.tex"] = latex.document(body)
    return files | {"all.tex": latex.document(*bodies)}


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """Python's collector would otherwise walk all records so often that it takes a quarter of a large report's time."""
    usual = gc.get_threshold()
    gc.set_threshold(50_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@_collecting_seldom()
def render(
    records: Sequence[Record],
    results: Path,
    plots: Path,
    name: str,
    notices: Sequence[str] = (),
    trials_csv: bool = True,
) -> None:
    """The same records give the same bytes. `notices` open the page, and end each table's notes."""
    run = Run(records)
    for folder in (results / "tables", plots):
        folder.mkdir(parents=True, exist_ok=True)
    if trials_csv:
        disk.write(results / "trials.csv", spreadsheet.text(map(as_row, records)))
    disk.write(results / "summary.csv", spreadsheet.text(map(rows.summary, run.cells)))

    # The figures come first, so that their pixels and the tables are never in memory together.
    with temporary.folder(plots) as drafts, disk.naming(plots):
        drawings = [
            (sketch, (drafts / f"{sketch.name}.svg").read_bytes(), (drafts / f"{sketch.name}.pdf").read_bytes())
            for sketch in figures.draw_all(run, drafts)
        ]
        written = sorted(draft.name for draft in drafts.iterdir())
        for file in written:
            disk.sync(drafts / file)
            (drafts / file).replace(plots / file)

    sections = all_tables(run)
    disk.write(results / SCREEN, screen.with_tables(run, sections["measured"]))
    files, saved = _write_tables(results / "tables", [each for found in sections.values() for each in found], notices)

    _remove_stale(results / _MANIFEST, {"tables": (results / "tables", files), "figures": (plots, written)})
    disk.write(results / PAGE, page.html(run, name, notices, sections, drawings, saved))


def _write_tables(folder: Path, found: Sequence[Table], notices: Sequence[str]) -> tuple[list[str], page.Saved]:
    """Returns the files' names, and what the page offers to save."""
    found = [each.noting(*notices) for each in found]
    files = table_files(found, bodies := [latex.body(each) for each in found])
    for file, content in files.items():
        disk.write(folder / file, content)
    pairs = zip((each.name for each in found), bodies, strict=True)
    return list(files), {name: page.to_save(files[f"{name}.csv"], body) for name, body in pairs}


def _remove_stale(manifest: Path, written: Mapping[str, tuple[Path, Collection[str]]]) -> None:
    earlier = {}
    with suppress(FileNotFoundError, ValueError):
        earlier = json.loads(manifest.read_bytes())
    for kind, (folder, names) in written.items():
        for path in folder.iterdir():
            if path.name in earlier.get(kind, ()) and path.name not in names:
                path.unlink()
    disk.write(manifest, json.dumps({kind: sorted(names) for kind, (_, names) in written.items()}, indent=1) + "\n")
