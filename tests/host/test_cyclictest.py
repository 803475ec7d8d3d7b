import pytest

from jitterlab.host.jobs.cyclictest import for_this_version


@pytest.mark.parametrize(
    ("usage", "flag"),
    [("--laptop --latency=PM_QOS", "--laptop"), ("--default-system --laptop", "--default-system")],
)
def test_power_management_is_left_alone_in_every_version(tmp_path, usage, flag):
    program = tmp_path / "cyclictest"
    program.write_text(f"#!/bin/sh\necho {usage}\nexit 1\n")
    program.chmod(0o755)
    assert for_this_version([str(program), "-q", "--default-system"]) == [str(program), "-q", flag]
