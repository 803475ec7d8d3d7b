#!/bin/sh
# Runs chrooted in the new root. Mounting a second partition, and NetworkManager, both wait for
# udev to have seen their devices.
set -eu
systemctl unmask systemd-udev-trigger.service
