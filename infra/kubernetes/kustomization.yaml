# Gateways and workers for a Kafka cluster that you already have. See docs/operations.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [workspaces.yaml, gateway.yaml, worker.yaml]
labels:
  - pairs: { app.kubernetes.io/name: artel }
    includeSelectors: true
images:
  # Build infra/Dockerfile, push it, and name it here.
  - { name: artel, newName: registry.example.com/artel, newTag: 0.1.0 }
configMapGenerator:
  - name: artel-settings
    literals:
      - KAFKA_BROKERS=kafka:9092
      - KAFKA_PREFIX=artel
