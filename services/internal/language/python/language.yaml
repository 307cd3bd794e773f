# Python runs in warm cells, by sandbox-image/assay_cell, so this says little.
title: Python
aliases: [py, python3, py3]
endings: [.py]
toolchain:
  version: [python3, --version]
  debian: [python3]
