"""Try the ports between the hosts of a bench."""

from __future__ import annotations

DOCUMENTATION = r"""
module: ports
short_description: Try the ports between the hosts of a bench
description:
  - One host listens, and another then calls. No firewall is changed.
  - The listening ends with an empty O(listen), when the host is given up, or after ten minutes.
author: [The jitterlab maintainers (!UNKNOWN)]
extends_documentation_fragment: [jitterlab.lab.host]
attributes:
  check_mode:
    description: Whether it can run without changing the host.
    details: Nothing is tried.
    support: partial
  diff_mode: {description: It leaves no change., support: none}
options:
  context: {description: The host's test link., type: dict, default: {}}
  may_borrow:
    description: Whether to add the test address for the trial, if the host lacks it.
    type: bool
    default: false
  listen:
    description: The ports to answer on, each with its C(protocol) and C(number).
    type: list
    elements: dict
  call:
    description: The ports to try, each with its C(protocol), C(number) and C(address).
    type: list
    elements: dict
  patience_s: {description: How long the link may take to come up., type: float, default: 30}
"""

EXAMPLES = r"""
- name: Answer on the responder's port
  jitterlab.lab.ports:
    context: {address: 198.51.100.2, interface: eth1}
    listen: [{protocol: tcp, number: 7470}, {protocol: udp, number: 7471}]
"""

RETURN = r"""
firewall: {description: The host's firewall if it has one., returned: if it listens, type: dict}
closed:
  description: The calls that were not answered. The C(fate) of each is V(blocked) or V(no host).
  returned: with O(call)
  type: list
  elements: dict
"""

from ansible_collections.jitterlab.lab.plugins.module_utils.host import HostModule


def main() -> None:
    module = HostModule(
        {
            "context": {"type": "dict", "default": {}},
            "may_borrow": {"type": "bool", "default": False},
            "listen": {"type": "list", "elements": "dict"},
            "call": {"type": "list", "elements": "dict"},
            "patience_s": {"type": "float", "default": 30},
        },
        required_one_of=[("listen", "call")],
        mutually_exclusive=[("listen", "call")],
    )
    params = module.params
    if module.check_mode:
        module.exit_json(skipped=True, msg="ports are not tried in check mode")
    with module.host() as host:
        from jitterlab.host import firewall
        from jitterlab.host.runner import ports

        context, may_borrow = params["context"], params["may_borrow"]
        if params["call"]:
            closed = ports.call(context, may_borrow, params["call"], params["patience_s"])
            module.exit_json(changed=False, closed=closed)
        if not params["listen"]:
            ports.dismiss(host.state)
            module.exit_json(changed=False)
        ports.listen(host, context, may_borrow, params["listen"])
        found = firewall.find(context.get("interface"), context["address"])
        module.exit_json(changed=False, firewall=found)


if __name__ == "__main__":
    main()
