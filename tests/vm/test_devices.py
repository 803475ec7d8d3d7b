"""GPIO and PCIe exchanges on an RT guest, with gpio-sim's lines and QEMU's edu card."""

import json
import time

import pytest

from jitterlab.store.record import read_records
from jitterlab.vm.devices import CARD, CHIP
from support.devices import BUILD_TIMEOUT_S, EDU_REGISTERS, device_lab
from support.probe import LATE, LOST, OK, SKIPPED, check_accounts, parse_samples

pytestmark = [pytest.mark.vm, pytest.mark.timeout(BUILD_TIMEOUT_S)]

GPIO = f"--transport gpio --device-file {CHIP}"
UIO = f"--transport uio --device-file {CARD}"
STRAYS = ("duplicates", "stale", "foreign", "malformed", "merged")
waits = pytest.mark.parametrize("wait", ["", "--poll 5us"], ids=["interrupt", "poll"])

# Rings or answers edu behind the probe's back, as a card that measures by itself would.
POKE = """
import mmap, sys, time
with open("/sys/class/uio/uio0/device/resource0", "r+b") as file:
    words = memoryview(mmap.mmap(file.fileno(), 4096)).cast("I")
for _ in range(int(sys.argv[1])):
    words[0x60 // 4] = 1
    end = time.monotonic() + float(sys.argv[2])
    while words[0x24 // 4] and time.monotonic() < end:
        time.sleep(0.002)
print(words[0x24 // 4])
"""


class Bench:
    def __init__(self, lab, folder):
        self.lab, self.guest, self.folder = lab, lab["client"], folder

    def start(self, name, flags):
        """Returns once the probe is ready. It ends by itself."""
        self.guest.ssh(
            f"rm -f {name}.*; mkfifo {name}.ready; "
            f"(sh -c 'echo $$ >{name}.pid; exec ./jitterprobe {flags} --json --ready-fd 3' "
            f"3>{name}.ready >{name}.json 2>{name}.err; touch {name}.done) </dev/null >/dev/null "
            f"2>&1 & cat {name}.ready"
        )

    def signal(self, name, signal):
        self.guest.ssh(f"kill -{signal} $(cat {name}.pid)")

    def finish(self, name, stop=False):
        first = f"kill $(cat {name}.pid); " if stop else ""
        wait = f"until [ -e {name}.done ]; do sleep 0.5; done"
        return json.loads(self.guest.ssh(f"{first}{wait}; cat {name}.json"))

    def start_ping(self, flags):
        self.start("ping", f"ping {flags} --output ping.samples")

    def finish_ping(self, stop=False):
        """The summary and the slots that were sent, once the file has been checked against it."""
        summary = self.finish("ping", stop)
        assert summary["valid"], summary["error"]
        self.guest.get("ping.samples", self.folder / "samples")
        file = parse_samples((self.folder / "samples").read_bytes())
        check_accounts(file, summary)
        print({name: value for name, value in summary.items() if value})
        return summary, [record for record in file.records if record.outcome != SKIPPED]

    def ping(self, flags):
        self.start_ping(flags)
        return self.finish_ping()

    def error(self, flags):
        done = self.guest.ssh(f"./jitterprobe ping --count 1 {flags} --json", check=False)
        return json.loads(done)["error"]

    def interrupts(self, name):
        """The kernel's own count."""
        rows = [r.split() for r in self.guest.ssh("cat /proc/interrupts").splitlines() if name in r]
        return sum(int(count) for row in rows for count in row[1:3])

    def poke(self, times, patience_s):
        """Returns edu's status afterwards."""
        return int(self.guest.ssh(f"python3 -IS - {times} {patience_s}", stdin=POKE))


@pytest.fixture(scope="module")
def bench(tmp_path_factory, probe):
    folder = tmp_path_factory.mktemp("lab")
    with device_lab(folder) as lab:
        guest = lab["client"]
        assert "PREEMPT_RT" in guest.ssh("uname -v")
        guest.put(probe, "jitterprobe")
        guest.ssh("chmod +x jitterprobe")
        yield Bench(lab, folder)
        assert not guest.ssh("dmesg | grep -E 'BUG|WARNING|nobody cared'", check=False)


@pytest.fixture
def responder(bench):
    yield lambda flags: bench.start("respond", f"respond --duration 5m {flags}")
    bench.guest.ssh("[ -e respond.done ] || kill -KILL $(cat respond.pid)", check=False)


def assert_all_answered(summary, scheduled):
    assert summary["scheduled"] == scheduled
    assert summary["received"] == summary["sent"] > 0
    assert {name: summary[name] for name in STRAYS} == dict.fromkeys(STRAYS, 0)


@waits
def test_gpio_both_ends_count_the_same_edges(bench, responder, wait):
    responder(f"{GPIO} --lines 2,3 {wait}")
    # An even count leaves the line low, so releasing it is no further edge.
    summary, _ = bench.ping(f"{GPIO} --lines 0,1 --period 0 --count 200 --timeout 30s {wait}")
    assert_all_answered(summary, 200)
    assert summary["sent"] == 200
    assert bench.interrupts("jitterprobe") == (0 if wait else 200)
    other = bench.finish("respond", stop=True)
    assert [other[name] for name in ("received", "replied", "merged", "foreign")] == [
        200,
        200,
        0,
        0,
    ]


@waits
def test_gpio_on_a_schedule_through_a_jumper(bench, wait):
    summary, _ = bench.ping(f"{GPIO} --lines 4,5 --period 50ms --count 60 --timeout 30s {wait}")
    assert_all_answered(summary, 60)


@waits
def test_gpio_slow_replies_stay_with_their_requests(bench, responder, wait):
    responder(f"{GPIO} --lines 2,3 --work 250ms {wait}")
    summary, sent = bench.ping(f"{GPIO} --lines 0,1 --period 100ms --count 30 --timeout 30s {wait}")
    assert_all_answered(summary, 30)
    assert summary["late"] == len(sent) <= 10
    assert summary["min_us"] > 250_000


@waits
def test_gpio_replies_after_the_timeout_are_never_samples(bench, responder, wait):
    # Barely over the timeout: this is CPU time, and the reply has to come within a second one.
    responder(f"{GPIO} --lines 2,3 --work 1020ms {wait}")
    summary, _ = bench.ping(f"{GPIO} --lines 0,1 --period 100ms --count 120 --timeout 1s {wait}")
    assert summary["stale"] > 0
    assert summary["lost"] == summary["sent"] > 1


@waits
def test_gpio_goes_on_after_the_responder_stalls(bench, responder, wait):
    responder(f"{GPIO} --lines 2,3 {wait}")
    bench.signal("respond", "STOP")
    bench.start_ping(f"{GPIO} --lines 0,1 --period 50ms --duration 5m --timeout 1s {wait}")
    time.sleep(5)
    bench.signal("respond", "CONT")
    time.sleep(5)
    summary, sent = bench.finish_ping(stop=True)
    assert [record.outcome for record in sent[:2]] == [LOST, LOST]
    assert sent[1].sent_ns - sent[0].sent_ns > 2e9
    assert sent[-1].outcome in (OK, LATE)
    other = bench.finish("respond", stop=True)
    assert other["replied"] >= summary["received"]
    # Each lost request is two edges, which a stopped process that polls never sees.
    assert other["merged"] == 0 if wait else other["merged"] >= 3


def test_gpio_says_what_is_wrong_with_a_line(bench, responder):
    assert "has lines 0 to 7" in bench.error(f"{GPIO} --lines 0,8")
    responder(f"{GPIO} --lines 2,3")
    assert "line 2 of /dev/gpiochip0 is in use by 'jitterprobe'" in bench.error(
        f"{GPIO} --lines 2,1"
    )


@waits
@pytest.mark.parametrize("window", ["map=0", "bar=0"])
def test_pcie_has_one_interrupt_for_each_doorbell(bench, wait, window):
    before = bench.interrupts("uio_pci_generic")
    flags = f"{UIO} --registers {EDU_REGISTERS},{window} {wait}"
    summary, _ = bench.ping(f"{flags} --period 10ms --count 500 --timeout 30s")
    assert_all_answered(summary, 500)
    assert bench.interrupts("uio_pci_generic") - before == (0 if wait else summary["sent"])
    assert bench.poke(0, 0) == 0


@waits
def test_pcie_takes_no_leftover_interrupt_for_a_reply(bench, wait):
    assert bench.poke(1, 0) == 1
    # Register 4 interrupts nobody.
    flags = f"{UIO} --registers doorbell=4:1,status=0x24:1,reply=0x64:1 {wait}"
    summary, _ = bench.ping(f"{flags} --period 50ms --count 40 --timeout 200ms")
    assert summary["foreign"] == 1
    assert summary["lost"] == summary["sent"] > 1


def test_pcie_takes_no_stuck_status_for_a_reply(bench):
    flags = f"{UIO} --period 10ms --count 100 --poll 5us --registers doorbell=0x60:1,status=0x24:1"
    assert bench.ping(f"{flags},reply=4:1")[0]["sent"] == 1
    assert bench.ping(f"{flags},reply=0x64:1")[0]["foreign"] == 1


@waits
def test_pcie_responds_to_a_card_that_asks(bench, responder, wait):
    responder(f"{UIO} --registers status=0x24:1,reply=0x64:1 {wait}")
    assert bench.poke(100, 30) == 0
    other = bench.finish("respond", stop=True)
    assert [other[name] for name in ("received", "replied", "merged", "foreign")] == [
        100,
        100,
        0,
        0,
    ]


def test_pcie_says_what_is_wrong_with_a_register(bench):
    assert "beyond the 0x100000 bytes" in bench.error(
        f"{UIO} --registers doorbell=0x100000:1,reply=0:1"
    )
    assert "has no map 1" in bench.error(f"{UIO} --registers {EDU_REGISTERS},map=1")
    assert "BAR 2" in bench.error(f"{UIO} --registers {EDU_REGISTERS},bar=2")


def test_an_experiment_takes_the_inventorys_wiring(bench, responder, static_probe, tmp_path):
    responder(f"{GPIO} --lines 2,3")  # It stands for a microcontroller.
    registers = dict(pair.split("=") for pair in EDU_REGISTERS.split(","))
    client = bench.lab.benches["vm"]["client"] | {
        "gpio": {"device_file": CHIP, "lines": [0, 1]},
        "uio": {"device_file": CARD, "registers": registers},
    }
    waiting = {"client.poll": ["off", "5us"]}
    placed = {"settings.irq_cpu": ["isolated"], "cpu": ["isolated"]}
    experiment = {
        "probe": {"period": "50ms", "timeout": "30s"},
        "count": 40,
        "matrix": [{"transport": ["gpio"], **waiting}, {"transport": ["uio"], **waiting, **placed}],
    }
    (tmp_path / "devices.yml").write_text(json.dumps(experiment))
    bench.lab.playbook(
        "experiment",
        experiment=tmp_path / "devices.yml",
        benches={"vm": {"client": client, "server": {}}},
        campaign="c",
        data_dir=tmp_path,
        responder_binary=static_probe,
    )
    records = read_records(tmp_path / "raw/c")
    assert [(record.status, record.reasons) for record in records] == [("valid", [])] * 4
    for record in records:
        assert_all_answered(record.counts, 40)
