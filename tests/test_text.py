"""The documented encodings, on the short and mostly-ASCII files that mislead detectors."""

import pytest

from jitterlab.text import encoding_of

TEXTS = {
    "one micro sign": "\N{MICRO SIGN}s\n5\n6\n7\n",
    "table": "seq;Latenz (\N{MICRO SIGN}s)\r\n0;1\N{NO-BREAK SPACE}300,25\r\n",
    "YAML": "name: x\nprobe: {period: 250\N{MICRO SIGN}s}\n",
    "saved screen": "\x1b[1AT: 0 (12) Max: 7 \N{MICRO SIGN}s\n" * 9,
    "flood ping": "PING a (10.0.0.1)\n" + ".\b \b" * 50,
    "long, cut inside a character": "xxxx\n" + "12 \N{MICRO SIGN}s\n" * 30_000,
    "ASCII, with a late micro sign": "12 us\n" * 100 + "12 \N{MICRO SIGN}s\n",
}


@pytest.mark.parametrize(
    "codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
)
@pytest.mark.parametrize("kind", TEXTS)
def test_a_documented_encoding_is_recognised_from_the_start(kind, codec):
    raw = TEXTS[kind].encode(codec)
    assert raw.decode(encoding_of(raw[: 64 * 1024])) == TEXTS[kind]


def test_binary_data_is_not_text():
    assert encoding_of(bytes(range(256)) * 9) is None
