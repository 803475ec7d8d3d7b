"""Within a stage: what is made again, what a failure leaves, and what a notebook shows."""

import json
import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import nbformat
import pytest

from jitterlab.errors import LabError
from jitterlab.pipeline import digests, jobs
from jitterlab.scaffold import write_lab
from support.runs import latencies, measured

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(jobs, "preload", lambda *_: None)  # It would change pytest's process.


def job(name, inputs, work=None):
    return jobs.StageJob(inputs, [Path(name)], work or partial(Path(name).write_text, inputs))


def test_only_what_changed_or_is_missing_is_made_again(capfd):
    jobs.run([job(name, "1") for name in "abc"], Path("receipt"))
    Path("c").unlink()
    capfd.readouterr()
    jobs.run([job("a", "1"), job("b", "2"), job("c", "1")], Path("receipt"))
    assert sorted(capfd.readouterr().out.splitlines()) == ["Wrote b", "Wrote c"]


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def refuse():
    raise LabError("planted")


@pytest.mark.parametrize(
    ("work", "why"),
    [(refuse, "planted"), (die, "signal 9")],
)
def test_a_failure_leaves_no_old_result_and_stops_no_other_job(work, why, capfd):
    jobs.run([job("a", "1")], Path("receipt"))
    with pytest.raises(LabError, match="could not make a;"):
        jobs.run([job("a", "2", work), job("b", "2")], Path("receipt"))
    assert why in capfd.readouterr().err
    assert not Path("a").exists()
    assert json.loads(Path("receipt").read_text()) == {"b": "2"}


def test_a_campaigns_digest_follows_its_contents_and_not_its_dates():
    file = Path("campaign/run/samples")
    file.parent.mkdir(parents=True)
    found = []
    for text in ("1", "2", "1"):
        file.unlink(missing_ok=True)
        file.write_text(text)
        os.utime(file, (len(found), len(found)))
        found.append(digests.of_campaign(Path("campaign")))
    assert found[0] == found[2] != found[1]


SHOWS = """\
# %% tags=["parameters"]
campaign = None

# %%
import sys
import matplotlib.pyplot as plt
from IPython.display import HTML, display

print(campaign)
print("careful", file=sys.stderr)
display(HTML("<b>bold</b>"))
plt.plot([1, 2])
6 * 7

# %%
6 * 7;

# %% tags=["raises-exception"]
1 / 0
"""
FAILS = '# %% tags=["parameters"]\ncampaign = None\n\n# %%\n{}["key"]\n'


def test_notebooks_show_what_a_kernel_would_and_a_damaged_campaign_stops_no_other():
    write_lab(Path())
    Path("notebooks/overview.py").write_text(SHOWS)
    Path("notebooks/fails.py").write_text(FAILS)
    for name in ("it's ${mine}", "damaged"):
        measured(Path("data/raw", name), "run", latencies(1, 100))
    Path("data/raw/damaged/campaign.json").write_text("{")
    stage = [Path(sys.executable).with_name("jitterlab"), "results"]
    subprocess.run([*stage, "campaigns"], check=True)
    done = subprocess.run([*stage, "reports"], capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert "notebooks/fails.py: KeyError: 'key'" in done.stderr
    assert "damaged/campaign.json" in done.stderr
    assert os.listdir("data/results/campaigns/metrics") == ["it's ${mine}.json"]

    notebook = nbformat.read("data/results/it's ${mine}/overview.ipynb", 4)
    nbformat.validate(notebook)
    *_, shows, silent, _ = notebook.cells
    out, err, html, result, figure = shows.outputs
    assert (out.text, err.name) == ("../data/raw/it's ${mine}\n", "stderr")
    assert html.data["text/html"] == "<b>bold</b>"
    assert (result.data["text/plain"], result.execution_count) == ("42", 3)
    assert figure.data["image/png"].startswith("iVBOR")
    assert silent.outputs == []
