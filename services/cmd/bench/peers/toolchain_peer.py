"""Builds and runs each sample of HumanEvalPack or MultiPL-E with its language's own commands.

The code and its tests are one file, as in those data sets' harnesses. PACKAGES names the folder that
toolchain_packages.sh filled.
"""

import glob
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import Row, read, score

PACKAGES = os.environ["PACKAGES"]
SECONDS = 15
CPP_HEADERS = "stdlib.h algorithm math.h stdio.h vector string climits cstring iostream"
GO_PACKAGES = "bytes crypto/md5 fmt math math/rand regexp sort strconv strings time testing"
TESTIFY = "github.com/stretchr/testify/assert"


def succeeds(name: str, source: str, *commands: str, silently: bool = False) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_text(source)
        for manifest in ("go.mod", "go.sum", "node_modules"):
            os.symlink(f"{PACKAGES}/{manifest}", f"{folder}/{manifest}")
        for command in commands:
            # The limits are on CPU time, so that a busy machine changes no verdict.
            limits = ["prlimit", f"--cpu={SECONDS}", f"--data={4 << 30}", "timeout", str(20 * SECONDS)]
            ran = subprocess.run(
                [*limits, *command.split()],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
            )
            if ran.returncode or (silently and ran.stderr):
                return False
    return True


def cpp(code: str, tests: str, is_pack: bool) -> bool:
    if is_pack:
        code = (
            "".join(f"#include <{header}>\n" for header in CPP_HEADERS.split())
            + "using namespace std;\n"
            + code
        )
    return succeeds(
        "a.cpp", code + tests, "g++ -std=c++17 a.cpp" + " -lcrypto" * ("openssl" in code), "./a.out"
    )


def go(code: str, tests: str, is_pack: bool) -> bool:
    source = re.sub(r"(?m)^package \w+", "", code + tests)
    bare = re.sub(r"//.*", "", source)
    known = [*GO_PACKAGES.split(), TESTIFY] if is_pack else ["fmt", "testing"]
    missing = (
        p for p in known if f'"{p}"' not in bare and re.search(rf"\b{os.path.basename(p)}\.[A-Z]", bare)
    )
    source = "package main\n" + "".join(f'import "{path}"\n' for path in missing) + source
    return succeeds("a_test.go", source, f"go test -vet=off -timeout {4 * SECONDS}s a_test.go")


def java(code: str, tests: str, is_pack: bool) -> bool:
    name = "Main" if is_pack else "Problem"
    # MultiPL-E's tests close the class, which most answers have done too.
    if not is_pack and code.count("{") <= code.count("}"):
        code = code[: code.rindex("}")]
    path = f"-cp .:{PACKAGES}/javatuples-1.2.jar"
    return succeeds(
        f"{name}.java", code + tests, f"javac -encoding UTF-8 {path} {name}.java", f"java -ea {path} {name}"
    )


def javascript(code: str, tests: str, is_pack: bool) -> bool:
    # A console.assert that fails only prints.
    return succeeds("a.js", code + tests, "node a.js", silently=is_pack)


def typescript(code: str, tests: str, _: bool) -> bool:
    return succeeds(
        "a.ts", code + tests, "node_modules/.bin/tsc --target esnext --strict false a.ts", "node a.js"
    )


def rust(code: str, tests: str, is_pack: bool) -> bool:
    build, crates = "rustc --edition 2021 a.rs", f"{PACKAGES}/target/debug/deps"
    if is_pack:
        build += f" --test -L {crates}"
        build += "".join(
            f" --extern {name}={glob.glob(f'{crates}/lib{name}-*.rlib')[0]}"
            for name in ("md5", "rand", "regex")
        )
    return succeeds("a.rs", code + tests, build, "./a")


TASKS = {task.get("task_id", task.get("name")): task for task in read(sys.argv[2])}
RUN = {run.__name__: run for run in (cpp, go, java, javascript, typescript, rust)}[
    os.environ["LANGUAGE_NAME"]
]


def passes(sample: Row) -> bool:
    task = TASKS[sample["task_id"]]
    # MultiPL-E's tests begin with the function's last brace, which a whole answer has.
    tests = task.get("test") or task["tests"].strip().removeprefix("}")
    return RUN(sample["solution"] + "\n", tests, "test" in task)


score(passes)
