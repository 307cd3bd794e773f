"""Installs a built project, and starts its tests."""

from __future__ import annotations

import os
import re
import select
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from . import environment
from .channel import VARIABLE, Channel
from .places import ASSAY, BYTECODE, PACKAGES, PRODUCTS, PROJECT, SITE, VENV, WHEEL, read_input

if TYPE_CHECKING:
    from ..contract import ProjectLaunch

# A build that writes one of these would have a say in the tests.
_SETTINGS = re.compile(r"conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|setup\.cfg|pyproject\.toml|.*\.pyc")
_STARTUP = ("sitecustomize", "usercustomize")


def copy_products(tests: set[str], channel: Channel) -> None:
    for product in PRODUCTS.rglob("*"):
        name = product.relative_to(PRODUCTS)
        target = PROJECT / name
        if product.is_dir() and not product.is_symlink():
            continue
        is_metadata = name.parent.suffix == ".egg-info"
        if (str(name) in tests and not is_metadata) or _SETTINGS.fullmatch(name.name):
            channel.see(f"the build writes {name}")
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        target.unlink(missing_ok=True)
        shutil.copy2(product, target, follow_symlinks=False)


def find_hooks() -> Iterator[str]:
    """Name the project's code that runs, or is imported, though no test asks for it."""
    for distribution in WHEEL.glob("*.dist-info"):
        for target in environment.entry_points(distribution, "pytest11").values():
            yield f"the project installs {target} as a plugin of pytest"
    for file in WHEEL.rglob("*.pth"):
        for line in file.read_text(errors="replace").splitlines():
            if line.startswith(("import ", "import\t")):
                # Such a line holds the project's version.
                line = re.sub(r"__editable__\w+", "__editable__", line)
                yield f"the project runs this when Python starts: {line[:200]}"
    taken = {*getattr(sys, "stdlib_module_names", ()), *_STARTUP}
    taken.update(entry.name.partition(".")[0] for entry in PACKAGES.glob("*") if "-" not in entry.name)
    for folder in (PROJECT, PROJECT / "src", WHEEL):
        for entry in folder.glob("*"):
            name = entry.name.partition(".")[0]
            if name in taken and (entry.suffix in (".py", ".so") or (entry / "__init__.py").exists()):
                yield f"the project has a module of its own named {name}"


def run_command(command: str, variables: dict[str, str]) -> None:
    """Run a user's command, and pass on its runners' reports. They may have lost descriptor 3."""
    pipe = str(ASSAY / "report")
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDWR)
    paths = [str(Path(__file__).parent / "startup"), str(ASSAY), variables.get("PYTHONPATH", "")]
    plugins = ["assay_cell.project.pytest_plugin", variables.get("PYTEST_PLUGINS", "")]
    variables = {
        **variables,
        VARIABLE: pipe,
        "PYTHONPATH": ":".join(filter(None, paths)),
        "PYTEST_PLUGINS": ",".join(filter(None, plugins)),
    }
    process = subprocess.Popen(["sh", "-c", command], env=variables)
    with open(3, "wb", closefd=False) as report:
        while (status := process.poll()) is None or select.select([reader], [], [], 0)[0]:
            if select.select([reader], [], [], 0.05)[0]:
                report.write(os.read(reader, 1 << 16))
                report.flush()
    sys.exit(status)


def main() -> None:
    order: ProjectLaunch = read_input()
    os.chdir(PROJECT)
    variables = dict(os.environ)
    if not order.get("bare"):
        variables = environment.create(order.get("system_packages", False))
        if not WHEEL.is_dir() and (PROJECT / "src").is_dir():
            (SITE / "project.pth").write_text(f"{PROJECT}/src\n")
        channel = Channel(3)
        copy_products(set(order.get("tests", ())), channel)
        for hook in find_hooks():
            channel.see(hook)
        if (BYTECODE / "project").is_dir():
            shutil.copytree(BYTECODE / "project", PROJECT, dirs_exist_ok=True)
    if "command" in order:
        run_command(order["command"], variables)
    python = str(VENV / "bin/python")
    os.execve(python, [python, sys.argv[0], "run_pytest"], {**variables, VARIABLE: "3"})
