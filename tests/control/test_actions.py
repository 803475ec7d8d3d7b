"""The actions' own decisions, with a stand-in for Ansible and the host."""

from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from jitterlab.control.boot import BootSelection
from jitterlab.control.provision import TuningAction
from jitterlab.errors import InputError, LabError
from support.lab import numbered_benches


def action(kind, **variables):
    made = kind.__new__(kind)
    made._task = SimpleNamespace(delegate_to="spare", check_mode=False, resolved_action="m")
    made._connection = SimpleNamespace(transport="ssh")
    made.var, made.say, made.module = variables.get, Mock(), Mock()
    return made


def test_a_profile_does_not_untune_a_host_that_is_in_no_bench():
    tuning = action(TuningAction, benches=numbered_benches(1, ["client"]))
    with pytest.raises(InputError, match="spare is in no bench"):
        tuning.act(profile="rt-isolation")
    tuning.module.assert_not_called()


def test_a_trial_ends_in_a_new_temporary_folder_and_a_fall_back_fails():
    boot, steps = action(BootSelection), []

    def module(name, args):
        steps.append(args.get("trial"))
        if steps[-1] == "end":
            raise LabError("the trial boot failed")
        return {"cautions": [], "reboot_needed": True, "can_fall_back": True, "boot_id": "old"}

    boot.module = module
    boot._wait_for_reboot = lambda *_: steps.append("rebooted") or True
    boot.remove_temporary_files = lambda: steps.append("tidied")
    with pytest.raises(LabError, match="trial boot failed"):
        boot.act(kernel="rt")
    assert steps == [None, "start", "rebooted", "tidied", "end"]
