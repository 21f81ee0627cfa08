# The only pods that can pay. They need no shared volume.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: refunds-payments
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/component: payments }
  template:
    metadata:
      labels: { app.kubernetes.io/component: payments }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: payments
          image: artel
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          args: [worker, --kafka, $(KAFKA_BROKERS), --prefix, $(KAFKA_PREFIX), --teams, /teams, --queue, payments]
          envFrom:
            - configMapRef: { name: artel-settings }
            - secretRef: { name: refunds-payments }
          volumeMounts:
            - { name: teams, mountPath: /teams, readOnly: true }
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: teams, configMap: { name: artel-teams } }
        - { name: data, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
