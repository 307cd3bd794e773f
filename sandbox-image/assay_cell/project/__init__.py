"""Builds a Python project and runs its own tests, in a workshop.

A project may name a Python as old as 3.8, so only `watching` uses anything newer.
"""
