"""The value channel between a checker cell and a candidate cell.

A message is JSON. Scalars stand for themselves, and every other value is a node, `[tag, ...]`.
The set of tags is closed, and reading a message runs none of the sender's code.
"""
