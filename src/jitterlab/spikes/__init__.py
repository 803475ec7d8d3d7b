"""From the hosts' traces of a spike to its cause."""
