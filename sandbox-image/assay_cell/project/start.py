"""The script that every command starts with. It runs the `main` of the module that its argument names."""

import importlib
import os
import sys

if __name__ == "__main__":
    sys.path.append(os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__)))))
    importlib.import_module("assay_cell.project." + sys.argv.pop(1)).main()
