from __future__ import annotations

DOCUMENTATION = r"""
module: tuning_info
short_description: Read a host's live kernel against a profile
description:
  - Without O(profile) or O(settings), it reads against what the host was provisioned with.
  - It refuses a host that is measuring.
author: [The jitterlab maintainers (!UNKNOWN)]
extends_documentation_fragment:
  - jitterlab.lab.host
  - jitterlab.lab.tuning
options:
  strict:
    description: Fail if a setting has drifted or needs a reboot.
    type: bool
    default: false
attributes:
  check_mode: {description: It changes nothing., support: full}
  diff_mode: {description: It changes nothing., support: none}
"""

EXAMPLES = r"""
- name: Prove that the host is at rt-isolation
  jitterlab.lab.tuning_info:
    profile: rt-isolation
    strict: true
"""

RETURN = r"""
profile: {description: The profile's name., returned: success, type: str}
readings:
  description: One for each setting, and for each that is left of another profile.
  returned: success
  type: list
  elements: dict
  contains:
    name: {description: The setting., type: str}
    wanted: {description: Its value in the profile., type: raw}
    found: {description: Its value in the kernel., type: raw}
    state: {description: "V(applied), V(unsupported), V(drifted) or V(reboot-needed).", type: str}
    note: {description: Why the host cannot take it., type: str, returned: if so}
"""

from ansible_collections.jitterlab.lab.plugins.module_utils.host import HostModule
from ansible_collections.jitterlab.lab.plugins.module_utils.tuning import REQUEST, request


def main() -> None:
    module = HostModule({**REQUEST, "strict": {"type": "bool", "default": False}})
    with module.host() as host:
        from jitterlab.host.tuning.api import verify

        module.exit_json(**verify(host, request(module.params)))


if __name__ == "__main__":
    main()
