#!/bin/sh
# Gives disk.raw a GUID partition table, with an EFI system partition after the root file system.
set -eu
truncate --size +513M disk.raw
sfdisk --quiet --wipe never --wipe-partitions never disk.raw <<'END'
label: gpt
start=2048, size=8GiB, type=linux
size=512MiB, type=uefi
END
