"""Where the Verifier puts things in a project's workshop."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

PROJECT = Path("/work/project")
# The base's versions of the files that a patch changes.
BASE = Path("/work/base")
ASSAY = Path("/work/assay")
VENV = Path("/work/venv")
SITE = VENV / f"lib/python{sys.version_info[0]}.{sys.version_info[1]}/site-packages"
# What the build leaves: the unpacked wheel, and the files that it wrote in the project.
WHEEL, PRODUCTS = Path("/work/built/wheel"), Path("/work/built/products")
PACKAGES = Path("/layers/packages")
BYTECODE = Path("/layers/bytecode")


def read_input() -> Any:
    return json.loads((ASSAY / "input.json").read_bytes())
