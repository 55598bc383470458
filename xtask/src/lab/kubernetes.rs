//! Kubernetes on the lab's nodes, set up by kubeadm.

use anyhow::Result;
use serde_json::Value;

use super::cluster::Cluster;
use super::disk::Disk;
use super::kind::Kind;
use super::node::{Node, quote};

pub const MANIFESTS: &str = "/etc/kubernetes/manifests";
const LEASES: &str = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases";

impl Cluster {
    /// Boots `cp1` and waits until it is Ready.
    pub fn control_plane(&self) -> Result<Node> {
        if self.lab.choice.kind() == Kind::Machine {
            return self.boot_from(Disk::Running, "cp1", 11);
        }
        let node = self.idle_control_plane()?;
        self.start(&node)?;
        Ok(node)
    }

    /// Boots `cp1` with its certificates, manifests and the VIP, but starts no kubelet.
    pub fn idle_control_plane(&self) -> Result<Node> {
        self.boot_from(Disk::ControlPlane, "cp1", 11)
    }

    /// Starts an idle control plane, and waits until it is Ready.
    pub fn start(&self, control_plane: &Node) -> Result<()> {
        control_plane.start_kubelet()?;
        control_plane.wait_for_api()?;
        if self.lab.choice.kind() == Kind::Machine {
            // The controller manager gives up on an API that is so slow to start.
            control_plane.end_stale_leases()?;
        }
        // A kubelet that has yet to publish a static pod would hang on a broken API before restarting it.
        control_plane.wait("api /api/v1/pods | jq -e '.items | length >= 4'")?;
        self.wait_until_ready(control_plane, control_plane)
    }

    /// Boots `wNUMBER` at `198.51.100.2NUMBER`, joins it, and waits until it is Ready.
    pub fn worker(&self, number: u8, control_plane: &Node) -> Result<Node> {
        let node = self.boot(&format!("w{number}"), 20 + number)?;
        node.run(&control_plane.join_script()?)?;
        self.wait_until_ready(&node, control_plane)?;
        Ok(node)
    }

    pub fn wait_until_ready(&self, node: &Node, control_plane: &Node) -> Result<()> {
        control_plane.wait_for_condition(&format!("/api/v1/nodes/{}", node.name), "True")?;
        self.say(&format!("{} is Ready", node.name));
        Ok(())
    }
}

impl Node {
    pub fn start_kubelet(&self) -> Result<()> {
        self.run("systemctl enable --now kubelet").map(drop)
    }

    pub fn wait_for_api(&self) -> Result<()> {
        self.wait("api /readyz")
    }

    /// Spares the next run of a component the two minutes for which the last one's lease holds.
    pub fn end_stale_leases(&self) -> Result<()> {
        self.run(&format!(
            "for name in scheduler controller-manager; do api {LEASES}/kube-$name -X DELETE || true; done"
        ))
        .map(drop)
    }

    /// Waits until the `Ready` condition of a node or pod, given by its path in the API, has `status`.
    pub fn wait_for_condition(&self, path: &str, status: &str) -> Result<()> {
        self.wait(&format!(
            r#"[ "$(api {path} | jq -r '.status.conditions[] | select(.type == "Ready").status')" = {status} ]"#
        ))
    }

    /// Opens this control plane to workers, and returns the script that joins one.
    pub fn join_script(&self) -> Result<String> {
        let join = self.run(
            r#"if [ ! -e /root/join ]; then
                for phase in "upload-config all" bootstrap-token; do
                    kubeadm init phase $phase --config /etc/lab/kubeadm.yaml >&2
                done
                kubeadm token create --print-join-command > /root/join
            fi
            cat /root/join"#,
        )?;
        Ok(format!(
            "systemctl enable kubelet; {join} --ignore-preflight-errors=all"
        ))
    }

    /// A static pod of this node, by its file's name less `.yaml`.
    pub fn manifest(&self, name: &str) -> Result<Value> {
        let pod = self.run(&format!(
            "kubectl patch --local -f {MANIFESTS}/{name}.yaml -p {{}} -o json"
        ))?;
        Ok(serde_json::from_str(&pod)?)
    }

    /// Writes a static pod, as YAML.
    pub fn put_manifest(&self, name: &str, pod: &Value) -> Result<()> {
        self.put("/run/pod.json", pod.to_string())?;
        self.run(&format!(
            "kubectl patch --local -f /run/pod.json -p {{}} -o yaml > /etc/kubernetes/pod.yaml
            mkdir -p {MANIFESTS}; mv /etc/kubernetes/pod.yaml {MANIFESTS}/{name}.yaml"
        ))
        .map(drop)
    }

    /// Waits until a container of this name runs, and returns its id.
    pub fn container(&self, name: &str) -> Result<String> {
        let running = format!(
            r#"if [ -S /run/crio/crio.sock ]; then crictl ps -q --name '^{name}$' | grep .; else
                ctr -n k8s.io tasks ls | awk '/RUNNING/ {{print $1}}' |
                grep -Fxf <(ctr -n k8s.io containers ls -q 'labels."io.kubernetes.container.name"=={name}')
            fi"#
        );
        // A busy runtime may fail to list it a second time.
        self.wait(&format!("{running} > /run/container"))?;
        self.run("cat /run/container")
    }

    /// Ends a container as a crash would. The kubelet starts it again.
    pub fn kill_container(&self, name: &str) -> Result<()> {
        let id = self.container(name)?;
        // ctr fails when the shim is gone before it has answered.
        self.wait(&format!(
            "if [ -S /run/crio/crio.sock ]; then crictl stop -t 0 {id}
            else ctr -n k8s.io tasks kill -s KILL {id} || ! ctr -n k8s.io tasks ls -q | grep {id}; fi"
        ))
    }

    /// Waits until a container of this name has logged a match of an extended regular expression.
    pub fn wait_for_log(&self, container: &str, pattern: &str) -> Result<()> {
        let pattern = quote(pattern);
        self.wait(&format!(
            "grep -qE -e {pattern} /var/log/pods/*/{container}/*.log"
        ))
    }

    /// Runs a script that changes what the kubelet reads, restarts it, and awaits a line of its log.
    pub fn break_kubelet(&self, script: &str, pattern: &str) -> Result<()> {
        self.run(script)?;
        let cursor = self.run("journalctl --lines 1 --output json | jq -r .__CURSOR")?;
        self.run("systemctl daemon-reload; systemctl restart kubelet")?;
        self.wait(&format!(
            "journalctl --after-cursor {} --output cat --unit kubelet | grep -qE -e {}",
            quote(&cursor),
            quote(pattern)
        ))
    }

    /// Has the kubelet of a control plane reach the API by `name`, not by the node's own address.
    pub fn dial_api_as(&self, name: &str) -> Result<()> {
        self.run(&format!(
            "sed -i 's#server: .*#server: https://{name}:6443#' /etc/kubernetes/kubelet.conf"
        ))
        .map(drop)
    }
}
