"""What crosses between the controller and its hosts, or from one host to another."""
