# The sandbox's image with a set of requirements, which the host's pip has unpacked.
ARG IMAGE
FROM ${IMAGE}

USER 0
COPY packages /packages
# Some packages ship files that are not meant to compile.
RUN python3 -m compileall -qq -j 0 --invalidation-mode unchecked-hash /packages || true

USER 65534:65534
