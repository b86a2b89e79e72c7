"""CSV, in which no text can run as a formula."""

import pandas as pd

from bench2pc.report import frames
from bench2pc.report.table import Table


def document(table: Table) -> str:
    """The first row's last column has the notes, so that they travel with the numbers."""
    data = pd.DataFrame(list(table.rows), columns=list(table.header)) if table.data is None else table.data
    return frames.to_csv(data.assign(notes=[" ".join(table.notes) if row == 0 else "" for row in range(len(data))]))
