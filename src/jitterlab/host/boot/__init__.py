"""Which kernel a host boots, and with which arguments.

``status`` only reads. ``install`` records and removes kernel packages, ``switch`` boots a selection
on trial and keeps it, and ``loaders`` has what differs from one boot loader to the next.
"""
