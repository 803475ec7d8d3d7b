"""Slips among the ``-e`` options of ``experiment.yml``, of which Ansible takes any."""

from __future__ import annotations

import difflib
from collections.abc import Mapping
from typing import Any

from jitterlab.errors import InputError, brief
from jitterlab.plan.experiment import Experiment, Requirement
from jitterlab.plan.probe import ProbeOptions

_FILE_ONLY = {*Experiment.model_fields, *Requirement.model_fields, *ProbeOptions.model_fields}
_FILE_ONLY -= {"duration", "benches"}


def override_warnings(options: Mapping[str, Any]) -> list[str]:
    """Name the options that look as if they changed the plan, and do not.

    They are not errors, since an inventory may use a variable of any name.
    """
    if "duration" in options and "_raw_params" in options:  # Ansible splits -e at spaces.
        raise InputError(
            f"-e duration={brief(options['duration'])} is followed by "
            f"'{brief(options['_raw_params'])}'; write it without spaces, as in duration=1h30m"
        )
    warnings = []
    for name in options:
        if name in _FILE_ONLY:
            warnings.append(f"-e {name} does not change the plan; set it in the experiment's file")
        elif name != "duration" and difflib.get_close_matches(name.lower(), ["duration"], 1, 0.8):
            warnings.append(f"-e {name} does not change the plan; did you mean duration?")
    if "_raw_params" in options:
        warnings.append(f"-e '{brief(options['_raw_params'])}' is ignored; write -e NAME=VALUE")
    return warnings
