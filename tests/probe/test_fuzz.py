"""Short, seeded runs of the fuzz targets. `make fuzz` runs them at length."""

import random
import subprocess

from support.fuzz_probefile import SEEDS, check
from support.probe import build


def test_the_packet_parsers(repo, tmp_path_factory, tmp_path):
    fuzzer = build(repo, tmp_path_factory, "fuzz", target="fuzzer")
    flags = [f"-dict={repo}/responder/fuzz/parsers.dict", "-seed=1", "-runs=50000"]
    done = subprocess.run([fuzzer, *flags], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    assert "Done 50000 runs" in done.stderr


def test_the_sample_file_parser(tmp_path):
    chance = random.Random(1)
    assert [check(tmp_path, seed) for seed in SEEDS] == [(5, None)] * 3 + [(None, 5)]
    results = set()
    for _ in range(400):
        data = bytearray(chance.choice(SEEDS))
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(data))
            data[at : at + chance.choice((1, 1, 1, 8, 99))] = chance.choice(
                b'\0\1\xff"[9 '
            ).to_bytes(1, "big")
        results.update(check(tmp_path, bytes(data)))
    assert {None, 5} < results
