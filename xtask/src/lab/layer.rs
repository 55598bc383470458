//! What we lay over Debian: the files of `xtask/lab`, Kubernetes' programs, and the images.

use std::fs::{self, Permissions};
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use rustix::process::{Resource, getrlimit};
use walkdir::WalkDir;

use super::kind::{Choice, Kind, Runtime};
use super::place::Lab;
use super::{host, image};

/// Units that have nothing to do here.
const IDLE: &str = "apt-daily-upgrade.timer apt-daily.timer cni-dhcp.service cni-dhcp.socket \
    console-getty.service dpkg-db-backup.timer e2scrub_all.timer e2scrub_reap.service fstrim.timer \
    getty.target podman-auto-update.service podman-auto-update.timer podman-restart.service \
    podman.service podman.socket netavark-dhcp-proxy.service netavark-dhcp-proxy.socket";

/// Units that would touch the kernel, which a node in namespaces shares with the host.
const ON_THE_KERNEL: &str = "dev-hugepages.mount kmod-static-nodes.service modprobe@.service \
    proc-sys-fs-binfmt_misc.automount proc-sys-fs-binfmt_misc.mount \
    sys-fs-fuse-connections.mount sys-kernel-config.mount sys-kernel-debug.mount \
    sys-kernel-tracing.mount systemd-binfmt.service systemd-journald-audit.socket \
    systemd-modules-load.service systemd-pstore.service systemd-random-seed.service \
    systemd-remount-fs.service systemd-sysctl.service";

pub struct File {
    pub path: PathBuf,
    pub content: String,
    mode: Permissions,
}

pub fn files(choice: &Choice) -> Result<Vec<File>> {
    // Nodes in namespaces may lack the capability to raise it.
    let descriptors = getrlimit(Resource::Nofile).maximum.unwrap_or(1 << 20);
    // An emulator takes long over RSA, and each probe is a handshake.
    let keys = match choice.kind() {
        Kind::Namespaces => "RSA-2048",
        Kind::Machine => "ECDSA-P256",
    };
    let mut files = Vec::new();
    for root in choice.layers().iter().map(|name| host::asset(name)) {
        for entry in WalkDir::new(&root).sort_by_file_name() {
            let entry = entry?;
            if entry.file_type().is_file() {
                files.push(File {
                    path: entry.path().strip_prefix(&root)?.to_owned(),
                    content: fs::read_to_string(entry.path())?
                        .replace("@NOFILE@", &descriptors.to_string())
                        .replace("@KEYS@", keys)
                        .replace("@RUNTIME@", choice.runtime().unit()),
                    mode: fs::metadata(entry.path())?.permissions(),
                });
            }
        }
    }
    Ok(files)
}

pub fn write(lab: &Lab) -> Result<()> {
    let layer = lab.layer();
    let programs = lab.conda.join("bin");
    let version = host::text_of(Command::new(programs.join("kubelet")).arg("--version"))?;
    let version = version.trim_start_matches("Kubernetes ");

    for file in files(&lab.choice)? {
        let path = layer.join(&file.path);
        host::write(&path, file.content.replace("@KUBERNETES@", version))?;
        fs::set_permissions(path, file.mode)?;
    }
    host::write(&layer.join("etc/resolv.conf"), "")?;
    choose_units(lab)?;
    fs::create_dir_all(layer.join("usr/bin"))?;
    for program in ["kubeadm", "kubectl", "kubelet"] {
        fs::copy(programs.join(program), layer.join("usr/bin").join(program))?;
    }
    for program in lab.choice.programs()? {
        let name = host::name_of(&program);
        fs::copy(program, layer.join("usr/local/bin").join(name))?;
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

fn choose_units(lab: &Lab) -> Result<()> {
    let systemd = lab.layer().join("etc/systemd");
    let mask = |units: &str| {
        (units.split_whitespace())
            .try_for_each(|unit| symlink("/dev/null", systemd.join("system").join(unit)))
    };
    let enable = |unit: &str| {
        let wanted = systemd.join("system/multi-user.target.wants");
        fs::create_dir_all(&wanted)?;
        symlink(format!("../{unit}"), wanted.join(unit))
    };
    mask(IDLE)?;
    match lab.choice.kind() {
        Kind::Namespaces => mask(ON_THE_KERNEL)?,
        Kind::Machine => {
            enable("lab-entry.service")?;
            // Or udev would give a pod's interface another address than its CNI plugin has noted.
            host::write(&systemd.join("network/99-default.link"), "")?;
        }
    }
    if lab.choice.runtime() == Runtime::Crio {
        mask("containerd.service")?;
        enable("crio.service")?;
    }
    Ok(())
}
