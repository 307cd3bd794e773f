"""Process 1 of a workshop: the jail in which builds, projects and other languages run.

It writes files, starts commands, holds them to their limits, and wipes the jail for the next job.
Every command is executed anew, so none inherits this process's memory.
"""
