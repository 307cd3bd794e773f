"""Lets a cell's stack grow until it meets the limit on memory, as programming contests do."""

from __future__ import annotations

import ctypes
import resource

from assay_cell.warm import libc

_THREAD_STACK_BYTES = 8 << 20
# More than any C library's pthread_attr_t takes.
_ATTRIBUTES_BYTES = 256


def lift_limit() -> bool:
    """Lift the limit as far as allowed, and return whether it changed.

    The kernel leaves room for the stack when a program starts, so an exec must follow a change.
    """
    soft, hard = resource.getrlimit(resource.RLIMIT_STACK)
    resource.setrlimit(resource.RLIMIT_STACK, (hard, hard))
    return soft != hard


def keep_usual_thread_size() -> None:
    """Give threads the stack that they have elsewhere. glibc would derive it from the lifted limit."""
    attributes = ctypes.create_string_buffer(_ATTRIBUTES_BYTES)
    libc.call("pthread_attr_init", attributes)
    libc.call("pthread_attr_setstacksize", attributes, _THREAD_STACK_BYTES)
    libc.call("pthread_setattr_default_np", attributes)
