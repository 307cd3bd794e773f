"""Client for Assay. The subpackages are generated from the protos; these names are the short way in."""

from assay.client import Client
from assay.core.v1.core_pb2 import FailureKind, Limits, Verdict
from assay.orchestrator.v1.reward_pb2 import RewardRequest, RewardResponse
from assay.reward import RewardError, RewardFunction

__all__ = [
    "Client",
    "FailureKind",
    "Limits",
    "RewardError",
    "RewardFunction",
    "RewardRequest",
    "RewardResponse",
    "Verdict",
]
