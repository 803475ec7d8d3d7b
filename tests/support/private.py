"""A campaign with private values planted all over it, and a search for them that skips nothing."""

import bz2
import gzip
import json
import lzma
import tarfile
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq

from support.runs import Campaign, proof_of

UUID = "0b5ac1de-7f00-4c1d-9e55-5ec2e7a11d00"
CMDLINE = (
    f"BOOT_IMAGE=/boot/vmlinuz-skunkworks root=UUID={UUID} ro isolcpus=2-3 nohz_full=2-3 "
    'ip=10.9.8.7::10.9.8.1:255.255.255.0:netbooted:eth0 vendor.site="north plant" '
    "-- --licence hush-hush idle=spilt"
)
PLANTED = (
    *("kestrel", "merlin", "netbooted", "buildbox", "acmecorp", "gwendolyn", "printer7"),
    *("10.9.8.", "192.168.77.", "2001:db8:77", "de:ad:be:ef", "deadbeef0102", UUID),
    *("SN4711XQ", "FTX9KQ2", "skunkworks", "north plant", "hush-hush", "spilt", "hunter2"),
)
LOG = f"""\
Linux buildbox 6.1.0-rt #1 SMP x86_64
[    0.000000] Kernel command line: {CMDLINE}
\x1b[32mKESTREL\x1b[0m opened /dev/serial/by-id/usb-FTDI_FTX9KQ2-if00 for gwendolyn
64 bytes from printer7 (192.168.77.9): via enxdeadbeef0102 [2001:db8:77::1]:80
latency_us
12
"""


def planted_campaign(folder):
    """Two benches that are alike, one discarded attempt, and attachments of each sort."""
    campaign = Campaign(folder, benches=("kestrel", "merlin"))
    command = ["/home/gwendolyn/loop", "--to", "192.168.77.2", "--token", "hunter2"]
    campaign.requested["probe"]["command"] = command
    plan = json.loads((folder / "campaign.json").read_text())
    plan["description"] = "Mail gwendolyn@acmecorp.com about merlin"
    for cell in plan["cells"]:
        cell["requested"] = campaign.requested
    (folder / "campaign.json").write_text(json.dumps(plan))

    scratch = folder.parent / ".attachments"
    scratch.mkdir()
    (scratch / "kestrel.log").write_text(LOG)
    (scratch / "wide.txt").write_text(LOG, encoding="utf-16")
    (scratch / "stacks.xz").write_bytes(lzma.compress(b"main /home/gwendolyn/loop.c:12\n"))
    (scratch / "old.bz2").write_bytes(bz2.compress(LOG.encode()))
    with (scratch / "a.gz").open("wb") as raw, gzip.GzipFile("merlin.txt", "wb", 6, raw) as file:
        file.write(b"only its header has a name\n")
    (scratch / "facts.json").write_text('{"kestrel": {"board_serial": "SN4711XQ"}}')
    (scratch / "core.bin").write_bytes(b"\0\1kestrel")
    table = pa.table({"who": ["merlin"], "n": [1]}).replace_schema_metadata({"by": "gwendolyn"})
    pq.write_table(table, scratch / "table.parquet")

    for bench in campaign.benches:
        proof = proof_of(f"{bench}.acmecorp.com", cmdline=CMDLINE.replace("8.7", f"8.{len(bench)}"))
        proof["client"]["novel"] = {"neighbours": ["DE:AD:BE:EF:01:02"], "serial": "SN4711XQ"}
        proof["client"]["program"] = {"sha256": {"/home/gwendolyn/loop": "0" * 64}}
        for cell in campaign.cells:
            campaign.add(cell, 1, bench, proof=proof, attachments={"log": [*scratch.iterdir()]})
            campaign.add(cell, 2, bench, proof=proof, lost=range(9 * (cell == "busy")))
    reason = f"client: kestrel lost 192.168.77.2; cmdline changed: {CMDLINE} became quiet"
    campaign.spoil("idle", 1, reason, bench="kestrel")
    (folder / "original-from-merlin.txt").write_text(LOG)
    return campaign


def leaks(path, values=PLANTED):
    """Which of the values are in a folder's or an archive's names or bytes, however packed."""
    contents = []
    if path.is_dir():
        for file in path.rglob("*"):
            contents.append(str(file.relative_to(path)).encode())
            contents += [file.read_bytes()] if file.is_file() else []
    elif zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            contents = [path.read_bytes(), *map(archive.read, archive.namelist())]
    else:
        with tarfile.open(path) as archive:
            contents = [path.read_bytes(), *(archive.extractfile(m).read() for m in archive)]
    unpackers = {
        b"\x1f\x8b": gzip.decompress,
        b"BZh": bz2.decompress,
        b"\xfd7z": lzma.decompress,
        b"\xff\xfe": lambda data: data.decode("utf-16").encode(),
        b"PAR1": _texts_of_table,
    }
    for magic, unpack in unpackers.items():
        contents += [unpack(content) for content in contents if content.startswith(magic)]
    everything = b"\n".join(contents).lower()
    return [value for value in values if value.lower().encode() in everything]


def _texts_of_table(data):
    table = pq.ParquetFile(pa.BufferReader(data)).read()
    texts = [column.to_pylist() for column in table.columns if column.type == pa.string()]
    return repr([table.schema.metadata, texts]).encode()


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
