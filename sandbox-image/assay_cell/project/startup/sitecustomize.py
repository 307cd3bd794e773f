"""Python imports this as it starts, under a command of the user's."""

import os

if "ASSAY_REPORT" in os.environ:
    from assay_cell.project import unittest_hook

    unittest_hook.install()
