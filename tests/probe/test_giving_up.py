"""``--give-up`` ends a run that hears nothing at all, and no other."""

from support.probe import seq_of


def test_run_without_any_reply_is_given_up(start, echo):
    silent = echo("udp", lambda *_: None)
    flags = "--period 5ms --duration 10m --timeout 20ms --give-up 50ms"
    summary = start(f"ping {silent.flags} {flags}").finish(1)
    assert summary["gave_up"]
    assert summary["lost"] == summary["sent"] >= 3


def test_one_reply_keeps_a_run_going_through_any_outage(start, echo):
    once = echo("udp", lambda server, packet: seq_of(packet) == 0 and server.send(packet))
    flags = "--period 0 --count 8 --timeout 100ms --give-up 100ms"
    summary = start(f"ping {once.flags} {flags}").finish()
    assert summary["sent"] == 8
    assert "gave_up" not in summary
