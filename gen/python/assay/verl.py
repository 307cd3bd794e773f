"""Assay's rewards in the shape that verl takes as `custom_reward_function`."""

from __future__ import annotations

import os
import threading
from collections.abc import Sequence
from typing import Any, Literal

from assay.client import Client
from assay.core.v1.core_pb2 import Limits
from assay.reward import RewardFunction, verl_row
from assay.shared_stream import SharedStream

_lock = threading.Lock()
# By process too, since a connection does not survive a fork.
_connections: dict[tuple[int, str | None], tuple[Client, SharedStream]] = {}


def _connect(server: str | None) -> tuple[Client, SharedStream]:
    with _lock:
        key = os.getpid(), server
        if key not in _connections:
            client = Client(server)
            _connections[key] = client, SharedStream(client)
        return _connections[key]


def _function(
    client: Client,
    *,
    partial: bool = False,
    timeout: float = 0,
    retries: int = 6,
    assurance: Literal["", "separate", "guarded"] = "",
    requirements: Sequence[str] = (),
    **from_verl: object,
) -> RewardFunction:
    limits = Limits(cpu_seconds=timeout) if timeout else None
    return RewardFunction(
        client,
        partial=partial,
        limits=limits,
        retries=retries,
        assurance=assurance,
        requirements=requirements,
    )


def compute_score(
    data_source: str,
    solution_str: str,
    ground_truth: object,
    extra_info: object = None,
    *,
    server: str | None = None,
    **options: Any,
) -> float:
    """Returns 1.0 if the code in a reply passes the tests in `ground_truth`, and otherwise 0.0.

    The options come from verl's `reward_kwargs`: `server`, `timeout` in CPU seconds, and `partial`,
    `retries`, `assurance` and `requirements` as for RewardFunction.

    verl needs a number, so every rollout of a row that can't be used gets 0.0, with a warning. A system
    failure is never a zero: it raises RewardError once the retries are spent.
    """
    client, stream = _connect(server)
    function = _function(client, **options)
    request = function.request(solution_str, verl_row(ground_truth, extra_info))
    reply = stream.ask(request) if request is not None else None
    if reply is not None and not reply.error:
        return function.reward(reply) or 0.0
    return function.rewards([request])[0] or 0.0


def compute_scores(
    data_sources: Sequence[str],
    solution_strs: Sequence[str],
    ground_truths: Sequence[object],
    extra_infos: Sequence[object] | None = None,
    *,
    server: str | None = None,
    **options: Any,
) -> list[float]:
    """Is `compute_score` for verl's batch reward manager, and judges the rollouts side by side."""
    function = _function(_connect(server)[0], **options)
    extras = [None] * len(solution_strs) if extra_infos is None else extra_infos
    requests = [
        function.request(reply, verl_row(truth, extra))
        for reply, truth, extra in zip(solution_strs, ground_truths, extras, strict=True)
    ]
    return [reward or 0.0 for reward in function.rewards(requests)]
