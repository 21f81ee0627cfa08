apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: refunds-ledger
spec:
  serviceName: refunds-ledger
  selector:
    matchLabels: { app.kubernetes.io/component: ledger }
  template:
    metadata:
      labels: { app.kubernetes.io/component: ledger }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: ledger
          image: artel
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          command: [tini, --, node, /opt/artel/examples/refunds/ledger.mjs]
          env:
            - { name: HOST, value: 0.0.0.0 }
            - { name: PORT, value: "8082" }
            - { name: LEDGER_FILE, value: /data/ledger.jsonl }
          envFrom:
            - secretRef: { name: refunds-payments }
          volumeMounts:
            - { name: data, mountPath: /data }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 1Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: refunds-ledger
spec:
  selector: { app.kubernetes.io/component: ledger }
  ports: [{ port: 8082 }]
