"""Renders a run's tables, figures and report.html again from its stored records. Nothing is measured."""

import argparse
import json
import os
from pathlib import Path

from bench2pc.base.errors import UserError
from bench2pc.records import spreadsheet, stored, superseded


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path, help="a run's results, such as results/quick")
    parser.add_argument(
        "-o", "--output", metavar="DIR", type=Path, help="write here instead, with the figures in its plots/"
    )


def places(folder: Path) -> tuple[str, Path]:
    """The run's name and its figures' folder: plots/<x> for results/<x>, and else plots/ inside the folder."""
    # Links are not followed, since results/ may be one to a larger disk.
    folder = Path(os.path.abspath(folder))  # noqa: PTH100
    if root := next((each for each in folder.parents if each.name == "results"), None):
        return str(folder.relative_to(root)), root.with_name("plots") / folder.relative_to(root)
    return folder.name, folder / "plots"


def _is_another_run(output: Path, folder: Path) -> bool:
    """An earlier rendering is none, but a trials.csv that was kept by itself, for `compare`, is one."""
    found = {
        name for name in (stored.JOURNALS, stored.FILE, spreadsheet.FILE, "rendered.json") if (output / name).exists()
    }
    return bool(found & {stored.JOURNALS, stored.FILE} or found == {spreadsheet.FILE}) and not output.samefile(folder)


def execute(options: argparse.Namespace) -> int:
    # pandas and matplotlib take over a second to import, which no other command needs to pay.
    from bench2pc.report import render

    records = stored.load(options.folder)
    notices, (name, plots) = records.notices, places(options.folder)
    results, plots = (options.output, options.output / "plots") if options.output else (options.folder, plots)
    if stored.is_of_journals(results):
        raise UserError(f"{results} is for a run's journals alone: give another folder with --output")
    if _is_another_run(results, options.folder):
        raise UserError(f"{results} holds another run, whose trials.csv would be replaced: give another --output")
    # A trials.csv that the records are from stays as it is.
    trials_csv = (results / spreadsheet.FILE).resolve() != records.source.resolve()
    try:
        superseded.make_way(results, records, [spreadsheet.FILE])
        title = os.fsencode(name).decode(errors="backslashreplace")
        render.render(records, results, plots, title, notices, trials_csv)
    except PermissionError as error:
        raise UserError(f"{error}. With --output DIR, the report is written elsewhere") from None
    paths = {"report": results / render.PAGE, "results": results, "plots": plots}
    found = {key: str(path.absolute()) for key, path in paths.items()}
    if options.json:
        print(json.dumps({"name": name, **found, "notices": notices}))
    else:
        print(f"The report is {found['report']}\nTables are beside it in tables/, and figures in {found['plots']}")
    return 0
