# What the OpenAPI document says beyond the protos.
openapiOptions:
  file:
    - file: assay/orchestrator/v1/run.proto
      option:
        info:
          title: Assay
          version: v1
          description: Verifies AI-written code. Fields are snake_case, and every error has a gRPC `code` and a `message`.
          license: {name: MIT}
        securityDefinitions:
          security:
            key:
              type: TYPE_API_KEY
              in: IN_HEADER
              name: Authorization
              description: "`Bearer KEY`, where the server has ASSAY_API_KEYS."
        security:
          - securityRequirement: {key: {}}
