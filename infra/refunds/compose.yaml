# examples/refunds, in containers.
name: refunds
include: [../kafka/compose.yaml]

x-artel: &artel
  build: { context: ../.., dockerfile: infra/Dockerfile }
  restart: unless-stopped
  cap_drop: [ALL]

x-teams: &teams /opt/artel/examples/refunds/teams
x-token: &token ${ARTEL_TOKEN:?Set ARTEL_TOKEN to a long random text}
x-key: &key ${PAYMENT_KEY:?Set PAYMENT_KEY to a long random text}

services:
  shop:
    <<: *artel
    entrypoint: [tini, --, node, /opt/artel/examples/refunds/shop.mjs]
    environment: { HOST: 0.0.0.0, PORT: "8081", ARTEL_SERVER: "http://gateway:8080", ARTEL_TOKEN: *token }
    ports: ["127.0.0.1:8081:8081"]

  gateway:
    <<: *artel
    command: [gateway, --kafka, "kafka:9092", --teams, *teams, --host, 0.0.0.0, --port, "8080"]
    environment: { ARTEL_TOKEN: *token }
    ports: ["127.0.0.1:8080:8080"]
    volumes: [workspaces:/workspaces]

  worker:
    <<: *artel
    command: [worker, --kafka, "kafka:9092", --teams, *teams]
    environment: { SHOP_URL: "http://shop:8081", LEDGER_URL: "http://ledger:8082" }
    volumes: [workspaces:/workspaces]

  payments:
    <<: *artel
    command: [worker, --kafka, "kafka:9092", --teams, *teams, --queue, payments]
    environment: { LEDGER_URL: "http://ledger:8082", PAYMENT_KEY: *key }

  ledger:
    <<: *artel
    entrypoint: [tini, --, node, /opt/artel/examples/refunds/ledger.mjs]
    environment: { HOST: 0.0.0.0, PORT: "8082", LEDGER_FILE: /data/ledger.jsonl, PAYMENT_KEY: *key }
    ports: ["127.0.0.1:8082:8082"]
    volumes: [ledger:/data]

volumes:
  workspaces:
  ledger:
