"""The parts of the VM lab that need no guest."""

import pytest

from jitterlab.errors import InputError
from jitterlab.plan.benches import read_benches
from jitterlab.plan.schema import validate
from jitterlab.vm import devices, kinds, lab, layout, qemu


def guests(**server):
    client = {"host": "a", "address": "10.77.0.1", "interface": "eth0"}
    server = {"host": "b", "address": "10.77.0.2", "interface": "eth1", **server}
    return layout.guests_of(read_benches({"vm": {"client": client, "server": server}}))


def test_a_single_port_guest_is_reached_over_its_test_link():
    single, double = guests()
    assert [(link.bridge, link.queues) for link in single.links] == [("bench0", 1)]
    assert [link.bridge for link in double.links] == ["management", "bench0"]
    assert single.ssh_address == "10.77.0.1"
    assert layout.controller_addresses([single]) == {"bench0": "10.77.0.254/24"}


@pytest.mark.parametrize(
    ("server", "cause"),
    [
        ({"interface": "enp1s0"}, "eth1, or eth0"),
        ({"host": None}, "needs a host"),
        ({"host": "b;c"}, "host name"),
        ({"address": "10.77.0.1"}, "would both have"),
        ({"address": "10.77.0.254"}, "the controller"),
        ({"address": "192.0.2.9"}, "management network"),
        ({"address": "fd00::2"}, "IPv4"),
    ],
)
def test_benches_that_cannot_be_wired(server, cause):
    with pytest.raises(InputError, match=cause):
        guests(**server)


@pytest.mark.parametrize(
    "options", [{"release": 11}, {"lifetime": "5"}, {"packages": ["a; b"]}, {"cpus": 0}]
)
def test_bad_options(options):
    with pytest.raises(InputError, match=next(iter(options))):
        validate(lab.Options, options, "vm_lab")


def test_only_minimal_guests_get_devices():
    with pytest.raises(InputError, match="arm64 cannot have devices"):
        validate(lab.Options, {"kind": "arm64", "devices": True}, "vm_lab")


def test_wires_join_the_ends_of_each_bench_and_no_others():
    def end(host, address):
        return {"host": host, "address": address, "interface": "eth1"}

    roles = {"client": "a", "server": "b", "traffic": "c"}
    pair = {role: end(host, f"10.77.0.{n}") for n, (role, host) in enumerate(roles.items(), 1)}
    benches = read_benches({"pair": pair, "alone": {"client": end("d", "10.78.0.1")}})
    assert devices.wires_of(benches, layout.guests_of(benches)) == {
        "a": ["0:192.0.2.2:1"],
        "b": ["0:192.0.2.1:1"],
        "d": ("0:127.0.0.1:3", "2:127.0.0.1:1", "4:127.0.0.1:5"),
    }


def test_down_never_deletes_a_folder_that_is_not_a_lab(tmp_path):
    (tmp_path / "thesis.tex").touch()
    with pytest.raises(InputError, match="holds other files"):
        lab.down(tmp_path)
    assert (tmp_path / "thesis.tex").exists()


def test_kvm_needs_the_cpu_flag_as_well_as_the_device(tmp_path):
    cpuinfo, device = tmp_path / "cpuinfo", tmp_path / "kvm"
    cpuinfo.write_text("flags : fpu vmx sse\n")
    assert qemu.accelerator(cpuinfo, device) == "tcg"
    device.touch()
    assert qemu.accelerator(cpuinfo, device) == "kvm"
    cpuinfo.write_text("flags : fpu hypervisor\n")
    assert qemu.accelerator(cpuinfo, device) == "tcg"


def test_the_cache_key_follows_the_recipe():
    def key(**options):
        return lab.Options(**options).recipe.key

    keys = [key(release=13), key(packages=["aa", "bb"])]
    keys += [key(kind=kind) for kind in kinds.KINDS]
    assert len(set(keys)) == len(keys)
    assert key(packages=["bb", "aa"]) == keys[1]
    assert key(card="e1000e") == key(card="") == key()


def test_an_e1000e_is_the_test_link_only_and_has_one_queue():
    client = {"host": "a", "address": "10.77.0.1", "interface": "eth1"}
    (guest,) = layout.guests_of(read_benches({"vm": {"client": client}}), "e1000e")
    assert [(link.card, link.queues) for link in guest.links] == [("virtio", 1), ("e1000e", 1)]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"kind": "uefi"}, "one of minimal, realistic"),
        ({"card": "igb"}, "e1000e, virtio"),
        ({"kind": "arm64", "release": 13}, "only release 12"),
        ({"kind": "arm64", "card": "e1000e"}, "only the card virtio"),
        ({"kind": "systemd-boot", "preinstalled": True}, "cannot be preinstalled"),
    ],
)
def test_guests_that_do_not_exist(options, cause):
    with pytest.raises(InputError, match=cause):
        validate(lab.Options, options, "vm_lab")


def test_an_old_qemu_emulates_on_one_thread():
    assert qemu.tcg_threads("QEMU emulator version 7.2.22 (Debian 1:7.2+dfsg-7)") == "single"
    assert qemu.tcg_threads("QEMU emulator version 10.0.2") == "multi"
