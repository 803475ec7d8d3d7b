import pytest

from jitterlab.plan.planner import plan_experiment


@pytest.fixture
def cells(tmp_path):
    """Plans an experiment, given as YAML text."""

    def planned(text):
        (tmp_path / "trial.yml").write_text(f"count: 100\n{text}")
        return plan_experiment(str(tmp_path / "trial.yml")).cells

    return planned
