apiVersion: apps/v1
kind: Deployment
metadata:
  name: refunds-shop
spec:
  selector:
    matchLabels: { app.kubernetes.io/component: shop }
  template:
    metadata:
      labels: { app.kubernetes.io/component: shop }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: shop
          image: artel
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          command: [tini, --, node, /opt/artel/examples/refunds/shop.mjs]
          env:
            - { name: HOST, value: 0.0.0.0 }
            - { name: PORT, value: "8081" }
            - { name: ARTEL_SERVER, value: "http://artel-gateway:8080" }
            - name: ARTEL_TOKEN
              valueFrom: { secretKeyRef: { name: artel-gateway, key: ARTEL_TOKEN } }
---
apiVersion: v1
kind: Service
metadata:
  name: refunds-shop
spec:
  selector: { app.kubernetes.io/component: shop }
  ports: [{ port: 8081 }]
