"""The fuzz target for the sample-file parser. As a script, it runs under atheris: `make fuzz`."""

import contextlib
import json
import struct
import sys
import tempfile
from pathlib import Path

SLOT = ["seq", "scheduled_ns", "sent_ns", "received_ns", "outcome"]
STAMPED = [*SLOT, "packet_seq", "tx_stamp_ns", "rx_stamp_ns"]
LOG = ["seq", "nonce", "rx_stamp_ns", "received_ns", "sent_ns", "tx_stamp_ns", "outcome"]


def _file(mode, columns):
    def record(**values):
        return struct.pack(f"<{len(columns)}q", *(values.get(name, 7) for name in columns))

    settings = {"period_ns": 1000, "timestamps": "software"}
    header = {"mode": mode, "columns": columns, "nonce": 7, "settings": settings}
    text = json.dumps(header).encode().ljust(256)
    records = b"".join(record(seq=seq, outcome=1 + seq % 4) for seq in range(5))
    trailer = b'{"valid": true}'
    end = record(seq=len(trailer), outcome=255) + trailer
    return struct.pack("<8sII", b"JTRPROBE", 1, len(text)) + text + records + end


SEEDS = [_file("ping", SLOT), _file("cycle", SLOT), _file("ping", STAMPED), _file("respond", LOG)]


def _read(path, log):
    # Imported late, so that atheris can instrument the parser first.
    from jitterlab.errors import InputError
    from jitterlab.store.probefile import open_probe_file

    with contextlib.suppress(InputError):
        opened = open_probe_file(path, [log])
        described, file = opened.description(), opened.file
        assert 0 < file.start <= file.end <= path.stat().st_size
        rows = 0
        for table in opened.tables():
            assert table.column_names == described["columns"]
            assert set(table["outcome"].to_pylist()) <= {1, 2, 3, 4}
            rows += len(table)
        assert rows * 8 * len(file.header["columns"]) <= file.end - file.start
        return rows
    return None


def check(folder, data):
    """Any bytes give samples or an InputError, as a probe's file and as a responder's log.

    Returns how many samples each gave, or None.
    """
    for name, content in (("data", data), ("ping", SEEDS[2]), ("log", SEEDS[3])):
        (folder / name).write_bytes(content)
    return _read(folder / "data", folder / "log"), _read(folder / "ping", folder / "data")


def main():
    import atheris

    with atheris.instrument_imports(include=["jitterlab.store"]):
        import jitterlab.store.probefile  # noqa: F401

    corpus = Path(sys.argv[1])
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS):
        (corpus / f"seed-{number}").write_bytes(seed)
    with tempfile.TemporaryDirectory() as scratch:
        atheris.Setup(sys.argv, lambda data: check(Path(scratch), data) and None)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
