"""A label is a proof: what the hosts observed decides a run's status."""

import copy

import pytest

from jitterlab.common.remarks import STOPPED
from jitterlab.control.judging import judge
from jitterlab.host.proof import observe
from jitterlab.store.record import is_fault

READING = {"name": "irq_cpu", "wanted": 1, "found": 1, "state": "applied"}


@pytest.fixture
def shares():
    def share(host):
        seen = observe(None) | {"settings": [READING], "thermal": {"firmware_throttled": "0"}}
        proof = {"host": host, "machine": {"emulated": False}, "probe": {"priority": 80}}
        proof |= {"before": copy.deepcopy(seen), "after": copy.deepcopy(seen)}
        return {"proof": proof, "obstacles": [], "problems": [], "flags": [], "counts": {}}

    requested = {"probe": {"priority": 80}, "responder": {"priority": 80}}
    record = {"run": "r", "origin": {"kind": "measured"}, "requested": requested}
    client = share("a") | {"record": record, "started": None, "peers": ["server"]}
    return {"client": client, "server": share("b")}


def test_agreeing_parts_are_valid(shares):
    record = judge(shares)
    assert (record.status, record.reasons, record.flags) == ("valid", [], [])


@pytest.mark.parametrize(
    ("key", "value", "reason"),
    [
        ("settings", [READING | {"found": 0, "state": "drifted"}], "b: irq_cpu is drifted"),
        ("settings", [READING | {"state": "reboot-needed"}], "b: irq_cpu is reboot-needed"),
        ("sysctls", {"kernel.timer_migration": "7"}, "b: sysctls changed"),
        ("qdiscs", ["qdisc tbf"], "b: qdiscs changed"),
        ("link", {"carrier_changes": "4"}, "b: the link went down"),
    ],
)
def test_a_mismatch_is_invalid(shares, key, value, reason):
    shares["server"]["proof"]["after"][key] = value
    record = judge(shares)
    assert record.status == "invalid"
    assert record.reasons[0].startswith(reason)


def test_the_probes_own_reading_must_match(shares):
    shares["client"]["proof"]["probe"]["priority"] = 0
    assert judge(shares).reasons == ["a: the probe ran with priority 0, not 80"]


def test_a_missing_part_is_invalid(shares):
    del shares["server"]
    assert judge(shares).reasons == ["the server's record is missing"]


@pytest.mark.parametrize(
    ("before", "after", "throttled"),
    [
        ({"firmware_throttled": "0"}, {"firmware_throttled": "50000"}, True),
        ({"firmware_throttled": "50005"}, {"firmware_throttled": "50005"}, True),
        ({"firmware_throttled": "50000"}, {"firmware_throttled": "50000"}, False),
        ({"throttle_count": 3}, {"throttle_count": 4}, True),
        ({"throttle_count": 3}, {"throttle_count": 3}, False),
    ],
)
def test_throttling_during_the_cell_is_flagged(shares, before, after, throttled):
    proof = shares["server"]["proof"]
    proof["before"]["thermal"], proof["after"]["thermal"] = before, after
    record = judge(shares)
    assert (record.status, "throttled" in record.flags) == ("valid", throttled)


def test_one_emulated_host_makes_the_run_emulated(shares):
    shares["server"]["proof"]["machine"]["emulated"] = True
    assert judge(shares).origin["kind"] == "emulated"


@pytest.mark.parametrize(
    ("role", "counts", "status", "remark"),
    [
        ("client", {"received": 9, "missing_stamps": 1}, "valid", "a: some round trips lack"),
        ("client", {"received": 9, "missing_stamps": 9}, "invalid", "a: no round trip got"),
        ("server", {"received": 9, "replied": 8, "missing_stamps": 8}, "invalid", "b: no round"),
        ("client", {"received": 9, "early_replies": 2}, "valid", "a: some replies came before"),
    ],
)
def test_missing_stamps_and_early_replies_are_never_silent(shares, role, counts, status, remark):
    shares[role]["counts"] = counts
    record = judge(shares)
    (said,) = record.reasons + record.flags
    assert (record.status, said[: len(remark)]) == (status, remark)


def test_a_link_that_xdp_reset_only_flags_the_run(shares):
    shares["client"]["record"]["requested"]["responder"]["transport"] = "xdp"
    shares["client"]["proof"]["after"]["link"] = {"carrier_changes": "4"}
    record = judge(shares)
    assert (record.status, "the link went down" in record.flags[0]) == ("valid", True)


@pytest.mark.parametrize(
    ("stop", "cut", "codes"),
    [
        ("any", "wording", ["stopped", "cut-short"]),
        (STOPPED, "the probe was interrupted after 1.0 s", []),  # As the first release wrote it.
    ],
)
def test_only_what_a_stop_explains_is_put_down_to_it(shares, stop, cut, codes):
    shares["client"] |= {"problems": [cut], "problem_codes": codes[1:]}
    assert judge(copy.deepcopy(shares)).reason_codes == ["fault"]
    shares["client"] |= {"problems": [stop, cut], "problem_codes": codes}
    assert not is_fault(judge(copy.deepcopy(shares)))
    shares["server"]["proof"]["after"]["link"] = {"carrier_changes": "2"}
    record = judge(shares)
    assert record.reason_codes == ["stopped", "stopped", "link"]
    assert is_fault(record)


def test_a_program_that_quotes_the_stop_is_still_at_fault(shares):
    shares["client"] |= {"problems": [STOPPED], "problem_codes": ["fault"]}
    assert is_fault(judge(shares))


@pytest.mark.parametrize(
    ("sent", "stored"), [({"flag_codes": ["visited"]}, "visited"), ({}, "other")]
)
def test_each_flag_keeps_its_text_and_gets_a_code(shares, sent, stored):
    shares["client"]["record"]["requested"]["trace"] = {"spikes": 1}
    shares["server"] |= {"flags": ["the controller called"], **sent}
    shares["server"]["proof"]["after"]["irqs"] = {"7": "1"}
    record = judge(shares)
    assert record.flags == [
        "traced",
        "b: the controller called",
        "b: interrupts moved during the cell",
    ]
    assert record.flag_codes == ["traced", stored, "irqs-moved"]
    assert [flag.is_mark for flag in record.coded_flags] == [True, False, False]


def test_an_obstacle_hides_neither_a_reboot_nor_a_dropped_link(shares):
    shares["server"] |= {"obstacles": ["no such stressor"], "problems": ["load never started"]}
    record = judge(copy.deepcopy(shares))
    assert (record.status, record.reason_codes) == ("skipped", ["obstacle"])
    shares["client"]["interruption"] = "the host rebooted during the cell"
    shares["server"]["proof"]["after"]["link"] = {"carrier_changes": "2"}
    record = judge(shares)
    assert (record.status, record.reason_codes) == ("skipped", ["obstacle", "interrupted", "link"])
    assert is_fault(record)


def test_a_runner_left_waiting_by_a_hang_does_not_speak_of_a_stop(shares):
    shares["client"]["interruption"] = "the host hung"
    shares["server"] |= {"problems": [STOPPED], "problem_codes": ["stopped"]}
    record = judge(shares)
    assert (record.reasons, is_fault(record)) == (["a: the host hung"], True)
