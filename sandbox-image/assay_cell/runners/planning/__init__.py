"""Turns a suite into a plan, once, so that running it again needs no parsing."""
