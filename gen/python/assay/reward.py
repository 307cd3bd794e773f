"""Assay's reward stream as a reward function of the shape that TRL's trainers take."""

from __future__ import annotations

import json
import time
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Literal, overload

import grpc

from assay.client import Client
from assay.core.v1.core_pb2 import FailureKind, Limits, Verdict
from assay.orchestrator.v1.reward_pb2 import RewardRequest, RewardResponse
from assay.verifier.v1.task_pb2 import DatasetSource

Completion = str | Sequence[Mapping[str, Any]]

_PASSING_TROUBLE = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.RESOURCE_EXHAUSTED, grpc.StatusCode.ABORTED)
# More than the server takes as an answer, and far less than would end the stream.
_LONGEST_SENT = (2 << 20) + 1
# The columns in which the data sets that Assay reads keep their tests.
_TEST_COLUMNS = (
    "base_input",
    "ground_truth",
    "hidden_tests",
    "input_output",
    "official_tests",
    "private_test_cases",
    "private_tests",
    "public_test_cases",
    "public_tests",
    "reward_model",
    "test",
    "test_code",
    "test_list",
    "verification_info",
)
# What TRL passes beside the columns, and large columns that bear on no verdict.
_NOT_SENT = ("completion_ids", "environments", "incorrect_solutions", "trials")


class RewardError(RuntimeError):
    """A rollout could not be judged.

    This is raised and not returned as None, because TRL sums a None with the other rewards as zero.
    """


class RewardFunction:
    """Rewards each completion by the tests in its row, or else by the task in its `task_id` column.

    Whatever a completion does, it gets a number. A reward is None only where the row has no tests, or its
    task is at fault.
    """

    def __init__(
        self,
        client: Client | None = None,
        *,
        dataset: str = "",
        format: str = "",
        answer: Literal["reply", "code", "completion"] = "reply",
        partial: bool = False,
        limits: Limits | None = None,
        retries: int = 6,
        assurance: Literal["", "separate", "guarded"] = "",
        requirements: Sequence[str] = (),
    ) -> None:
        """
        client: by default, one of the server at ASSAY_SERVER.
        dataset: where every `task_id` is looked up. By default, only a row with no tests is, in humaneval.
        format: the format of the rows, where their columns mislead.
        answer: what a completion is: a raw reply, a whole module, or text that continues the task's starter.
        partial: reward the fraction of tests passed, and not 1 or 0.
        retries: how often to send again what a system failure left unjudged. The waits double from 1 s.
        assurance: the least that a pass may have. By default the task's own.
        requirements: further packages for the cells, as lines of a pip requirements file.
        """
        self.__name__ = "assay"
        self._client = client or Client()
        self._answer = answer
        self._partial = partial
        self._retries = retries
        self._shared = RewardRequest(
            dataset=DatasetSource(name=dataset, format=format),
            limits=limits,
            fail_fast=not partial,
            assurance=assurance,
            requirements=requirements,
        )

    @overload
    def __call__(self, *, solution_str: str, ground_truth: object, **more: Any) -> float: ...

    @overload
    def __call__(
        self, prompts: object = None, completions: Sequence[Completion] = (), **columns: Any
    ) -> list[float | None]: ...

    def __call__(
        self, prompts: object = None, completions: Sequence[Completion] = (), **columns: Any
    ) -> list[float | None] | float:
        """Takes TRL's call, for a batch, and verl's, for one rollout."""
        if "solution_str" in columns and not completions:
            row = verl_row(columns.get("ground_truth"), columns.get("extra_info"))
            return self.rewards([self.request(columns["solution_str"], row)])[0] or 0.0
        named = {"prompt": prompts, **columns}
        table = {
            name: values
            for name, values in named.items()
            if name not in _NOT_SENT and _is_column(values, len(completions))
        }
        rows = ({name: values[i] for name, values in table.items()} for i in range(len(completions)))
        return self.rewards([self.request(text, row) for text, row in zip(completions, rows, strict=True)])

    def rewards(self, requests: Sequence[RewardRequest | None]) -> list[float | None]:
        """Returns a reward for each of the requests that `request` made."""
        pending = {str(row): request for row, request in enumerate(requests) if request is not None}
        for name, request in pending.items():
            request.id = name
        rewards: list[float | None] = [None] * len(requests)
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
                    rewards[int(reply.id)] = self.reward(reply)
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

    def reward(self, reply: RewardResponse) -> float | None:
        if not reply.HasField("fraction_passed"):
            warnings.warn(f"a rollout gets no reward: {' '.join(reply.caveats)}", stacklevel=1)
            return None
        return reply.fraction_passed if self._partial else float(reply.verdict == Verdict.VERDICT_ACCEPTED)

    def request(self, completion: Completion, row: Mapping[str, Any]) -> RewardRequest | None:
        """Returns the request for a completion of a row, or None if the row has no tests."""
        request = RewardRequest()
        request.MergeFrom(self._shared)
        setattr(request, self._answer, _text(completion))
        tests, task_id = _plain(row.get("tests")), row.get("task_id")
        if tests and _is_python(tests):
            request.tests = tests if isinstance(tests, str) else "\n".join(tests)
            request.entry_point = row.get("entry_point") or ""
        elif tests:
            request.row = _json({"ground_truth": tests})
        elif task_id is not None and self._shared.dataset.name:
            request.task_id = str(task_id)
        elif any(row.get(name) is not None for name in _TEST_COLUMNS):
            request.row = _json(row)
        elif task_id is not None and not any(name in row for name in _TEST_COLUMNS):
            request.task_id = str(task_id)
        else:
            warnings.warn("a rollout gets no reward: its row has no tests and no task_id", stacklevel=1)
            return None
        return request


def verl_row(ground_truth: object, extra_info: object) -> dict[str, object]:
    """Returns the part of a training row that bears on a verdict. verl adds to `extra_info` as it goes."""
    extra = extra_info if isinstance(extra_info, Mapping) else {}
    kept = {name: extra[name] for name in ("reference", "solution") if name in extra}
    return {"reward_model": {"ground_truth": ground_truth}, "extra_info": kept}


def _is_column(values: Any, length: int) -> bool:
    is_list = hasattr(values, "__len__") and hasattr(values, "__getitem__")
    return is_list and not isinstance(values, (str, bytes, Mapping)) and len(values) == length


def _is_python(tests: Any) -> bool:
    """Tells source, or a list of asserts, from cases such as APPS's inputs and outputs."""
    if not isinstance(tests, str):
        return not isinstance(tests, Mapping) and all(isinstance(test, str) for test in tests)
    try:
        return not isinstance(json.loads(tests), (dict, list))
    except ValueError:
        return True


def _plain(value: Any) -> Any:
    """Returns numpy's arrays and numbers as Python's own."""
    return value.tolist() if hasattr(value, "tolist") else value


def _json(row: Mapping[str, Any]) -> str:
    return json.dumps(row, default=lambda value: _plain(value) if hasattr(value, "tolist") else str(value))


def _text(completion: Completion) -> str:
    """Returns a completion's text, or that of the last thing the assistant said in a conversation."""
    if not isinstance(completion, str):
        said = [turn.get("content") for turn in completion if turn.get("role", "assistant") == "assistant"]
        content = next(filter(None, reversed(said)), "")
        completion = content if isinstance(content, str) else "".join(p.get("text", "") for p in content)
    # A tokenizer can emit half a surrogate pair, which protobuf refuses.
    return completion[:_LONGEST_SENT].encode(errors="replace").decode()
