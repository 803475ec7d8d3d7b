import re

import jupytext
import matplotlib.pyplot as plt
import nbformat
import pytest

from jitterlab.teaching.lab import SYLLABUSES
from support.kernel_notebook import execute_notebook
from support.labs import FILES, LABS, campaign, code_cells, solution_answers, tagged

pytestmark = pytest.mark.parametrize("lab", FILES)


def results(printed):
    return re.findall(r"^Exercise (\d+): (.*)$", printed, re.MULTILINE)


def all_are(lab, result):
    return [(str(number), result) for number, _ in enumerate(SYLLABUSES[lab].checks, 1)]


def execute(source, lab, folder):
    execute_notebook(source, campaign(lab), folder / "out.ipynb")
    cells = nbformat.read(folder / "out.ipynb", 4).cells
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    return "".join(output.text for output in outputs if output.get("name") == "stdout")


def test_an_unanswered_lab_runs_to_its_end_and_passes_nothing(lab, tmp_path):
    printed = execute(LABS / FILES[lab], lab, tmp_path)
    assert results(printed) == all_are(lab, "not answered yet")
    assert printed.splitlines()[-1].startswith("0 of ")


def test_the_solution_passes_every_check(lab, tmp_path):
    printed = execute(LABS / "solutions" / FILES[lab], lab, tmp_path)
    assert results(printed) == all_are(lab, "passed")
    assert printed.endswith("exercises solved\n")


def test_the_solutions_answers_fit_the_lab_and_its_follow_up_cells(lab, capsys):
    plt.switch_backend("agg")
    answers, names = iter(solution_answers(lab)), {}
    for cell in code_cells(LABS / FILES[lab]):
        exec(next(answers) if tagged(cell, "answer") else cell.source, names)
        if tagged(cell, "parameters"):
            names["campaign"] = campaign(lab)
    plt.close("all")
    assert results(capsys.readouterr().out) == all_are(lab, "passed")


def test_the_time_plan_fills_two_hours_and_names_the_parts(lab):
    texts = [
        "\n".join(cell.source for cell in jupytext.read(folder / FILES[lab]).cells)
        for folder in (LABS, LABS / "solutions")
    ]
    plan = re.findall(r"^\| (\d+) \| (.*) \|$", texts[0].split("\n## ")[0], re.MULTILINE)
    parts, solved = (re.findall(r"^## (.*)$", text, re.MULTILINE) for text in texts)
    assert sum(int(minutes) for minutes, _ in plan) == 120
    assert [part for _, part in plan] == parts == ["The data", *solved]
