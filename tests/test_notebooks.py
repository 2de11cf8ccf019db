import json
import re
import tomllib
from pathlib import Path

import pytest

from recrawl.config.load import load_schedule
from recrawl.crawl import preflight
from tests.support import pages

NOTEBOOKS = {
    path.name[0]: path for path in (Path(__file__).parents[1] / "notebooks").glob("*.ipynb")
}


def execute(number, data, folder):
    """The number of plots, and what each cell printed."""
    import nbformat  # here, since every test process imports this file and few run a notebook
    from nbclient import NotebookClient

    notebook = nbformat.read(NOTEBOOKS[number], 4)
    nbformat.validate(notebook)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    cells[0].source = f"DATA = {str(data)!r}"
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": folder}}).execute()
    outputs = [output for cell in cells for output in cell.outputs]
    warnings = [each.text for each in outputs if each.get("name") == "stderr"]
    assert not [text for text in warnings if "Warning" in text]
    printed = ["".join(output.get("text", "") for output in cell.outputs) for cell in cells]
    return sum("image/png" in output.get("data", ()) for output in outputs), printed


def pasted(settings, folder):
    """The schedule with those lines at its top."""
    (folder / "s.toml").write_text(f'{settings}\n[[site]]\nurl = "example.com"', encoding="utf-8")
    preflight.check(schedule := load_schedule(folder / "s.toml"))
    return schedule


@pytest.mark.parametrize("number", "1234")
def test_it_is_saved_without_outputs_and_starts_with_the_one_variable(number):
    notebook = json.loads(NOTEBOOKS[number].read_bytes())
    cells = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
    assert re.fullmatch(r"DATA = None +#.*", "".join(cells[0]["source"]))
    assert not any(cell["outputs"] or cell["execution_count"] for cell in cells)


@pytest.mark.slow
def test_exploring_the_history(demo_data, tmp_path):
    plots, printed = execute("1", demo_data, tmp_path)
    assert plots == 4
    assert "+Water main burst shuts the infant school" in "".join(printed)


@pytest.mark.slow
def test_comparing_policies_ends_with_settings_that_load(demo_data, tmp_path):
    plots, printed = execute("2", demo_data, tmp_path)
    assert plots == 2
    assert tomllib.loads(printed[-1]).keys() == {"every", "budget", "policy"}
    assert 10 < pasted(re.sub('policy = "my_policy.*', "", printed[-1]), tmp_path).budget < 200


@pytest.mark.slow
def test_checking_the_model(demo_data, tmp_path):
    plots, printed = execute("3", demo_data, tmp_path)
    assert plots == 3
    assert re.search(r"expected \d+ changes, and found \d+", "".join(printed))


@pytest.mark.slow
def test_trying_a_rule_ends_with_settings_that_load(demo_data, tmp_path):
    plots, printed = execute("4", demo_data, tmp_path)
    assert plots == 1
    assert ", 2 would go" in "".join(printed)
    assert len(pasted(printed[-1], tmp_path).sites[0].ignore) == 2


@pytest.mark.parametrize("number", "134")
@pytest.mark.slow
def test_it_bears_with_a_history_of_one_run(number, crawler, site, tmp_path):
    site.routes["/"] = pages.story("a")
    crawler.run()
    assert " yet." in "".join(execute(number, crawler.data, tmp_path)[1])
