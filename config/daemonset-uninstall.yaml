# Puts back the original limits on every node, and lifts the allowances and ceilings that outlast an agent.
#   kubectl delete daemonset wattmesh --cascade=foreground
#   kubectl apply -f config/daemonset-uninstall.yaml
#   kubectl rollout status daemonset wattmesh-uninstall
#   kubectl delete daemonset/wattmesh-uninstall configmap/wattmesh secret/wattmesh
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: wattmesh-uninstall
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: wattmesh-uninstall }
  template:
    metadata:
      labels: { app.kubernetes.io/name: wattmesh-uninstall }
    spec:
      nodeSelector: { kubernetes.io/os: linux }
      tolerations: [{ operator: Exists }]
      priorityClassName: system-node-critical
      # So that it also runs on a node whose pod network is broken.
      hostNetwork: true
      automountServiceAccountToken: false
      enableServiceLinks: false
      initContainers:
        # It fails, and is tried again, while an agent runs or a limit cannot be put back.
        - name: restore
          image: wattmesh:0.3.0
          args: [restore, --unbound]
          securityContext: { privileged: true, readOnlyRootFilesystem: true }
          volumeMounts:
            - { name: sys, mountPath: /sys }
            - { name: data, mountPath: /var/lib/wattmesh }
            - { name: run, mountPath: /run/wattmesh }
            - { name: config, mountPath: /etc/wattmesh, readOnly: true }
      containers:
        # A DaemonSet's pod may not end. One that is ready stands for a node that is restored.
        - name: done
          image: wattmesh:0.3.0
          command: [sleep, infinity]
          securityContext: { runAsUser: 65534, allowPrivilegeEscalation: false, readOnlyRootFilesystem: true }
      terminationGracePeriodSeconds: 1
      volumes:
        - { name: sys, hostPath: { path: /sys, type: Directory } }
        - { name: data, hostPath: { path: /var/lib/wattmesh, type: DirectoryOrCreate } }
        - { name: run, hostPath: { path: /run/wattmesh, type: DirectoryOrCreate } }
        - { name: config, configMap: { name: wattmesh, optional: true } }
