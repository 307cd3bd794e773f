# The image that cells run in on the Docker backend. Assay builds it on first use.
# BASE is any image with python3, 3.10 or later, on its PATH.
ARG BASE=python:3.11-slim
FROM ${BASE}

USER 0
# Slim images ship no bytecode, and a read-only root could never keep any.
RUN python3 -c "import compileall, os, re; compileall.compile_dir(os.path.dirname(os.__file__), quiet=2, workers=0, rx=re.compile('/(tests?|site-packages|idlelib|lib2to3)/'))"

COPY assay_cell /assay/assay_cell
RUN python3 -m compileall -q --invalidation-mode unchecked-hash /assay

USER 65534:65534
