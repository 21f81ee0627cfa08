apiVersion: apps/v1
kind: Deployment
metadata:
  name: artel-worker
spec:
  # More workers than partitions (12 by default) only stand by.
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/component: worker }
  template:
    metadata:
      labels: { app.kubernetes.io/component: worker }
    spec:
      # A little more than --drain-seconds.
      terminationGracePeriodSeconds: 330
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: worker
          image: artel
          args:
            [
              worker,
              --kafka,
              $(KAFKA_BROKERS),
              --prefix,
              $(KAFKA_PREFIX),
              --teams,
              /teams,
              --host,
              0.0.0.0,
              --port,
              "8080",
            ]
          envFrom:
            - configMapRef: { name: artel-settings }
            - secretRef: { name: artel-worker }
          ports:
            - { name: http, containerPort: 8080 }
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          resources:
            requests: { cpu: 500m, memory: 512Mi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: teams, mountPath: /teams, readOnly: true }
            - { name: workspaces, mountPath: /workspaces }
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: teams, configMap: { name: artel-teams } }
        - { name: workspaces, persistentVolumeClaim: { claimName: artel-workspaces } }
        - { name: tmp, emptyDir: {} }
        - { name: data, emptyDir: {} }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: artel-worker
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/component: worker }
