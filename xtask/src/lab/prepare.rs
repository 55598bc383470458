//! Work that every scenario would repeat, done once: our layer of the root, and the disks.

use std::fs;

use anyhow::Result;
use sha2::{Digest, Sha256};

use super::cluster::Cluster;
use super::disk::Disk;
use super::kind::{Choice, Kind, Runtime};
use super::node::Node;
use super::place::Lab;
use super::{host, layer, machine, namespaces};

impl Disk {
    /// Takes over the disk of `node`, less the logs of its making.
    fn save(self, lab: &Lab, node: &Node) -> Result<()> {
        node.run("journalctl --relinquish-var; rm -r /var/log/journal/*")?;
        node.power_off()?;
        match lab.choice.kind() {
            Kind::Namespaces => namespaces::take_disk(node.dir(), &self.dir(lab))?,
            Kind::Machine => machine::take_disk(node.dir(), &self.dir(lab))?,
        }
        host::remove(node.dir())
    }
}

/// Names all that goes into a preparation, so that a change makes a new one.
pub fn fingerprint(choice: &Choice) -> Result<String> {
    let mut hash = Sha256::new();
    for file in layer::files(choice)? {
        hash.update(file.path.as_os_str().as_encoded_bytes());
        hash.update(file.content);
    }
    for program in choice.programs()? {
        hash.update(program.metadata()?.len().to_le_bytes());
    }
    if choice.kind() == Kind::Machine {
        // A snapshot loads only into a machine with the same devices.
        hash.update(fs::read(host::asset("machine.sh"))?);
    }
    hash.update(include_str!("prepare.rs"));
    hash.update(include_str!("disk.rs"));
    hash.update(include_str!("layer.rs"));
    hash.update(include_str!("image.rs"));
    hash.update(include_str!("../oci.rs"));
    // Certificates age, and some scenarios date theirs from the CA's start.
    hash.update(jiff::Timestamp::now().strftime("%Y-%m").to_string());
    Ok(hex::encode(&hash.finalize()[..6]))
}

pub fn run(lab: &Lab) -> Result<()> {
    host::remove(&lab.prepared)?;
    layer::write(lab)?;
    match lab.choice.kind() {
        Kind::Namespaces => namespaces::write_bare_disk(lab, &Disk::Bare.dir(lab))?,
        Kind::Machine => machine::write_bare_disk(lab, &Disk::Bare.dir(lab))?,
    }

    let cluster = Cluster::create(lab, "preparing", "preparing")?;
    let node = cluster.boot_from(Disk::Bare, "plain", 10)?;
    let import = match lab.choice.runtime() {
        Runtime::Containerd => "ctr -n k8s.io images import",
        Runtime::Crio => "podman load -qi",
    };
    node.run(&format!(
        "printf '%s\n' /opt/images/*.tar | xargs -P2 -n1 {import}"
    ))?;
    Disk::Plain.save(lab, &node)?;

    let node = cluster.boot_from(Disk::Plain, "cp1", 11)?;
    write_control_plane(&node)?;
    Disk::ControlPlane.save(lab, &node)?;

    if lab.choice.kind() == Kind::Machine {
        let node = cluster.idle_control_plane()?;
        cluster.start(&node)?;
        node.wait(
            r#"api /api/v1/pods | jq -e 'all(.items[].status.containerStatuses[0]; .ready)'
            api /api/v1/namespaces/default/serviceaccounts/default"#,
        )?;
        node.run("sync")?;
        machine::take_snapshot(&node, &Disk::Running.dir(lab))?;
    }
    host::write(&lab.prepared.join("done"), "")
}

fn write_control_plane(node: &Node) -> Result<()> {
    // The last phase also starts the kubelet, which must not run yet.
    node.run(
        r#"mkdir -p /run/systemd/system/kubelet.service.d
        printf '[Service]\nExecStart=\nExecStart=/bin/sleep 1h\n' > /run/systemd/system/kubelet.service.d/idle.conf
        systemctl daemon-reload
        for phase in "certs all" "kubeconfig all" "etcd local" "control-plane all" kubelet-start; do
            kubeadm init phase $phase --config /etc/lab/kubeadm.yaml
        done"#,
    )?;
    // kubeadm writes flags and probe paths for a newer etcd than the packaged one.
    node.run(
        r"sed -i -E -e '/--feature-gates=|--watch-progress-notify-interval/d' \
            -e 's#path: /(livez|readyz)#path: /health#' /etc/kubernetes/manifests/etcd.yaml",
    )?;
    node.run(
        "install -D -m 600 /etc/kubernetes/super-admin.conf /root/.kube/config
        awk '/client-(certificate|key)-data/ {print $2}' /root/.kube/config | base64 -d > /root/admin.pem
        cp /etc/lab/keepalived.conf /etc/keepalived/
        systemctl enable keepalived",
    )
    .map(drop)
}
