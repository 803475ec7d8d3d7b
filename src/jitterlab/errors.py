"""The errors that reach users as a message, without a traceback."""

from jitterlab.common.errors import InputError, LabError, brief, unknown_name

__all__ = ["InputError", "LabError", "brief", "unknown_name"]
