"""The programs that a cell can run. Each module has a function `main(cell)`.

The warm parent imports every module here whose name does not start with an underscore.
"""

# Programs that a peer never runs. Its parent starts and forks sooner without them.
MAIN_ONLY = ("checker", "observe", "outline", "prepare", "rule")
