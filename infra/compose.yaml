# Kafka, a gateway, two workers and Jaeger on one machine. See docs/operations.md.
#   ARTEL_TOKEN=... ARTEL_TEAMS=$PWD/teams docker compose -f infra/compose.yaml up --build
name: artel
include: [kafka/compose.yaml]

x-artel: &artel
  build: { context: .., dockerfile: infra/Dockerfile }
  restart: unless-stopped
  cap_drop: [ALL]
  depends_on:
    kafka: { condition: service_healthy }
  healthcheck:
    test: [CMD, node, -e, "fetch('http://127.0.0.1:8080/readyz').then((reply) => process.exit(reply.ok ? 0 : 1))"]
    interval: 10s
    start_period: 60s

x-teams: &teams ${ARTEL_TEAMS:?Set ARTEL_TEAMS to the absolute path of your folder of team files}:/teams:ro

services:
  gateway:
    <<: *artel
    command: [gateway, --kafka, "kafka:9092", --teams, /teams, --host, 0.0.0.0, --port, "8080"]
    environment:
      ARTEL_TOKEN: ${ARTEL_TOKEN:?Set ARTEL_TOKEN to a long random text}
      ARTEL_MODEL:
      OTEL_EXPORTER_OTLP_ENDPOINT: http://jaeger:4318
    ports: ["127.0.0.1:8080:8080"]
    volumes: [*teams, workspaces:/workspaces, gateway:/data]

  worker:
    <<: *artel
    command: [worker, --kafka, "kafka:9092", --teams, /teams, --port, "8080"]
    deploy: { replicas: 2 }
    # A little more than --drain-seconds.
    stop_grace_period: 330s
    environment:
      ANTHROPIC_API_KEY:
      ANTHROPIC_BASE_URL:
      GEMINI_API_KEY:
      OPENAI_API_KEY:
      OPENAI_BASE_URL:
      OLLAMA_HOST:
      OTEL_EXPORTER_OTLP_ENDPOINT: http://jaeger:4318
    volumes: [*teams, workspaces:/workspaces]

  jaeger:
    image: jaegertracing/jaeger:2.12.0
    restart: unless-stopped
    ports: ["127.0.0.1:16686:16686"]

volumes:
  gateway:
  workspaces:
