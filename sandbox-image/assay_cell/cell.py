"""What a program sees of its cell.

A program is a module of `assay_cell.programs` with a function `main(cell)`. The warm parent
imports every program before it forks, so a program's top level must stay lean.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    class PeerUsage(Protocol):
        """Facts about the peer, measured outside it."""

        cpu_seconds: float
        # "" while it runs, else "exited", "signalled", "cpu", "wall", "memory" or "output".
        ending: str

    class Cell(Protocol):
        """The argument of a program's `main`. The working folder is the cell's own."""

        # `Cell.input` of the request.
        input: bytes
        # The descriptor of the byte stream to the other cell, or -1. It ends when that cell does.
        peer: int

        def report(self, data: bytes) -> None:
            """Append to the cell's report, which no other cell can write."""

        def peer_usage(self) -> PeerUsage:
            """Ask how the peer is doing. Only the main cell may."""

        def restart_peer(self) -> None:
            """End the peer and start it afresh, with a new `peer`. Only the main cell may."""
