#!/bin/sh
# Runs chrooted in the new root: a user whose sudo needs a password, and a tuner.
set -eu

useradd --create-home --shell /bin/bash --groups sudo lab
echo lab:lab | chpasswd
# The key is root's, and is put in when the disk is packed.
cat >/etc/tmpfiles.d/lab-guest.conf <<'END'
d /home/lab/.ssh 0700 lab lab
C /home/lab/.ssh/authorized_keys 0600 lab lab - /root/.ssh/authorized_keys
END

# Left to itself, TuneD would see that this is a guest.
echo throughput-performance >/etc/tuned/active_profile
echo manual >/etc/tuned/profile_mode
