"""What stands between the code and its tests when they share a process.

The guards stop every known trick. Code that is written against them could still forge a pass, which
is why such a verdict is `guarded` and not `separate`.
"""
