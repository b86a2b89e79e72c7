import json

from bench2pc.records.record import TIMES
from bench2pc.report.table import Table


def tables(run):
    rows = [[record["backend"], json.loads(json.dumps(record | {"x": 1}))["status"]] for record in run.records]
    return [Table("mine", f"Mine, by {TIMES[0]}", ["backend", "status"], rows)]
