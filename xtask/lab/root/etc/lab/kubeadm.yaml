apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint:
  advertiseAddress: 198.51.100.11
nodeRegistration:
  criSocket: unix:///run/@RUNTIME@/@RUNTIME@.sock
  imagePullPolicy: Never
  taints: []
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: "@KUBERNETES@"
encryptionAlgorithm: "@KEYS@"
imageRepository: images.lab.test
controlPlaneEndpoint: api-int.lab.test:6443
etcd:
  local:
    imageTag: 3.4.16
# Long leases, so that a busy host does not restart a healthy control plane.
controllerManager:
  extraArgs:
    - {name: leader-elect-lease-duration, value: 120s}
    - {name: leader-elect-renew-deadline, value: 100s}
scheduler:
  extraArgs:
    - {name: leader-elect-lease-duration, value: 120s}
    - {name: leader-elect-renew-deadline, value: 100s}
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cgroupDriver: systemd
oomScoreAdj: 0
maxOpenFiles: @NOFILE@
failSwapOn: false
fileCheckFrequency: 5s
# The disk is the host's, and an image that was collected cannot be pulled again.
imageGCHighThresholdPercent: 100
evictionHard: {nodefs.available: 100Mi, imagefs.available: 100Mi}
