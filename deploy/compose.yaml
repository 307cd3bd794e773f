# The seven services and PostgreSQL on one host. See docs/deployment.md.
name: assay

x-container: &container
  image: ${ASSAY_IMAGE:-assay}
  pull_policy: never
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  tmpfs: [/tmp, "/data:mode=1777"]

x-role: &role
  <<: *container
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    certs: {condition: service_completed_successfully}
    migrate: {condition: service_completed_successfully}
  healthcheck:
    test:
      - CMD
      - python3
      - -c
      - |
        import os, ssl, urllib.request
        if "ASSAY_TLS_CERT" in os.environ:
            urllib.request.urlopen("https://localhost:8000/healthz", context=ssl.create_default_context(cafile="/certs/ca.crt"))
        else:
            urllib.request.urlopen("http://localhost:8000/healthz")
    interval: 10s
    # The sandbox builds its image on first use.
    start_period: 5m

# A name with no value is taken from deploy/.env or the shell. Each role lists its own, so that no key strays.
x-mesh: &mesh
  ASSAY_SERVICE_CERTS: /certs
  ASSAY_ORCHESTRATOR_ADDR: orchestrator:9000
  ASSAY_GENERATOR_ADDR: generator:9000
  ASSAY_VERIFIER_ADDR: verifier:9000
  ASSAY_SANDBOX_ADDR: sandbox:9000
  ASSAY_JUDGE_ADDR: judge:9000
  ASSAY_EVIDENCE_ADDR: evidence:9000
  ASSAY_PEER_WAIT:
  ASSAY_SHUTDOWN_GRACE:
  ASSAY_ALLOWED_HOSTS:
  ASSAY_MAX_REQUEST_MIB:
  ASSAY_RATE_LIMIT:
  ASSAY_MAX_CALLS:
  ASSAY_LOG_LEVEL:
  ASSAY_LOG_FORMAT:
  ASSAY_TRACE_RATIO:
  OTEL_EXPORTER_OTLP_ENDPOINT:

x-public: &public
  ASSAY_API_KEYS:
  ASSAY_ALLOW_UNAUTHENTICATED:
  ASSAY_TLS_CERT: /certs/public.crt
  ASSAY_TLS_KEY: /certs/public.key

x-database: &database
  ASSAY_DATABASE_URL: postgres://assay@postgres/assay
  PGPASSWORD: ${POSTGRES_PASSWORD:-}

services:
  gateway:
    <<: *role
    command: serve gateway --http :8000
    environment:
      <<: [*mesh, *public]
    volumes: ["gateway-certs:/certs:ro"]
    networks: [front]
    ports: ["${ASSAY_BIND:-127.0.0.1}:8000:8000"]

  orchestrator:
    <<: *role
    command: serve orchestrator --http :8000 --grpc :9000
    environment:
      <<: [*mesh, *public, *database]
      VERIFICATION_CANDIDATES:
      MAX_REPAIR_ATTEMPTS:
      ASSAY_QUEUE_LIMIT:
      ASSAY_RUN_WORKERS:
    volumes: ["orchestrator-certs:/certs:ro"]
    networks: [front, core, data]
    ports: ["${ASSAY_BIND:-127.0.0.1}:9000:9000"]

  generator:
    <<: *role
    command: serve generator --http :8000 --grpc :9000
    environment:
      <<: *mesh
      LLM_MODEL:
      LLM_BASE_URL:
      LLM_API_KEY:
      LLM_COMMAND:
      LLM_REASONING_EFFORT:
      LLM_EXTRA_BODY:
      LLM_MAX_TOKENS_FIELD:
      LLM_OMIT:
      LLM_REQUESTS_PER_MINUTE:
      LLM_TOKENS_PER_MINUTE:
      LLM_CONCURRENT_CALLS:
      LLM_MAX_TOKENS:
      LLM_TEMPERATURE:
      LLM_TIMEOUT:
      LLM_MAX_ATTEMPTS:
      LLM_MAX_WAIT:
      LLM_COMMAND_TIMEOUT:
      REVIEW_MODEL:
      REVIEW_BASE_URL:
      REVIEW_API_KEY:
      REVIEW_COMMAND:
      REVIEW_REASONING_EFFORT:
      REVIEW_EXTRA_BODY:
      REVIEW_MAX_TOKENS_FIELD:
      REVIEW_OMIT:
      REVIEW_REQUESTS_PER_MINUTE:
      REVIEW_TOKENS_PER_MINUTE:
      REVIEW_CONCURRENT_CALLS:
      ASSAY_PRICES:
    volumes: ["generator-certs:/certs:ro"]
    networks: [core, models]
    extra_hosts: ["host.docker.internal:host-gateway"]

  verifier:
    <<: *role
    command: serve verifier --http :8000 --grpc :9000
    environment:
      <<: *mesh
      ASSAY_DATASETS_DIR:
      HUMANEVAL_CACHE_PATH:
      HF_ENDPOINT:
      HF_TOKEN:
      ASSAY_EXTERNAL_VERIFIERS:
    volumes: ["verifier-certs:/certs:ro"]
    networks: [core, cells]

  sandbox:
    <<: *role
    command: serve sandbox --http :8000 --grpc :9000
    environment:
      <<: *mesh
      ASSAY_SANDBOX: docker
      ASSAY_DOCKER_BASE:
      ASSAY_SANDBOX_SLOTS:
      ASSAY_SANDBOX_QUEUE:
      ASSAY_SANDBOX_CGROUPS:
      PIP_INDEX_URL:
      PIP_EXTRA_INDEX_URL:
      PIP_TRUSTED_HOST:
      PIP_FIND_LINKS:
      PIP_NO_INDEX:
      PIP_CERT:
      PIP_PROXY:
    # The socket belongs to root, and whoever holds it commands the host whatever their user.
    user: "0"
    volumes:
      - sandbox-certs:/certs:ro
      - ${ASSAY_DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock
    networks: [cells]
    extra_hosts: ["host.docker.internal:host-gateway"]

  judge:
    <<: *role
    command: serve judge --http :8000 --grpc :9000
    environment: *mesh
    volumes: ["judge-certs:/certs:ro"]
    networks: [core]

  evidence:
    <<: *role
    command: serve evidence --http :8000 --grpc :9000
    environment:
      <<: [*mesh, *database]
    volumes: ["evidence-certs:/certs:ro"]
    networks: [core, data]

  postgres:
    image: ${POSTGRES_IMAGE:-postgres:17}
    restart: unless-stopped
    environment:
      POSTGRES_USER: assay
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [data]
    healthcheck:
      test: [CMD, pg_isready, --host, localhost, --username, assay]
      interval: 2s
      retries: 30

  migrate:
    <<: *container
    command: migrate
    environment: *database
    networks: [data]
    depends_on:
      postgres: {condition: service_healthy}

  # Renews the certificates at every start, and gives each role its own and no other.
  certs:
    <<: *container
    build: {context: .., dockerfile: deploy/Dockerfile}
    user: "0"
    network_mode: none
    entrypoint: [sh, -euc]
    command:
      - |
        assay certs /authority --host '${ASSAY_PUBLIC_HOST:-localhost}'
        cd /authority
        for role in $$(ls /roles); do install -m 444 ca.crt $$role.crt $$role.key /roles/$$role; done
        for role in gateway orchestrator; do install -m 444 public.crt public.key /roles/$$role; done
    volumes:
      - authority:/authority
      - gateway-certs:/roles/gateway
      - orchestrator-certs:/roles/orchestrator
      - generator-certs:/roles/generator
      - verifier-certs:/roles/verifier
      - sandbox-certs:/roles/sandbox
      - judge-certs:/roles/judge
      - evidence-certs:/roles/evidence

networks:
  front:
  core: {internal: true}
  data: {internal: true}
  # These two reach out: for models, and for data sets and packages.
  models:
  cells:

volumes:
  postgres:
  authority:
  gateway-certs:
  orchestrator-certs:
  generator-certs:
  verifier-certs:
  sandbox-certs:
  judge-certs:
  evidence-certs:
