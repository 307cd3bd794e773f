# One image for every role. From the top of the checkout: docker build -f deploy/Dockerfile -t assay .
ARG GO=golang:1.26
# The native sandbox runs code with this image's python3.
ARG BASE=python:3.11-slim

FROM ${GO} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=0.1.0-dev
RUN CGO_ENABLED=0 go build -trimpath -o /assay \
    -ldflags "-s -w -X github.com/assay/assay/services/internal/version.release=${VERSION}" ./services/cmd/assay

FROM ${BASE}
# Slim images ship no bytecode, and a read-only root could never keep any.
# A tmpfs mounted on /data belongs to root, and takes this folder's mode.
RUN python3 -c "import compileall, os, re; compileall.compile_dir(os.path.dirname(os.__file__), quiet=2, rx=re.compile('/(tests?|idlelib|lib2to3)/'))" \
    && install -d -o 65532 -g 65532 -m 1777 /data
COPY --from=build /assay /usr/local/bin/assay
ENV ASSAY_HOME=/data PATH=/usr/local/bin:$PATH
USER 65532:65532
EXPOSE 8000 9000
ENTRYPOINT ["assay"]
CMD ["serve", "--http", ":8000", "--grpc", ":9000"]
