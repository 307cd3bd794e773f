"""Builds a project as `pip install -e` would, and keeps the wheel and what the build wrote in the project."""

from __future__ import annotations

import importlib
import importlib.metadata
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from email.parser import HeaderParser
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import environment
from .places import PRODUCTS, PROJECT, VENV, WHEEL, read_input

if TYPE_CHECKING:
    from ..contract import ProjectBuild, ProjectBuilt

_MAX_COMMITS = 10_000


def make_repository(description: str) -> None:
    """Give the tree a history with the same last tag, at the same distance."""
    found = re.fullmatch(r"(.+)-(\d+)-g[0-9a-f]+", description)
    tag, distance = (found[1], min(int(found[2]), _MAX_COMMITS)) if found else ("", 0)
    commit = "commit refs/heads/main\ncommitter Assay <> 946684800 +0000\ndata 0\n\n"
    history = commit + (f"reset refs/tags/{tag}\nfrom refs/heads/main\n\n" if tag else "") + commit * distance

    def git(*arguments: str, stdin: str = "") -> None:
        subprocess.run(
            ["git", "-c", "user.name=Assay", "-c", "user.email=", *arguments],
            input=stdin,
            text=True,
            check=True,
        )

    git("init", "--quiet")
    git("symbolic-ref", "HEAD", "refs/heads/main")
    git("fast-import", "--quiet", stdin=history)
    git("add", "--all")
    git("commit", "--quiet", "--amend", "--allow-empty", "--message", "The project")
    if tag:
        git("tag", "--force", "--annotate", "--message", tag, tag, f"HEAD~{distance}")


def list_files() -> dict[Path, int]:
    return {
        path: path.lstat().st_ctime_ns
        for path in PROJECT.rglob("*")
        if "__pycache__" not in path.parts and (path.is_symlink() or path.is_file())
    }


def is_installed(requirement: str) -> bool:
    try:
        return bool(importlib.metadata.distribution(re.split(r"[^\w.-]", requirement.strip())[0]))
    except importlib.metadata.PackageNotFoundError:
        return False


def call_backend(order: ProjectBuild) -> ProjectBuilt:
    sys.path[:0] = [str(PROJECT / folder) for folder in order.get("backend_path", ())]
    module, _, names = order["backend"].partition(":")
    backend: Any = importlib.import_module(module)
    for name in filter(None, names.split(".")):
        backend = getattr(backend, name)
    # Meson's editable wheel would build again at each import.
    kind = "editable" if hasattr(backend, "build_editable") and module != "mesonpy" else "wheel"
    if not order.get("has_needs"):
        needs: list[str] = getattr(backend, f"get_requires_for_build_{kind}", list)()
        if not all(map(is_installed, needs)):
            return {"needs": needs}
    folder = tempfile.mkdtemp()
    with zipfile.ZipFile(os.path.join(folder, getattr(backend, f"build_{kind}")(folder))) as wheel:
        for member in wheel.infolist():
            os.chmod(wheel.extract(member, WHEEL), member.external_attr >> 16 & 0o111 | 0o744)
    metadata = HeaderParser().parsestr(next(WHEEL.glob("*.dist-info/METADATA")).read_text(encoding="utf-8"))
    return {
        "name": metadata["Name"],
        "requires": metadata.get_all("Requires-Dist", []),
        "extras": metadata.get_all("Provides-Extra", []),
    }


def main() -> None:
    order: ProjectBuild = read_input()
    os.chdir(PROJECT)
    if sys.prefix == str(VENV):
        with open(3, "w", closefd=False) as report:
            json.dump(call_backend(order), report)
        return
    before = list_files()
    if "git_description" in order and shutil.which("git"):
        make_repository(order["git_description"])
    # The backend is a child, so that it finds the environment and may exit as it likes.
    command = [str(VENV / "bin/python"), "-I", sys.argv[0], "build"]
    status = subprocess.run(
        command, env=environment.create(), pass_fds=[3], stderr=subprocess.STDOUT
    ).returncode
    PRODUCTS.mkdir(parents=True, exist_ok=True)
    for path, changed in list_files().items():
        if before.get(path) != changed:
            copy = PRODUCTS / path.relative_to(PROJECT)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, copy, follow_symlinks=False)
    sys.exit(status)
