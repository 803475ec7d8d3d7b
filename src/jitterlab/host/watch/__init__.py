"""The observer of a user's own program: every cycle from the kernel's events, and the worst traces.

``stream`` gives the events, ``calls`` turns them into each thread's system calls, ``discovery``
finds the call in which a thread waits for its cycle, and ``loop`` accounts for the slots.
"""
