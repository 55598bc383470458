//! Work that every scenario would repeat, done once: our layer of the root, and two disks.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use rustix::process::{Resource, getrlimit};
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use super::cluster::Cluster;
use super::install::Lab;
use super::node::Node;
use super::{host, image};

/// Units that would touch the shared kernel, or have nothing to do here.
const MASKED: &str = "apt-daily-upgrade.timer apt-daily.timer cni-dhcp.service cni-dhcp.socket \
    console-getty.service dev-hugepages.mount dpkg-db-backup.timer e2scrub_all.timer \
    e2scrub_reap.service fstrim.timer getty.target kmod-static-nodes.service modprobe@.service \
    podman-auto-update.service podman-auto-update.timer podman-restart.service podman.service \
    podman.socket proc-sys-fs-binfmt_misc.automount proc-sys-fs-binfmt_misc.mount \
    sys-fs-fuse-connections.mount sys-kernel-config.mount sys-kernel-debug.mount \
    sys-kernel-tracing.mount systemd-binfmt.service systemd-journald-audit.socket \
    systemd-modules-load.service systemd-pstore.service systemd-random-seed.service \
    systemd-remount-fs.service systemd-sysctl.service";

/// What a new node's disk holds.
#[derive(Clone, Copy)]
pub enum Disk {
    /// Debian and our layer.
    Bare,
    /// And every image, imported into containerd.
    Plain,
    /// And all that kubeadm writes for `cp1` before the kubelet starts.
    ControlPlane,
}

impl Disk {
    fn dir(self, lab: &Lab) -> PathBuf {
        lab.prepared.join(match self {
            Self::Bare => "bare",
            Self::Plain => "plain",
            Self::ControlPlane => "control-plane",
        })
    }

    /// Fills a node's folder. Images are linked, since nothing writes to them; the rest is copied.
    pub fn copy_to(self, lab: &Lab, node: &Path) -> Result<()> {
        let copy = "cp -a \"$0/upper\" \"$0/var\" . && cp -al \"$0/images/.\" var";
        host::output_of(
            Command::new("sh")
                .args(["-c", copy])
                .arg(self.dir(lab))
                .current_dir(node),
        )
        .map(drop)
    }

    /// Takes over the disk of `node`, less the logs of its making.
    fn save(self, lab: &Lab, node: &Node) -> Result<()> {
        node.power_off()?;
        let dir = self.dir(lab);
        fs::create_dir_all(&dir)?;
        for part in ["upper", "var"] {
            fs::rename(node.dir().join(part), dir.join(part))?;
        }
        for journal in host::folders(&dir.join("var/log/journal"))? {
            host::remove(&journal)?;
        }
        for store in [
            "lib/containerd/io.containerd.content.v1.content/blobs",
            "lib/containerd/io.containerd.snapshotter.v1.overlayfs/snapshots",
        ] {
            let linked = dir.join("images").join(store);
            fs::create_dir_all(&linked)?;
            fs::rename(dir.join("var").join(store), linked)?;
        }
        Ok(())
    }
}

/// Names all that goes into a preparation, so that a change makes a new one.
pub fn fingerprint() -> Result<String> {
    let mut hash = Sha256::new();
    for (path, content) in root_files()? {
        hash.update(path.as_os_str().as_encoded_bytes());
        hash.update(content);
    }
    hash.update(include_str!("prepare.rs"));
    hash.update(include_str!("image.rs"));
    hash.update(include_str!("../oci.rs"));
    hash.update(descriptor_limit());
    // Certificates age, and some scenarios date theirs from the CA's start.
    hash.update(jiff::Timestamp::now().strftime("%Y-%m").to_string());
    Ok(hex::encode(&hash.finalize()[..6]))
}

pub fn run(lab: &Lab) -> Result<()> {
    host::remove(&lab.prepared)?;
    write_layer(lab)?;

    let bare = Disk::Bare.dir(lab);
    fs::create_dir_all(bare.join("upper"))?;
    fs::create_dir_all(bare.join("images"))?;
    let var = lab.base.join("var");
    host::output_of(Command::new("cp").arg("-a").arg(var).arg(&bare))?;

    let cluster = Cluster::create(lab, "preparing", "preparing")?;
    let node = cluster.boot_from(Disk::Bare, "plain", 10)?;
    node.run("for image in /opt/images/*.tar; do ctr -n k8s.io images import $image; done")?;
    Disk::Plain.save(lab, &node)?;

    let node = cluster.boot_from(Disk::Plain, "cp1", 11)?;
    write_control_plane(&node)?;
    Disk::ControlPlane.save(lab, &node)?;
    host::write(&lab.prepared.join("done"), "")
}

fn root_files() -> Result<Vec<(PathBuf, String)>> {
    let root = host::asset("root");
    let mut files = Vec::new();
    for entry in WalkDir::new(&root).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() {
            let path = entry.path().strip_prefix(&root)?.to_owned();
            files.push((path, fs::read_to_string(entry.path())?));
        }
    }
    Ok(files)
}

/// Nodes may lack the capability to raise it.
fn descriptor_limit() -> String {
    let limit = getrlimit(Resource::Nofile).maximum;
    limit.unwrap_or(1 << 20).to_string()
}

fn write_layer(lab: &Lab) -> Result<()> {
    let layer = lab.prepared.join("layer");
    let programs = lab.conda.join("bin");
    let version = host::text_of(Command::new(programs.join("kubelet")).arg("--version"))?;
    let version = version.trim_start_matches("Kubernetes ");

    for (path, content) in root_files()? {
        let content = content
            .replace("@NOFILE@", &descriptor_limit())
            .replace("@KUBERNETES@", version);
        host::write(&layer.join(&path), content)?;
        let mode = fs::metadata(host::asset("root").join(&path))?.permissions();
        fs::set_permissions(layer.join(&path), mode)?;
    }
    host::write(&layer.join("etc/resolv.conf"), "")?;
    for unit in MASKED.split_whitespace() {
        symlink("/dev/null", layer.join("etc/systemd/system").join(unit))?;
    }
    fs::create_dir_all(layer.join("usr/bin"))?;
    for program in ["kubeadm", "kubectl", "kubelet"] {
        fs::copy(programs.join(program), layer.join("usr/bin").join(program))?;
    }

    let images = layer.join("opt/images");
    image::write(lab, &images, "pause", "3.10.1", &["sleep", "2147483647"])?;
    image::write(lab, &images, "busybox", "1", &["sh"])?;
    image::write(lab, &images, "etcd", "3.4.16", &["etcd"])?;
    for name in [
        "kube-apiserver",
        "kube-controller-manager",
        "kube-scheduler",
    ] {
        image::write(lab, &images, name, version, &[name])?;
    }
    Ok(())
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
