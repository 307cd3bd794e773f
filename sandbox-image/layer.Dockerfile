# A workshop's image with one cached folder: an environment, fetched packages or a build.
ARG IMAGE
FROM ${IMAGE}

ARG PLACE
ADD layer.tar ${PLACE}/
