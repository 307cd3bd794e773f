"""Runs each kind of test in a checker cell, and serves the code from a candidate cell."""
