import os
from functools import partial
from types import SimpleNamespace

from jitterlab.common.boot_id import boot_id
from jitterlab.control import collecting
from jitterlab.host import lock, spool
from jitterlab.host.api import Host
from jitterlab.host.runner import api
from jitterlab.store.incoming import Incoming


def test_files_larger_than_one_call_arrive_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(collecting, "_BATCH_BYTES", 1000)
    host = Host("h", tmp_path, tmp_path, tmp_path, True, False)
    store = spool.Spool(host.state)
    contents = {f"run{size}": os.urandom(size) for size in (0, 999, 1000, 1001, 4321)}
    for run, content in contents.items():
        store.write(run, {"finished": True, "boot_id": boot_id(), "problems": []})
        (store.folder(run) / "samples.bin").write_bytes(content)

    lock.claim(host.state, {"campaign": "c", "id": "1"})
    remote = SimpleNamespace(
        halt=partial(api.halt, host, "c"), read=store.read, delete=store.delete
    )
    incoming = Incoming(tmp_path / "data", "c")
    assert collecting.collect(remote, partial(incoming.receiving, "b", role="client"))
    received = incoming.shares("b")
    assert {
        run: (p["client"] / "samples.bin").read_bytes() for run, p in received.items()
    } == contents
    assert store.runs() == []
