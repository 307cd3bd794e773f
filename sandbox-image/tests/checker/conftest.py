"""Puts assay_cell on the path, and sets how long the seeded tests run."""

import os
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[2]))


@pytest.fixture
def seeds():
    """ASSAY_FUZZ_SEEDS=100000 turns each seeded test into a long fuzzing run."""
    return range(int(os.environ.get("ASSAY_FUZZ_SEEDS", 300)))
