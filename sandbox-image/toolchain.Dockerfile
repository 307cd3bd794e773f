# The sandbox's image with one language's toolchain, from Debian's packages unless the base has it.
ARG IMAGE
FROM ${IMAGE}

USER 0
ARG PROGRAMS
ARG PACKAGES
RUN for program in $PROGRAMS; do command -v "$program" || missing=1; done; \
    [ -z "$missing" ] || { apt-get update && apt-get install -y --no-install-recommends $PACKAGES && rm -r /var/lib/apt/lists; }

USER 65534:65534
