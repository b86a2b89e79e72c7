"""The notebooks run from top to bottom: on the reference, and with their switch for measuring on."""

import re

import nbformat
import pytest
from conftest import ROOT, needs_namespaces
from nbclient import NotebookClient

from bench2pc import api

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


def shown(output):
    kinds = ("text/html", "text/markdown", "text/plain")
    return output.get("text") or next(output.data[kind] for kind in kinds if kind in output.data)


def predictions_checked(text):
    """The cells of each row of your-circuit's last table, by the measured backend's label."""
    table = text[text.rindex("<tbody>") :]
    rows = re.findall(r"<th>([^<]*)</th>\s*((?:<td>[^<]*</td>\s*)+)", table)
    return {label: re.findall(r"<td>([^<]*)</td>", cells) for label, cells in rows}


def executed(name, folder, **parameters):
    """The notebook's text, and how many figures it shows."""
    notebook = nbformat.read(ROOT / f"notebooks/{name}.ipynb", as_version=4)
    [settings] = [cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ())]
    settings.source += "".join(f"\n{key} = {value!r}" for key, value in parameters.items())
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": folder}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    text = "\n".join(map(shown, outputs))
    return text, sum("image/png" in output.get("data", ()) for output in outputs)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_committed_notebook_has_no_output_that_could_go_stale(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") for cell in notebook.cells)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("thesis", ["The reference results.", "sgx (sgx-sim)", "without SGX hardware", "verdict", "published"]),
        ("your-circuit", ["The reference's measurements", "predicted_total_ms", "measured_total_ms", "aby-gmw"]),
        ("break-even", ["without an enclave", "semi-honest", "Extrapolates in", "median_time_error"]),
    ],
)
@pytest.mark.slow
def test_it_opens_on_the_reference_and_measures_nothing(name, words, tmp_path):
    text, figures = executed(name, tmp_path)
    assert [word for word in words if word not in text] == []
    assert figures >= 1
    assert not any(tmp_path.iterdir())


@needs_namespaces
@pytest.mark.slow
def test_the_switch_measures_a_circuit_file_and_checks_each_prediction(tmp_path):
    (tmp_path / "and gate.aby").write_text("S 0\nC 1\nA 0 1 2\nO 2\n")
    settings = {
        "CIRCUIT": "and gate.aby",
        "BANDWIDTH": "1 Gbit/s",
        "RTT": "4 ms",
        "BACKENDS": ["sgx", "yao"],
        "REPETITIONS": 1,
    }
    text, figures = executed("your-circuit", tmp_path, MEASURE=True, **settings)
    assert "Measured on this machine." in text and figures == 1
    [cell] = api.load(tmp_path / "results/mine").only(backend="yao").summary().to_dict("records")
    # A table, a block of OTs, three labels, and a byte each for the choice, the decoding and the output.
    assert (cell["circuit"], cell["rtt_ms"], cell["payload_bytes"]) == ("and gate", 4, 32 + 2048 + 48 + 3)
    # The reference's enclave ran in another mode than the default.
    checked = predictions_checked(text)
    assert {label: row[1] for label, row in checked.items()} == {"sgx (native)": "sgx (sgx-sim)", "yao": "yao"}
    for _, _, measured_ms, predicted_ms, error, measured_bytes, predicted_bytes in checked.values():
        assert float(error) == pytest.approx(float(predicted_ms) / float(measured_ms) - 1, abs=0.01)
        assert float(predicted_bytes) == pytest.approx(float(measured_bytes), abs=200)
