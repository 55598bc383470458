# An idle pod on every node, in which `inquest collect --root /host` can run. Replace the image's
# name; docs/pods.md has the commands.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: inquest
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: inquest}
  template:
    metadata:
      labels: {app.kubernetes.io/name: inquest}
      annotations:
        # The default profile hides who owns a socket. The field for this needs Kubernetes 1.30.
        container.apparmor.security.beta.kubernetes.io/inquest: unconfined
    spec:
      hostNetwork: true
      hostPID: true
      automountServiceAccountToken: false
      nodeSelector: {kubernetes.io/os: linux}
      tolerations:
        - operator: Exists
      containers:
        - name: inquest
          image: IMAGE
          args: [idle]
          # With no request, a full node still takes the pod, and evicts nothing for it.
          resources:
            requests: {memory: "0"}
            limits: {memory: 512Mi}
          securityContext:
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL], add: [DAC_OVERRIDE, SYS_PTRACE]}
            seLinuxOptions: {type: spc_t}
          volumeMounts:
            # Without the propagation, the pod would hold on to volumes that the node unmounts.
            - {name: host, mountPath: /host, readOnly: true, mountPropagation: HostToContainer}
      volumes:
        - name: host
          hostPath: {path: /}
