"""The programs that a cell can run. Each module has a function `main(cell)`.

The warm parent imports every module here whose name does not start with an underscore.
"""
