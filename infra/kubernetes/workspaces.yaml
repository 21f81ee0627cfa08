# Every gateway and worker mounts this at the same path, since a run records where its workspace is.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: artel-workspaces
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: { storage: 20Gi }
