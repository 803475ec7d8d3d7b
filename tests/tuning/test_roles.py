"""The roles of the sections against the catalog. The guests play them."""

import re

import pytest
import yaml

from jitterlab.common.catalog.settings import SETTINGS
from jitterlab.common.catalog.values import Choice, OnOff, Whole
from jitterlab.control.provision import check_variables, joined, on_interface
from jitterlab.errors import InputError

SECTIONS = sorted({setting.section for setting in SETTINGS.values()} - {"probe", "boot"})
TYPES = {OnOff: {"bool"}, Whole: {"int"}}


@pytest.mark.parametrize("section", SECTIONS)
def test_variables_are_typed_as_the_catalog_says(repo, section):
    """A setting without a variable of its own is still reached through the role's map."""
    role = repo / "roles" / section
    specs = yaml.safe_load((role / "meta" / "argument_specs.yml").read_text())
    options = specs["argument_specs"]["main"]["options"]
    tasks = (role / "tasks" / "main.yml").read_text()
    passed = yaml.safe_load(tasks)[0]["jitterlab.lab.tuning_preflight"]["settings"]
    assert set(re.findall(rf"{{{{ ({section}_\w+) \|", tasks)) == options.keys()
    assert set(re.findall(rf"`({section}_\w+)`", (role / "README.md").read_text())) == set(options)
    for name, template in passed.items():
        option = options[template.split()[1]]
        if option["type"] == "dict":
            members = [s for s in SETTINGS.values() if s.name.startswith(f"{name}.")]
            assert {member.section for member in members} == {section}
            continue
        value = SETTINGS[name].value
        assert SETTINGS[name].section == section
        assert option["type"] in TYPES.get(type(value), {"str", "raw"})
        assert option.get("choices") == (list(value.words) if type(value) is Choice else None)


KNOWN = ["qdisc_kind", "qdisc_bulk_rate", "qdisc_interface", "qdisc_settings"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("qdisc_knd", "qdisc_kind"),
        ("qdisc_bulkrate", "qdisc_bulk_rate"),
        ("qdisc_Interface", "qdisc_interface"),
        ("qdisc_setting", "qdisc_settings"),
    ],
)
def test_nearly_a_variable_is_an_error(typed, meant):
    with pytest.raises(InputError, match=f"'{typed}'; did you mean '{meant}'"):
        check_variables("qdisc_", KNOWN, [typed])
    check_variables("qdisc_", KNOWN, [typed, meant, "qdisc_notes", "kind"])


def test_variable_and_map_join_unless_they_disagree():
    assert joined({"irq_cpu": "1"}, {"irq_cpu": 1, "irq_priority": 9}) == {
        "irq_cpu": 1,
        "irq_priority": 9,
    }
    with pytest.raises(InputError, match="irq_cpu is set twice, to 1 and to 2"):
        joined({"irq_cpu": 1}, {"irq_cpu": 2})


def test_another_interface_does_not_get_the_benchs_address():
    bench = {"interface": "eth1", "address": "192.0.2.1"}
    assert on_interface(bench, None) == on_interface(bench, "eth1") == bench
    assert on_interface(bench | {"interface": None}, "eth1") == bench
    assert on_interface(bench, "eth2")["address"] is None
