"""The live settings of a profile: one way to read, apply and undo each.

A setting expands into *knobs* (``knob``), section by section (``nic``, ``qdisc``, ``sysctl``,
``cpuset``, ``irq``). ``live`` brings the kernel to a set of them and keeps the ``journal`` that
undoes it. ``api`` (playbooks), ``cell`` (runner) and ``service`` (boot unit) all go through it.
"""
