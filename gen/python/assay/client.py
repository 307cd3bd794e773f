"""A connection to Assay's public API."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import grpc

from assay.orchestrator.v1.check_pb2 import CheckRequest, CheckResponse
from assay.orchestrator.v1.check_pb2_grpc import CheckServiceStub
from assay.orchestrator.v1.reward_pb2 import RewardRequest, RewardResponse
from assay.orchestrator.v1.reward_pb2_grpc import RewardServiceStub

_OPTIONS = [
    ("grpc.max_receive_message_length", 256 << 20),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.keepalive_time_ms", 30_000),
]


class Client:
    """Calls a running `assay serve`. It is safe to share between threads.

    For an RPC with no method here, give `channel` to its generated stub and `metadata` to the call.
    """

    def __init__(
        self,
        address: str | None = None,
        *,
        key: str | None = None,
        ca: str | os.PathLike[str] | None = None,
    ) -> None:
        """`address` defaults to ASSAY_SERVER or 127.0.0.1:9000, `key` to ASSAY_API_KEY, and `ca`, a PEM
        file, to ASSAY_TLS_CA.

        TLS is on where there is a `ca`, or the address starts with https://.
        """
        address = address or os.environ.get("ASSAY_SERVER") or "127.0.0.1:9000"
        key = key or os.environ.get("ASSAY_API_KEY")
        ca = ca or os.environ.get("ASSAY_TLS_CA")
        scheme, _, target = address.rstrip("/").rpartition("://")
        self.metadata = (("authorization", f"Bearer {key.strip()}"),) if key else ()
        if scheme in ("https", "grpcs") or (ca and not scheme):
            trust = grpc.ssl_channel_credentials(Path(ca).read_bytes() if ca else None)
            self.channel = grpc.secure_channel(target, trust, _OPTIONS)
        else:
            self.channel = grpc.insecure_channel(target, _OPTIONS)

    def check(self, code: str, tests: str, **options: Any) -> CheckResponse:
        """Runs code against tests. `options` are the other fields of CheckRequest."""
        request = CheckRequest(code=code, tests=tests, **options)
        return CheckServiceStub(self.channel).Check(request, metadata=self.metadata)

    def rewards(self, rollouts: Iterable[RewardRequest]) -> Iterator[RewardResponse]:
        """Yields a reply for each rollout as it finishes. Rollouts are read as the server has room."""
        call = RewardServiceStub(self.channel).Reward(iter(rollouts), metadata=self.metadata)
        try:
            yield from call
        finally:
            call.cancel()

    def close(self) -> None:
        self.channel.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
