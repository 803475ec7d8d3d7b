"""Slips among the ``-e`` options of ``experiment.yml``, of which Ansible takes any."""

from __future__ import annotations

import difflib
import re
from collections.abc import Mapping
from typing import Any

from jitterlab.errors import InputError, brief
from jitterlab.plan.experiment import Experiment, Requirement
from jitterlab.plan.probe import ProbeOptions
from jitterlab.plan.schema import validate

_OURS = ("duration", "repeats")
_FILE_ONLY = {*Experiment.model_fields, *Requirement.model_fields, *ProbeOptions.model_fields}
_FILE_ONLY -= {*_OURS, "benches"}


def repeats_of(options: Mapping[str, Any]) -> int | None:
    """What ``-e repeats=`` asks for. An inventory's variable of that name is left alone."""
    if "repeats" not in options:
        return None
    if not re.fullmatch("[0-9]{1,9}", given := str(options["repeats"])):
        raise InputError(f"-e repeats={brief(given)} is not a whole number")
    return validate(Experiment, {"repeats": int(given), "count": 1}, "-e").repeats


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
        elif name not in _OURS and (near := difflib.get_close_matches(name.lower(), _OURS, 1, 0.8)):
            warnings.append(f"-e {name} does not change the plan; did you mean {near[0]}?")
    if "_raw_params" in options:
        warnings.append(f"-e '{brief(options['_raw_params'])}' is ignored; write -e NAME=VALUE")
    return warnings
