"""Network managers, rival tuners and stopped services, against stand-ins for their tools."""

import json

import pytest

from jitterlab.common.errors import InputError, LabError
from jitterlab.host import rivals
from jitterlab.host.tuning import api, cell, journal, live, managers, system, trial, unit
from jitterlab.plan.profiles import check_settings

CONTEXT = {"interface": "eth1", "address": "192.0.2.1", "peer_address": "192.0.2.2"}
SWAPPINESS = "/proc/sys/vm/swappiness"
NM_FILE = "/run/NetworkManager/conf.d/90-jitterlab-eth1.conf"
NETWORKD_FILE = "/run/systemd/network/00-jitterlab-eth1.network"


def provision(fake, settings):
    request = {"name": "x", "settings": check_settings(settings), "section": None}
    return api.apply(fake.host, {**request, "context": dict(CONTEXT)}, "60s")


def restore(fake):
    api.apply(fake.host, {"name": "", "settings": {}, "section": None, "context": {}}, "60s")


def verify(fake):
    found = api.verify(fake.host, {"name": "", "settings": {}, "section": None, "context": {}})
    return {reading["name"]: reading["state"] for reading in found["readings"]}


def reboot(fake):
    """What the boot unit does, once the journal is void."""
    (journal.folder(fake.host) / "journal.json").unlink()
    live.apply(fake.host, journal.load_profile(fake.host).target)


class Host:
    """`ip`, `nmcli`, `networkctl` and `systemctl`, as far as tuning uses them."""

    def __init__(self, fake, monkeypatch):
        self.fake, self.addresses, self.managed = fake, ["fe80::1"], True
        self.units, self.on_stop, self.on_start = {}, {}, {}
        monkeypatch.setattr(system, "run", self.run)
        monkeypatch.setattr(trial, "_ssh_client", lambda: None)
        monkeypatch.setattr(api, "_unit_is_stale", lambda *_: False)
        monkeypatch.setattr(unit, "install", lambda _: None)
        monkeypatch.setattr(cell, "_boot_readings", lambda *_: [])
        fake.put("/run/systemd/system/.keep", "")
        fake.put("/sys/class/net/eth1/ifindex", 3)

    def run(self, tool, *words):
        return getattr(self, tool)(*words) or ""

    def ip(self, *words):
        if words[0] == "-j":
            addresses = [{"local": address} for address in self.addresses]
            return json.dumps([{"ifname": "eth1", "addr_info": addresses}])
        if words[0] == "link":
            return self.fake.put("/sys/class/net/eth1/flags", int(words[-1] == "up"))
        change = self.addresses.append if words[1] == "add" else self.addresses.remove
        return change(words[2].partition("/")[0])

    def nmcli(self, *words):
        if words[0] == "-g":
            return (
                "70 (connecting (getting IP configuration))" if self.managed else "10 (unmanaged)"
            )
        if words[0] == "device":
            self.managed = words[-1] == "yes"
            self.addresses.clear()  # It deconfigures a link that it lets go, and takes it down.
            self.ip("link", "up" if self.managed else "down")
        return None

    def networkctl(self, *_):
        self.managed = not system.path(NETWORKD_FILE).exists()
        state = "configuring" if self.managed else "unmanaged"
        self.fake.put("/run/systemd/netif/links/3", f"ADMIN_STATE={state}\nOPER_STATE=degraded")

    def start_manager(self, process):
        self.fake.put("/proc/400/comm", process)
        self.networkctl()

    def install(self, name, **shown):
        self.fake.put(f"/lib/systemd/system/{name}", "")
        self.units[name] = {"LoadState": "loaded", "ActiveState": "active", "Job": "", **shown}

    def active(self):
        return {name for name, shown in self.units.items() if shown["ActiveState"] == "active"}

    def systemctl(self, verb, *words):
        for name in dict.fromkeys(word for word in words if not word.startswith("--")):
            mask = system.path(f"/run/systemd/system/{name}")
            if verb == "show":
                shown = self.units.get(name, {"LoadState": "not-found", "ActiveState": "inactive"})
                return "\n".join(f"{key}={value}" for key, value in shown.items())
            if verb == "mask":
                mask.unlink(missing_ok=True)
                mask.symlink_to("/dev/null")
            elif verb == "unmask":
                mask.unlink()
            elif verb == "start" and mask.is_symlink():
                raise LabError(f"Unit {name} is masked")
            else:
                self.units[name] |= {"ActiveState": "active" if verb == "start" else "inactive"}
                self.units[name]["Job"] = ""
                (self.on_start if verb == "start" else self.on_stop).get(name, str)()
        return None


@pytest.fixture
def host(fake, monkeypatch):
    return Host(fake, monkeypatch)


@pytest.mark.parametrize(
    ("process", "file"), [("NetworkManager", NM_FILE), ("systemd-network", NETWORKD_FILE)]
)
def test_link_is_taken_again_after_a_reboot_and_given_back(fake, host, process, file):
    host.start_manager(process)
    assert len(managers.managers_of("eth1")) == 1
    provision(fake, {})
    assert not host.managed
    assert "192.0.2.1" in host.addresses
    assert system.path(file).stat().st_mode & 0o777 == 0o644
    assert not provision(fake, {})["changed"]

    system.path(file).unlink()
    host.start_manager(process)
    assert verify(fake) == {"address": "drifted"}
    host.addresses.clear()
    reboot(fake)
    with cell.overridden(fake.host, {"sysctl.kernel.timer_migration": 0}, CONTEXT):
        assert not host.managed
    assert verify(fake) == {"address": "applied"}

    restore(fake)
    assert host.managed
    assert "192.0.2.1" not in host.addresses
    assert not system.path(file).exists()


@pytest.mark.parametrize("own", ["192.0.2.1", "10.1.2.3", "169.254.7.7", "2001:db8::7"])
def test_only_port_stays_with_its_manager_even_while_a_boot_has_left_it_bare(fake, host, own):
    host.start_manager("NetworkManager")
    host.addresses.append(own)
    provision(fake, {"sysctl.kernel.timer_migration": 0})
    assert own in host.addresses
    host.addresses.clear()
    reboot(fake)
    assert host.managed


def test_link_under_a_bridge_or_a_link_local_login_stays_with_its_manager(fake, host, monkeypatch):
    host.start_manager("NetworkManager")
    fake.put("/sys/class/net/eth1/upper_br0", "")
    provision(fake, {})
    assert host.managed
    system.path("/sys/class/net/eth1/upper_br0").unlink()
    monkeypatch.setattr(trial, "_ssh_client", lambda: "fe80::2%eth1")
    provision(fake, {})
    assert host.managed


def test_link_that_its_owner_left_unmanaged_stays_so(fake, host):
    host.start_manager("NetworkManager")
    host.managed = False
    provision(fake, {})
    restore(fake)
    assert not host.managed


@pytest.fixture
def tuned(fake, host):
    """Its profile sets the governor by an include, and swappiness from 60 to 30."""
    host.install("tuned.service")
    fake.put("/etc/tuned/active_profile", "guest")
    fake.put("/etc/tuned/guest/tuned.conf", "[main]\ninclude=guest\n[sysctl]\nvm.swappiness = 30")
    fake.put("/usr/lib/tuned/guest/tuned.conf", "[main]\ninclude = fast")
    fake.put("/usr/lib/tuned/profiles/fast/tuned.conf", "[big]\ntype=cpu\n[scheduler]\nruntime=0")
    host.on_stop["tuned.service"] = lambda: fake.put(SWAPPINESS, 60)
    host.on_start["tuned.service"] = lambda: fake.put(SWAPPINESS, 30)
    fake.put(SWAPPINESS, 30)


def test_tuned_is_in_the_way_only_of_what_its_profile_sets(fake, tuned):
    assert rivals.in_the_way(["irq_cpu", "shield", "sysctl.kernel.timer_migration"]) == []
    assert rivals.in_the_way(["power.governor"]) == ["tuned"]
    fake.put("/etc/tuned/active_profile", "guest unknown")
    assert rivals.in_the_way(["irq_cpu"]) == ["tuned"]


def test_tuned_stops_before_our_value_is_set_and_starts_after_it_is_undone(fake, host, tuned):
    provision(fake, {"sysctl.vm.swappiness": 1})
    assert (host.active(), system.read(SWAPPINESS)) == (set(), "1")
    assert verify(fake)["services.tuned"] == "applied"
    host.units["tuned.service"]["ActiveState"] = "active"
    assert verify(fake)["services.tuned"] == "drifted"
    provision(fake, {"sysctl.vm.swappiness": 1})
    restore(fake)
    assert (host.active(), system.read(SWAPPINESS)) == ({"tuned.service"}, "30")


def test_rival_is_stopped_for_one_cell(fake, host, tuned):
    with cell.overridden(fake.host, {"sysctl.vm.swappiness": 1}, CONTEXT):
        assert not host.active()
    assert host.active() == {"tuned.service"}


def test_host_of_the_first_release_verifies_beside_a_rival(fake, host, tuned):
    stored = journal.StoredProfile("old", {"sysctl.vm.swappiness": "30"}, CONTEXT)
    journal.save_profile(fake.host, stored)
    assert verify(fake) == {"sysctl.vm.swappiness": "applied"}


def test_running_rivals_are_found_by_process_or_by_unit(fake):
    assert rivals.running() == []
    fake.put("/proc/77/comm", "power-profiles-")
    fake.put("/run/systemd/units/.keep", "")
    system.path("/run/systemd/units/invocation:tlp.service").symlink_to("0123abcd")
    assert [rival.name for rival in rivals.running()] == ["power-profiles-daemon", "tlp"]


def test_service_comes_back_with_its_timer_and_only_if_it_ran_or_was_about_to(fake, host):
    host.install("apt-daily.service", ActiveState="inactive", TriggeredBy="apt-daily.timer")
    host.install("apt-daily.timer")
    host.install("cron.service", ActiveState="inactive", Job="112")
    names = ("apt-daily", "cron.service", "cups")
    provision(fake, {f"services.{name}": "stopped" for name in names})
    assert not host.active()
    assert verify(fake) == {
        "address": "applied",
        "services.apt-daily": "applied",
        "services.cron": "applied",
        "services.cups": "unsupported",
    }
    restore(fake)
    assert host.active() == {"apt-daily.timer", "cron.service"}
    assert system.glob("/run/systemd/system/*.service") == []


@pytest.mark.parametrize(
    "name", ["ssh", "sshd.service", "ssh.socket", "NetworkManager", "a.target"]
)
def test_lifeline_is_refused_by_name(name):
    with pytest.raises(InputError, match=f"services.{name}"):
        check_settings({f"services.{name}": "stopped"})


def test_service_that_would_take_a_lifeline_along_is_refused(fake, host):
    host.install("vpn.service", RequiredBy="ssh.service")
    host.install("ssh.service")
    with pytest.raises(InputError, match=r"would also stop ssh\.service"):
        provision(fake, {"services.vpn": "stopped"})
    for_one_cell = cell.overridden(fake.host, {"services.vpn": "stopped"}, CONTEXT)
    with pytest.raises(LabError, match=r"would also stop ssh\.service"), for_one_cell:
        pass
    assert len(host.active()) == 2
