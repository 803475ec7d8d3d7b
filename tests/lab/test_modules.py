"""The campaign's modules honour Ansible's keywords, as any other module does."""

import json
import re

import pytest

from support.lab import LocalLab

LAB = """
- hosts: localhost
  gather_facts: false
  tasks:
    - {jitterlab.lab.local_lab: &lab {name: "{{ local_lab_name }}", benches: "{{ benches }}"},
       check_mode: true, register: predicted}
    - {ansible.builtin.stat: {path: "{{ jitterlab_home }}"}, register: home}
    - {jitterlab.lab.local_lab: *lab, register: made}
    - ansible.builtin.assert:
        that:
          - predicted is changed and not home.stat.exists
          - predicted.diff == made.diff and made.diff.after.namespaces | length == 4
"""

CLAIM = """
- hosts: localhost
  gather_facts: false
  tasks:
    - {jitterlab.lab.claim: &mine {campaign: a, id: "1", owner: me}, delegate_to: server,
       check_mode: true, register: would_claim}
    - {jitterlab.lab.claim: *mine, delegate_to: server, register: claimed}
    - {jitterlab.lab.claim: *mine, delegate_to: server, register: again}
    - {jitterlab.lab.claim: {campaign: b, id: "2", owner: you}, delegate_to: server,
       check_mode: true, ignore_errors: true, register: refused}
    - {jitterlab.lab.runner: {campaign: b, state: started, plan: {token: 'hunter{{ 2 }}'}},
       delegate_to: server, ignore_errors: true, register: unclaimed}
    - {jitterlab.lab.claim: {campaign: a, state: absent}, delegate_to: server,
       check_mode: true, register: would_release}
    - ansible.builtin.assert:
        that:
          - would_claim is changed and claimed is changed and again is not changed
          - claimed.diff.after.claim == 'a' and again.survey.held and not claimed.survey.held
          - refused.code == 'held' and unclaimed.code == 'stopped'
          - would_release is changed
"""


def test_a_claim_has_check_mode_and_a_diff_and_follows_delegation(tmp_path):
    lab = LocalLab(tmp_path)  # Only its runner of playbooks: no namespace is made.
    lab.inventory = tmp_path / "hosts"
    lab.inventory.write_text("server ansible_connection=local")
    (tmp_path / "play.yml").write_text(CLAIM)
    state = f"{tmp_path}/{{{{ inventory_hostname }}}}"
    folders = {"jitterlab_home": str(tmp_path), "jitterlab_state_dir": state}
    assert "hunter2" not in lab.run(tmp_path / "play.yml", "--diff", "-vvv", **folders)
    assert [path.parent.name for path in tmp_path.glob("*/claim.json")] == ["server"]


@pytest.mark.lab
def test_check_mode_predicts_the_namespaces_and_makes_nothing(lab):
    (lab.folder / "play.yml").write_text(LAB)
    lab.run(lab.folder / "play.yml", "--diff")
    assert len(lab.namespaces()) == 4


@pytest.mark.lab
def test_a_campaign_under_su_without_pipelining_keeps_its_secrets(lab):
    lab.env = {"ANSIBLE_PIPELINING": "false", "ANSIBLE_BECOME_ALLOW_SAME_USER": "true"}
    lab.experiment("probe: {mode: cycle}\nduration: 2s")
    secrets = lab.folder / "secrets.json"
    secrets.write_text(json.dumps({"jitterlab_env": {"KEY": "hunter2", "SHORT": "e"}}))
    playing = lab.start(
        "experiment", "-vvv", "-e", f"@{secrets}", ansible_become=True, ansible_become_method="su"
    )
    lab.await_cell(1)
    token = json.loads((lab.home / "hosts/client/plan.json").read_text())["token"]
    output = playing.finish()
    assert re.search(r"EXEC .*\bsu\b.*print_report", output)
    assert token not in output
    assert "hunter2" not in output
    (record,) = lab.records("valid")
    assert not any("controller called" in flag for flag in record.flags)
    lab.assert_gone()
