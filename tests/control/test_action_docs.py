"""ansible-test cannot compare an action's argument spec with its documentation-only module."""

import runpy

import pytest
import yaml

from jitterlab.control.campaign import CampaignAction
from jitterlab.control.campaign_host import CampaignHostAction
from jitterlab.control.vm_lab import VmLabAction

ACTIONS = {"campaign": CampaignAction, "campaign_host": CampaignHostAction, "vm_lab": VmLabAction}


@pytest.mark.parametrize("name", ACTIONS)
def test_the_options_are_the_documented_ones(repo, name):
    module = runpy.run_path(repo / f"plugins/modules/{name}.py")
    documented = yaml.safe_load(module["DOCUMENTATION"])["options"]
    for option in documented.values():
        del option["description"]
    assert documented == {k: {"type": "str"} | v for k, v in ACTIONS[name].ARGUMENTS.items()}
