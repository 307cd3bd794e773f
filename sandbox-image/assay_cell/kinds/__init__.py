"""The kinds of suite, by the name of their field in `Suite`.

Each has `plan`, which turns its body into parts once, and `run`, which runs one part against a candidate, or
`rule`, which judges answers that the code gave in a cell of its own, or both.
"""

from . import calls, files, statements, stdio

KINDS = {"files": files, "statements": statements, "calls": calls, "stdio": stdio}
