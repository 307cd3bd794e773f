"""The warm parent: process 1 of a jail, which forks one cell at a time and cleans up after it.

A jail is a set of namespaces on the native backend and a container on Docker. The same code runs
in both. Whatever a cell could change is ended, wiped or forbidden before the next one starts.

This code runs twice for every sample, and each page of memory that it touches after a fork costs
a fault. So it imports C modules where they will do, and keeps its usual path short.
"""
