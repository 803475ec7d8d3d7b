"""The packages role's own commands, with scripts in place of apt-get and dnf."""

import json
import os
import subprocess
import sys
from pathlib import Path

from jitterlab.host import toolchain


def test_rhel_8_is_spared_the_dnf_module(monkeypatch):
    monkeypatch.setattr(os.path, "isdir", lambda path: "python3.6" in path)
    assert toolchain.installer("redhat") == "dnf-command"
    monkeypatch.setattr(os.path, "isdir", lambda path: False)
    assert toolchain.installer("redhat") == "dnf"


def test_dnf_gets_its_repository_and_a_failure_names_its_cause(repo, tmp_path):
    scripts = {"dnf": "", "apt-get": 'case "$*" in *install*) echo E: no space >&2; exit 100; esac'}
    for name, ending in scripts.items():
        (tmp_path / name).write_text(f'#!/bin/sh\necho {name} "$@" >>{tmp_path}/calls\n{ending}\n')
        (tmp_path / name).chmod(0o755)
    orders = [
        {"installer": "dnf-command", "packages": ["kernel-rt"], "repository": "rt"},
        {"installer": "apt-get", "packages": ["iperf3"], "repository": None},
    ]
    role = {"name": "jitterlab.lab.packages", "tasks_from": "install"}
    play = {
        "hosts": "localhost",
        "gather_facts": False,
        "become": False,
        "environment": {"PATH": f"{tmp_path}:/usr/bin:/bin"},
        "tasks": [{"include_role": role, "vars": {"packages_order": order}} for order in orders],
    }
    (tmp_path / "play.yml").write_text(json.dumps([play]))
    argv = [Path(sys.executable).with_name("ansible-playbook"), tmp_path / "play.yml"]
    done = subprocess.run(
        argv, cwd=repo, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    assert done.returncode == 2
    assert "cannot install iperf3: E: no space" in done.stdout
    assert (tmp_path / "calls").read_text().startswith("dnf -y install --enablerepo rt kernel-rt\n")
