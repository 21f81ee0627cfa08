# A StatefulSet, so that a gateway that restarts keeps its projection and reads only what is new.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: artel-gateway
spec:
  replicas: 2
  serviceName: artel-gateway
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app.kubernetes.io/component: gateway }
  template:
    metadata:
      labels: { app.kubernetes.io/component: gateway }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: gateway
          image: artel
          args:
            [
              gateway,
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
            - secretRef: { name: artel-gateway }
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
            requests: { cpu: 250m, memory: 256Mi }
            limits: { memory: 1Gi }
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
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 20Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: artel-gateway
spec:
  selector: { app.kubernetes.io/component: gateway }
  ports:
    - { name: http, port: 8080, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: artel-gateway
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/component: gateway }
