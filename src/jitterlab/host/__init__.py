"""What runs on the lab's hosts: standard-library Python 3.9, shipped by Ansible.

It imports only ``jitterlab.common``. The rest of the package stays on the controller.
"""
