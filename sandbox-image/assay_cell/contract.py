"""Generated from proto/assay/cell/v1 by `make generate`. Import it only for type checking."""

from __future__ import annotations

from typing import TypedDict


class Preparation(TypedDict, total=False):
    suite: Suite
    paths: list[str]
    sizes: list[int]
    compiles: bool


class PlanSummary(TypedDict, total=False):
    error: str
    python: int
    count: int
    needs_pytest: bool
    needs_files: bool
    flaw: str
    is_plain: bool
    impure_tests: list[int]
    shares_process: bool
    vacuity: list[str]
    imports: list[str]
    table: Table


class Table(TypedDict, total=False):
    function: str
    rows: list[Row]
    is_script: bool
    noun: str


class Row(TypedDict, total=False):
    relation: str
    call: str
    expected: str
    tolerance: float
    seconds: float
    name: str
    source: str
    message: str
    id: str
    line: int
    goes_on: bool


class Questions(TypedDict, total=False):
    layout: Layout
    sizes: list[int]
    function: str
    entry: str
    names: list[str]
    output_bytes: int


class Appeal(TypedDict, total=False):
    job: Job
    tests: list[int]
    sizes: list[int]


class Layout(TypedDict, total=False):
    named: bool
    modules: list[str]
    roots: list[str]
    main: str
    entry: str
    prelude: str


class Job(TypedDict, total=False):
    layout: Layout
    python: int
    fail_fast: bool
    full_detail: bool
    digests: bool
    seconds: float
    timeout_budget: float
    only: list[int]
    source: str
    ids: bool
    replaced_modules: list[str]


class Report(TypedDict, total=False):
    stale: bool
    outcomes: str
    cause: str
    builtin: str
    message: str
    tests: list[TestDetail]
    truncated: bool
    caveats: list[str]
    digests: str
    unsendable_value: bool
    ids: list[str]
    missing_module: str
    task_fault: str


class ProjectBuild(TypedDict, total=False):
    backend: str
    backend_path: list[str]
    git_description: str
    has_needs: bool


class ProjectBuilt(TypedDict, total=False):
    needs: list[str]
    name: str
    requires: list[str]
    extras: list[str]


class ProjectLaunch(TypedDict, total=False):
    arguments: list[str]
    command: str
    bare: bool
    system_packages: bool
    tests: list[str]
    watched: list[str]
    warm: bool


class ProjectEvent(TypedDict, total=False):
    began: bool
    ended: bool
    listed: list[ProjectTest]
    started: str
    finished: ProjectTest
    seen: str
    canary_passed: bool


class Suite(TypedDict, total=False):
    name: str
    visibility: str
    entry_point: str
    setup: str
    limits: Limits
    requirements: list[str]
    files: TestFiles
    statements: Statements
    calls: Calls
    stdio: Stdio
    assurance: str
    prelude: str
    language: str
    closes_code: bool


class TestDetail(TypedDict, total=False):
    index: int
    name: str
    outcome: str
    input: str
    expected: str
    actual: str
    message: str
    id: str
    file: str
    line: int


class ProjectTest(TypedDict, total=False):
    id: str
    outcome: str
    file: str
    message: str
    seconds: float
    title: str


class Limits(TypedDict, total=False):
    cpu_seconds: float
    wall_seconds: float
    memory_mib: int
    processes: int
    disk_mib: int
    output_kib: int


class TestFiles(TypedDict, total=False):
    files: list[File]
    style: str
    follow_code: bool


class Statements(TypedDict, total=False):
    tests: list[str]
    weights: list[int]
    seconds_each: float


class Calls(TypedDict, total=False):
    arguments: list[str]
    reference: str
    oracle: str
    seconds_each: float
    reference_factor: float


class Stdio(TypedDict, total=False):
    cases: list[StdioCase]
    comparison: str
    tolerance: float
    checker: str
    seconds_each: float
    ignore_case: bool


class File(TypedDict, total=False):
    path: str
    content: str


class StdioCase(TypedDict, total=False):
    stdin: str
    stdout: str
