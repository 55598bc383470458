//! Downloads what nodes are made of. Nothing else in the lab uses the network.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::kind::{Choice, Kind};
use super::place::{Lab, clusters_dir, dir};
use super::{cgroups, cluster, host, prepare};

const DEBIAN_PACKAGES: &str = "systemd,systemd-sysv,dbus,containerd,runc,crun,podman,keepalived,\
    busybox-static,containernetworking-plugins,iproute2,iptables,net-tools,procps,openssl,\
    ca-certificates,curl,jq,zstd,xz-utils,faketime,kmod,lsof,openssh-server,\
    openssh-client,sudo,strace,nftables,docker-registry,dnsmasq-base,etcd-client,apache2-utils,socat";

const MACHINE_PACKAGES: &str = "sos,udev,linux-image-cloud-amd64,e2fsprogs,dmsetup,secilc,\
    docker.io,docker-cli,qemu-system-x86,qemu-utils";

const CONDA_PACKAGES: [&str; 4] = [
    "kubernetes-node=1.34",
    "kubernetes-server=1.34",
    "kubernetes-client=1.34",
    "etcd=3.4",
];

/// What debootstrap leaves that names the host or its mirror, or would start in every node.
const UNWANTED: &[&str] = &[
    "etc/apt/sources.list",
    "etc/cni/net.d",
    "etc/resolv.conf",
    "etc/systemd/system/multi-user.target.wants/docker-registry.service",
    "etc/systemd/system/multi-user.target.wants/docker.service",
    "etc/systemd/system/multi-user.target.wants/keepalived.service",
    "etc/systemd/system/multi-user.target.wants/ssh.service",
    "etc/systemd/system/sockets.target.wants/docker.socket",
    "var/cache/apt",
    "var/cache/debconf",
    "var/lib/apt/lists",
    "var/lib/dbus/machine-id",
    "var/log/alternatives.log",
    "var/log/bootstrap.log",
    "var/log/dpkg.log",
    "var/log/lastlog",
];

impl Lab {
    /// Installs and prepares whatever is not there yet.
    pub fn install(choice: &Choice) -> Result<Self> {
        ensure!(rustix::process::geteuid().is_root(), "the lab needs root");
        let (base, release, packages) = match choice.kind() {
            Kind::Namespaces => {
                cgroups::check_layout()?;
                ("base", "bookworm", "sosreport")
            }
            Kind::Machine => ("machine", "trixie", MACHINE_PACKAGES),
        };
        let dir = dir();
        fs::create_dir_all(&dir)?;

        let lab = Self {
            choice: choice.clone(),
            base: dir.join(base),
            conda: dir.join("conda"),
            prepared: dir.join("prepared").join(prepare::fingerprint(choice)?),
        };
        // Another run may be preparing nodes of another kind, which takes minutes.
        let lock = File::create(dir.join("lock"))?;
        if lock.try_lock().is_err() {
            if lab.prepared.join("done").exists() {
                return host::catch_interrupts().map(|()| lab);
            }
            lock.lock()?;
        }
        host::catch_interrupts()?;
        cluster::remove_abandoned()?;
        if !lab.conda.join(".installed").exists() {
            eprintln!("installing Kubernetes into {}", lab.conda.display());
            install_conda(&lab.conda, &CONDA_PACKAGES)?;
        }
        if !lab.base.join(".bootstrapped").exists() {
            eprintln!("installing Debian into {}", lab.base.display());
            install_debian(&lab.base, release, packages)?;
        }
        if !lab.prepared.join("done").exists() {
            for path in UNWANTED {
                host::remove(&lab.base.join(path))?;
            }
            remove_old_preparations(&dir.join("prepared"))?;
            prepare::run(&lab)?;
        }
        Ok(lab)
    }
}

/// Each takes a gigabyte or more. Today's may belong to another checkout, and any may be under a live node.
fn remove_old_preparations(dir: &Path) -> Result<()> {
    if !host::folders(&clusters_dir())?.is_empty() {
        return Ok(());
    }
    for prepared in host::folders(dir)? {
        let age = prepared.metadata()?.modified()?.elapsed();
        if age.is_ok_and(|age| age > Duration::from_secs(24 * 60 * 60)) {
            host::remove(&prepared)?;
        }
    }
    Ok(())
}

/// A program from a package of conda-forge, such as `NAME=VERSION`, which is installed on first use.
pub fn tool(package: &str, program: &str) -> Result<PathBuf> {
    let prefix = dir().join(package.split('=').next().unwrap_or(package));
    let lock = File::create(dir().join("lock"))?;
    lock.lock()?;
    if !prefix.join(".installed").exists() {
        eprintln!("installing {package} into {}", prefix.display());
        install_conda(&prefix, &[package])?;
    }
    Ok(prefix.join("bin").join(program))
}

/// Installs packages of conda-forge into `prefix`.
fn install_conda(prefix: &Path, packages: &[&str]) -> Result<()> {
    host::output_of(Command::new("micromamba").arg("--version")).context(
        "the lab needs micromamba on PATH: see https://mamba.readthedocs.io for how to install it",
    )?;
    host::remove(prefix)?;
    host::output_of(
        Command::new("micromamba")
            .args(["create", "--yes", "--quiet", "--channel", "conda-forge"])
            .arg("--prefix")
            .arg(prefix)
            .arg("--root-prefix")
            .arg(dir().join("mamba"))
            .args(packages),
    )?;
    host::write(&prefix.join(".installed"), "")
}

/// Runs a debootstrap that is only unpacked, so that the host gains no package.
fn install_debian(base: &Path, release: &str, more_packages: &str) -> Result<()> {
    let tools = &dir().join("tools");
    host::remove(base)?;
    host::remove(tools)?;
    fs::create_dir_all(tools)?;
    let unpack = "apt-get update && apt-get download debootstrap && dpkg -x debootstrap_*.deb .";
    host::output_of(Command::new("sh").args(["-c", unpack]).current_dir(tools))
        .context("the lab needs a host with apt")?;
    let mirrors = host::text_of(Command::new("apt-get").args([
        "indextargets",
        "--format=$(REPO_URI)",
        "Origin: Debian",
        "Label: Debian",
    ]))?;
    // In namespaces of its own, its mounts and any daemon that a package starts end with it.
    host::output_of(
        Command::new("unshare")
            .args(["--mount", "--pid", "--uts", "--kill-child", "--mount-proc"])
            .arg(tools.join("usr/sbin/debootstrap"))
            .arg("--variant=minbase")
            .arg(format!("--include={DEBIAN_PACKAGES},{more_packages}"))
            .arg(release)
            .arg(base)
            .args(mirrors.lines().next())
            .env("DEBOOTSTRAP_DIR", tools.join("usr/share/debootstrap")),
    )?;
    host::write(&base.join(".bootstrapped"), "")
}
