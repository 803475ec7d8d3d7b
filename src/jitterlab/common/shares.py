"""The files of a host's share of a run, and the names in them that both sides must agree on."""

SHARE_NAME = "part.json"
SAMPLES_NAME = "samples.bin"
RESPONDER_LOG_NAME = "responder.bin"
LOG_NAME = "latency.log"
RESPONSES_NAME = "responses.json"
ACCOUNTING_SUFFIX = ".accounting.json"
TRACE_SUFFIX = ".ftrace.gz"
TRACE_FACTS = "# jitterlab: "
"""Starts the line of a spike's trace that says which spike it is."""
STACK_EVENT, STACK_JOINT = "user_stack", " <- "
"""A watched thread's stack is one line of its trace, with the innermost function first."""
VECTORS = {
    "local_timer": "LOC",
    "reschedule": "RES",
    "call_function": "CAL",
    "call_function_single": "CAL",
    "irq_work": "IWI",
}
"""x86's interrupts that have no number, with their lines in ``/proc/interrupts``."""
