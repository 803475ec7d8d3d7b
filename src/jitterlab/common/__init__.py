"""What the controller and the hosts share. Standard-library Python 3.9, like ``host``."""
