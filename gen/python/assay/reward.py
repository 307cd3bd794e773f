"""Assay's reward stream as a reward function of the shape that TRL's trainers take."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import grpc

from assay.client import Client
from assay.core.v1.core_pb2 import FailureKind, Limits, Verdict
from assay.orchestrator.v1.reward_pb2 import RewardRequest, RewardResponse
from assay.verifier.v1.task_pb2 import DatasetSource

Completion = str | Sequence[Mapping[str, Any]]

_PASSING_TROUBLE = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.RESOURCE_EXHAUSTED, grpc.StatusCode.ABORTED)
# More than the server takes as an answer, and far less than would end the stream.
_LONGEST_SENT = (2 << 20) + 1


class RewardError(RuntimeError):
    """A rollout could not be judged.

    This is raised and not returned as None, because TRL sums a None with the other rewards as zero.
    """


class RewardFunction:
    """Rewards each completion by its row's `tests` column, or else by the task in its `task_id` column.

    Whatever a completion does, it gets a number. A reward is None only where the task is at fault.
    """

    def __init__(
        self,
        client: Client,
        *,
        dataset: str = "humaneval",
        answer: Literal["reply", "code", "completion"] = "reply",
        partial: bool = False,
        limits: Limits | None = None,
        retries: int = 6,
        assurance: Literal["", "separate", "guarded"] = "",
        requirements: Sequence[str] = (),
    ) -> None:
        """
        answer: what a completion is: a raw reply, a whole module, or text that continues the task's starter.
        partial: reward the fraction of tests passed, and not 1 or 0.
        retries: how often to send again what a system failure left unjudged. The waits double from 1 s.
        assurance: the least that a pass may have. By default the task's own.
        requirements: further packages for the cells, as lines of a pip requirements file.
        """
        self.__name__ = "assay"
        self._client = client
        self._answer = answer
        self._partial = partial
        self._retries = retries
        self._shared = RewardRequest(
            dataset=DatasetSource(name=dataset),
            limits=limits,
            fail_fast=not partial,
            assurance=assurance,
            requirements=requirements,
        )

    def __call__(
        self, prompts: object = None, completions: Sequence[Completion] = (), **columns: Any
    ) -> list[float | None]:
        pending = {str(row): self._request(row, text, columns) for row, text in enumerate(completions)}
        rewards: list[float | None] = [None] * len(pending)
        trouble = ""
        for attempt in range(self._retries + 1):
            if not pending:
                break
            if attempt:
                time.sleep(min(2 ** (attempt - 1), 30))
            trouble = self._send(pending, rewards)
        if pending:
            raise RewardError(f"{len(pending)} of {len(rewards)} rollouts could not be judged: {trouble}")
        return rewards

    def _send(self, pending: dict[str, RewardRequest], rewards: list[float | None]) -> str:
        """Moves what is judged from `pending` to `rewards`, and returns why anything is left."""
        trouble = "the stream ended early"
        try:
            for reply in self._client.rewards(list(pending.values())):
                if not reply.error:
                    rewards[int(reply.id)] = self._reward(reply)
                    del pending[reply.id]
                elif reply.failure_kind == FailureKind.FAILURE_KIND_SYSTEM:
                    trouble = reply.error
                else:
                    raise RewardError(f"row {reply.id}: {reply.error}")
        except grpc.RpcError as error:
            if error.code() not in _PASSING_TROUBLE:
                raise RewardError(error.details()) from error
            trouble = str(error.details())
        return trouble

    def _reward(self, reply: RewardResponse) -> float | None:
        if not reply.HasField("fraction_passed"):
            return None
        return reply.fraction_passed if self._partial else float(reply.verdict == Verdict.VERDICT_ACCEPTED)

    def _request(self, row: int, completion: Completion, columns: Mapping[str, Any]) -> RewardRequest:
        def cell(name: str) -> Any:
            return columns[name][row] if name in columns else None

        request = RewardRequest(id=str(row))
        request.MergeFrom(self._shared)
        setattr(request, self._answer, _text(completion))
        if tests := cell("tests"):
            request.tests = tests if isinstance(tests, str) else "\n".join(tests)
            request.entry_point = cell("entry_point") or ""
        elif (task_id := cell("task_id")) is not None:
            request.task_id = str(task_id)
        else:
            raise RewardError(f"row {row} has neither `tests` nor a `task_id`")
        return request


def _text(completion: Completion) -> str:
    """Returns a completion's text, or that of the last thing the assistant said in a conversation."""
    if not isinstance(completion, str):
        said = [turn.get("content") for turn in completion if turn.get("role", "assistant") == "assistant"]
        content = next(filter(None, reversed(said)), "")
        completion = content if isinstance(content, str) else "".join(p.get("text", "") for p in content)
    # A tokenizer can emit half a surrogate pair, which protobuf refuses.
    return completion[:_LONGEST_SENT].encode(errors="replace").decode()
