# examples/refunds on Kubernetes: the usual gateways and workers, and three services of its own.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../kubernetes, shop.yaml, payments.yaml, ledger.yaml]
images:
  # The same as in ../kubernetes.
  - { name: artel, newName: registry.example.com/artel, newTag: 0.1.0 }
configMapGenerator:
  - name: artel-settings
    behavior: merge
    literals: ["SHOP_URL=http://refunds-shop:8081", "LEDGER_URL=http://refunds-ledger:8082"]
  # The team is in the image.
  - name: artel-teams
    literals:
      - refunds.team.mjs=export { default } from "/opt/artel/examples/refunds/teams/refunds.team.mjs";
      - support.team.mjs=export { default } from "/opt/artel/examples/refunds/teams/support.team.mjs";
