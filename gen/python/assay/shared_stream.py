"""One reward stream for many threads that each wait for one rollout."""

from __future__ import annotations

import itertools
import queue
import threading
from collections.abc import Iterator
from concurrent.futures import Future

import grpc

from assay.client import Client
from assay.orchestrator.v1.reward_pb2 import RewardRequest, RewardResponse

_IDLE_SECONDS = 2


class SharedStream:
    """A stream is one recorded run, in which identical rollouts share an execution.

    It stays open while rollouts keep coming, and the next one after a pause opens another.
    """

    def __init__(self, client: Client) -> None:
        self._client = client
        self._lock = threading.Lock()
        self._ids = itertools.count()
        self._open: _Call | None = None

    def ask(self, request: RewardRequest) -> RewardResponse | None:
        """Returns None if the stream broke before the rollout was answered."""
        answer: Future[RewardResponse | None] = Future()
        with self._lock:
            if self._open is None or self._open.is_closed:
                self._open = _Call(self._lock)
                threading.Thread(target=self._open.serve, args=(self._client,), daemon=True).start()
            request.id = str(next(self._ids))
            self._open.waiting[request.id] = answer
            self._open.outgoing.put(request)
        return answer.result()


class _Call:
    def __init__(self, lock: threading.Lock) -> None:
        self._lock = lock
        self.is_closed = False
        self.outgoing: queue.SimpleQueue[RewardRequest] = queue.SimpleQueue()
        self.waiting: dict[str, Future[RewardResponse | None]] = {}

    def serve(self, client: Client) -> None:
        try:
            for reply in client.rewards(self._requests()):
                self.waiting.pop(reply.id).set_result(reply)
        except grpc.RpcError:
            pass  # Each caller sends its rollout again by itself, and so learns the cause.
        finally:
            with self._lock:
                self.is_closed = True
            for answer in self.waiting.values():
                answer.set_result(None)

    def _requests(self) -> Iterator[RewardRequest]:
        while not self.is_closed:
            try:
                yield self.outgoing.get(timeout=_IDLE_SECONDS)
            except queue.Empty:
                with self._lock:
                    self.is_closed = self.is_closed or not self.waiting
