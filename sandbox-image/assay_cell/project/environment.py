"""Makes the virtual environment that a build, or the tests, run in."""

from __future__ import annotations

import configparser
import os
import re
import shutil
import venv
from pathlib import Path

from .places import PACKAGES, SITE, VENV, WHEEL

_PYTHON = VENV / "bin/python"
_SCRIPT = """#!{python}
import sys
from {module} import {head}
if __name__ == "__main__":
    sys.exit({name}())
"""


def create(system_packages: bool = False) -> dict[str, str]:
    """Install the project's wheel, if any, and the fetched packages. Return the variables for them."""
    venv.EnvBuilder(symlinks=True, system_site_packages=system_packages).create(VENV)
    if WHEEL.is_dir():
        _install_wheel()
    # A test dependency may itself depend on the project, and so have brought its last release.
    own = {_distribution(folder) for folder in SITE.glob("*.dist-info")}
    released = {
        line.partition(",")[0].partition("/")[0]
        for folder in PACKAGES.glob("*.dist-info")
        if _distribution(folder) in own
        for line in (folder / "RECORD").read_text().splitlines()
    }
    for entry in PACKAGES.glob("*"):
        if entry.name not in {"bin", *released} and not (SITE / entry.name).exists():
            (SITE / entry.name).symlink_to(entry)
    for folder in SITE.glob("*.dist-info"):
        _write_scripts(folder)
    for program in PACKAGES.glob("bin/*"):
        _install_program(program)
    return {**os.environ, "VIRTUAL_ENV": str(VENV), "PATH": f"{VENV}/bin:{os.environ['PATH']}"}


def _distribution(folder: Path) -> str:
    return re.sub(r"[._]+", "_", folder.name.partition("-")[0]).lower()


def _install_wheel() -> None:
    shutil.copytree(WHEEL, SITE, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.data"))
    for part in WHEEL.glob("*.data/*"):
        if part.name == "scripts":
            for program in part.iterdir():
                _install_program(program)
        else:
            shutil.copytree(part, SITE if part.name.endswith("lib") else VENV, dirs_exist_ok=True)


def entry_points(distribution: Path, group: str) -> dict[str, str]:
    parser = configparser.ConfigParser(delimiters=("=",), interpolation=None, strict=False)
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    parser.read(distribution / "entry_points.txt", encoding="utf-8")
    return dict(parser[group]) if group in parser else {}


def _write_scripts(distribution: Path) -> None:
    for script, target in entry_points(distribution, "console_scripts").items():
        module, _, name = (part.strip() for part in target.partition("[")[0].partition(":"))
        text = _SCRIPT.format(python=_PYTHON, module=module, head=name.partition(".")[0], name=name)
        _write_program(script, text.encode())


def _install_program(program: Path) -> None:
    if program.is_file() and not (VENV / "bin" / program.name).exists():
        content = re.sub(rb"\A#!.*python.*", b"#!" + bytes(_PYTHON), program.read_bytes(), count=1)
        _write_program(program.name, content)


def _write_program(name: str, content: bytes) -> None:
    path = VENV / "bin" / os.path.basename(name)
    if not path.exists():
        path.write_bytes(content)
        path.chmod(0o755)
