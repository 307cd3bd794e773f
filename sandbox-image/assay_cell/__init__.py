"""The Python that runs inside Assay's cells."""
