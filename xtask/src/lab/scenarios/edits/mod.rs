//! Edits and upgrades that break a node, each among ten harmless ones of the same minute.

mod check;

use anyhow::{Result, ensure};

use self::check::Edit;
use super::{Scenario, fault};
use crate::lab::inquest::{Expected, Trial};
use crate::lab::install;
use crate::lab::node::Node;

pub const SCENARIOS: &[Scenario] = &[
    Scenario {
        name: "edit-harmless",
        about: "No fault: ten harmless edits. Then a key goes, which only the next restart would miss.",
        fault: None,
        run: harmless,
    },
    Scenario {
        name: "edit-etcd-servers",
        about: "--etcd-servers is pointed at a host that is gone. kubeadm has kept a backup.",
        fault: fault(&["kube-apiserver"], &["198.51.100.12:2379"]),
        run: |trial| ETCD_SERVERS.run(trial),
    },
    Scenario {
        name: "edit-removed-flag",
        about: "The scheduler is given a flag that it no longer has, with no backup.",
        fault: fault(&["kube-scheduler"], &["unknown flag: --port"]),
        run: |trial| REMOVED_FLAG.run(trial),
    },
    Scenario {
        name: "edit-kubelet-flag",
        about: "A user mistypes a flag of the kubelet with sudo and sed, which keeps a backup.",
        fault: fault(&["kubelet"], &["--max-pods"]),
        run: |trial| KUBELET_FLAG.run(trial),
    },
    Scenario {
        name: "edit-cpu-policy",
        about: "The CPU manager's policy is changed, and its checkpoint is left.",
        fault: fault(&["kubelet"], &["could not restore state from checkpoint"]),
        run: |trial| CPU_POLICY.run(trial),
    },
    Scenario {
        name: "edit-protect-kernel",
        about: "The kubelet is told to protect the kernel's defaults, and a sysctl differs.",
        fault: fault(&["kubelet"], &["invalid kernel flag"]),
        run: |trial| PROTECT_KERNEL.run(trial),
    },
    Scenario {
        name: "edit-drop-in",
        about: "A new drop-in starts the kubelet from a path that has no program.",
        fault: fault(&["kubelet"], &["/usr/local/bin/kubelet"]),
        run: |trial| DROP_IN.run(trial),
    },
    Scenario {
        name: "edit-runc-root",
        about: "containerd is told to keep runc's state in a folder that cannot be made.",
        fault: fault(&["runtime"], &["OCI runtime create failed"]),
        run: |trial| RUNC_ROOT.run(trial),
    },
    Scenario {
        name: "edit-key-moved",
        about: "The key that signs service account tokens is renamed, and the API server restarts.",
        fault: fault(&["kube-apiserver"], &["sa.key"]),
        run: |trial| KEY_MOVED.run(trial),
    },
    Scenario {
        name: "edit-key-replaced",
        about: "Another key is copied over that of etcd's certificate, and etcd restarts.",
        fault: fault(&["etcd"], &["private key does not match"]),
        run: |trial| KEY_REPLACED.run(trial),
    },
    Scenario {
        name: "edit-lease",
        about: "The controller manager's lease is made shorter than its deadline, so it panics.",
        fault: fault(&["kube-controller-manager"], &["leaseDuration must be"]),
        run: |trial| LEASE.run(trial),
    },
    Scenario {
        name: "edit-image",
        about: "The scheduler's image gets a tag that the node lacks and cannot pull.",
        fault: fault(&["kube-scheduler"], &["v1.34.99"]),
        run: |trial| IMAGE.run(trial),
    },
    Scenario {
        name: "edit-manifest-moved",
        about: "The scheduler's manifest is moved one folder up, and never moved back.",
        fault: fault(&["kube-scheduler"], &["kube-scheduler.yaml"]),
        run: |trial| MANIFEST_MOVED.run(trial),
    },
    Scenario {
        name: "edit-unit-stopped",
        about: "A user stops the kubelet with sudo.",
        fault: fault(&["kubelet"], &["Stopping kubelet", "inactive"]),
        run: |trial| UNIT_STOPPED.run(trial),
    },
    Scenario {
        name: "package-removed",
        about: "The package runc is removed, so no new pod starts.",
        fault: fault(&["runtime"], &["executable file not found"]),
        run: package_removed,
    },
    Scenario {
        name: "package-downgraded",
        about: "apt puts in a kubelet that is nine minor versions older than the API server.",
        fault: fault(&["kubelet"], &["missing address"]),
        run: package_downgraded,
    },
];

const ETCD_SERVERS: Edit = Edit {
    script: "cd /etc/kubernetes; backup=tmp/kubeadm-backup-manifests-2024-03-05-10-00-00
        mkdir -p $backup; cp manifests/kube-apiserver.yaml $backup
        sed -i 's#--etcd-servers=.*#--etcd-servers=https://198.51.100.12:2379#' manifests/kube-apiserver.yaml",
    effect: |cp| cp.wait_for_log("kube-apiserver", "error creating storage factory"),
    class: "configuration-invalid",
    subject: "/etc/kubernetes/manifests/kube-apiserver.yaml",
    says: &["`https://127.0.0.1:2379`", "`https://198.51.100.12:2379`"],
    is_mended: true,
};

const REMOVED_FLAG: Edit = Edit {
    script: r"sed -i 's/^    - kube-scheduler$/&\n    - --port=0/' /etc/kubernetes/manifests/kube-scheduler.yaml",
    effect: |cp| cp.wait_for_log("kube-scheduler", "unknown flag"),
    class: "manifest-invalid",
    subject: "/etc/kubernetes/manifests/kube-scheduler.yaml",
    says: &["--port"],
    is_mended: false,
};

const KUBELET_FLAG: Edit = Edit {
    script: "as_ops sed -i.bak 's/--node-ip/--max-pods=many &/' /etc/default/kubelet",
    effect: |cp| cp.break_kubelet("true", "invalid argument"),
    class: "kubelet-config-invalid",
    subject: "/etc/default/kubelet",
    says: &["by ops", "`--max-pods`", "`many`"],
    is_mended: true,
};

const CPU_POLICY: Edit = Edit {
    script: r"printf 'cpuManagerPolicy: static\nkubeReserved: {cpu: 500m}\n' >> /var/lib/kubelet/config.yaml",
    effect: |cp| cp.break_kubelet("true", "could not restore state"),
    class: "kubelet-checkpoint-stale",
    subject: "/var/lib/kubelet/config.yaml",
    says: &[],
    is_mended: true,
};

// In namespaces, a plain file of the node's own is mounted over this one.
const PROTECT_KERNEL: Edit = Edit {
    script: "echo 0 > /proc/sys/vm/overcommit_memory; echo 'protectKernelDefaults: true' >> /var/lib/kubelet/config.yaml",
    effect: |cp| cp.break_kubelet("true", "invalid kernel flag"),
    class: "host-prerequisite-missing",
    subject: "/var/lib/kubelet/config.yaml",
    says: &["`protectKernelDefaults`"],
    is_mended: true,
};

const DROP_IN: Edit = Edit {
    script: r"mkdir -p /etc/systemd/system/kubelet.service.d
        printf '[Service]\nExecStart=\nExecStart=/usr/local/bin/kubelet\n' > /etc/systemd/system/kubelet.service.d/new.conf",
    effect: |cp| cp.break_kubelet("true", "203/EXEC"),
    class: "program-missing",
    subject: "/etc/systemd/system/kubelet.service.d/new.conf",
    says: &["`/usr/local/bin/kubelet`"],
    is_mended: false,
};

const RUNC_ROOT: Edit = Edit {
    script: r#"sed -i.orig 's,^SystemdCgroup.*,&\nRoot = "/proc/runc",' /etc/containerd/config.toml
        systemctl restart containerd"#,
    effect: |cp| pod_fails(cp, "OCI runtime create failed"),
    class: "container-create-failed",
    subject: "/etc/containerd/config.toml",
    says: &["`Root`", "`/proc/runc`"],
    is_mended: true,
};

const KEY_MOVED: Edit = Edit {
    script: "as_ops mv /etc/kubernetes/pki/sa.key /etc/kubernetes/pki/sa.key.old",
    effect: |cp| restart_fails(cp, "kube-apiserver", "sa.key: no such file"),
    class: "file-missing",
    subject: "/etc/kubernetes/pki/sa.key",
    says: &["ops"],
    is_mended: true,
};

const KEY_REPLACED: Edit = Edit {
    script: "cd /etc/kubernetes/pki/etcd; cp -b peer.key server.key",
    effect: |cp| restart_fails(cp, "etcd", "private key does not match"),
    class: "configuration-invalid",
    subject: "/etc/kubernetes/pki/etcd/server.key",
    says: &[],
    is_mended: true,
};

const LEASE: Edit = Edit {
    script: "cd /etc/kubernetes; cp manifests/kube-controller-manager.yaml .
        sed -i 's/lease-duration=120s/lease-duration=12s/' manifests/kube-controller-manager.yaml",
    effect: |cp| cp.wait_for_log("kube-controller-manager", "panic: "),
    class: "program-panic",
    subject: "/etc/kubernetes/manifests/kube-controller-manager.yaml",
    says: &["`120s`", "`12s`"],
    is_mended: true,
};

const IMAGE: Edit = Edit {
    script: "cd /etc/kubernetes/manifests; cp kube-scheduler.yaml .kube-scheduler.yaml.bak
        sed -i 's/kube-scheduler:v.*/kube-scheduler:v1.34.99/' kube-scheduler.yaml",
    effect: |cp| cp.wait_for_journal("kubelet", "ImagePullBackOff"),
    class: "dns-resolution-failed",
    subject: "/etc/kubernetes/manifests/kube-scheduler.yaml",
    says: &["was `images.lab.test/kube-scheduler:v1.34.", "v1.34.99`"],
    is_mended: true,
};

const MANIFEST_MOVED: Edit = Edit {
    script: "cd /etc/kubernetes; mv manifests/kube-scheduler.yaml .",
    effect: |cp| cp.wait("! pgrep -x kube-scheduler"),
    class: "component-stopped",
    subject: "/etc/kubernetes/manifests/kube-scheduler.yaml",
    says: &["/etc/kubernetes/kube-scheduler.yaml"],
    is_mended: true,
};

const UNIT_STOPPED: Edit = Edit {
    script: "as_ops systemctl stop kubelet",
    effect: |_| Ok(()),
    class: "component-stopped",
    subject: "systemctl stop kubelet",
    says: &["ops ran"],
    is_mended: false,
};

fn pod_fails(cp: &Node, pattern: &str) -> Result<()> {
    cp.ask_for_pod()?;
    cp.wait_for_journal("kubelet", pattern)
}

fn restart_fails(cp: &Node, container: &str, pattern: &str) -> Result<()> {
    cp.kill_container(container)?;
    cp.wait_for_log(container, pattern)
}

fn package_removed(trial: &Trial) -> Result<()> {
    let cp = trial.control_plane()?;
    let version = cp.run("dpkg-query --show --showformat '${Version}' runc")?;
    cp.offer_package("runc", version.trim(), "/usr/sbin/runc", "/usr/sbin/runc")?;
    let edit = Edit {
        script: "dpkg --remove --force-depends runc",
        effect: |cp| pod_fails(cp, "executable file not found"),
        class: "program-missing",
        subject: "the package runc",
        says: &["was removed"],
        is_mended: true,
    };
    edit.run_on(trial, &cp)
}

fn package_downgraded(trial: &Trial) -> Result<()> {
    let cp = trial.idle_control_plane()?;
    cp.upload(
        &install::tool("kubernetes-node=1.25.3", "kubelet")?,
        "/srv/kubelet",
    )?;
    cp.offer_package("kubelet", "1.25.3-1", "/srv/kubelet", "/usr/bin/kubelet")?;
    let version = cp.run("kubelet --version | sed 's/.* v//; s/[-+].*//; s/$/-1/'")?;
    cp.offer_package(
        "kubelet",
        version.trim(),
        "/usr/bin/kubelet",
        "/usr/bin/kubelet",
    )?;
    cp.run("apt-get install kubelet")?;
    trial.start(&cp)?;
    let edit = Edit {
        script: "as_ops apt-get install --allow-downgrades kubelet=1.25.3-1",
        effect: |cp| cp.break_kubelet("true", "missing address"),
        class: "version-skew",
        subject: "the package kubelet",
        says: &["from 1.34.", "to 1.25.3-1", "by ops"],
        is_mended: true,
    };
    edit.run_on(trial, &cp)
}

fn harmless(trial: &Trial) -> Result<()> {
    let cp = trial.control_plane()?;
    check::make_harmless_edits(&cp)?;
    trial.linger(20)?;
    trial.diagnose(&[&cp], Expected::NoFailure)?;

    cp.run("rm /etc/kubernetes/pki/sa.key")?;
    let warned = cp.run(
        "inquest collect --no-analyze -o /run/later.tar.zst; inquest analyze /run/later.tar.zst",
    )?;
    let warned = Vec::from_iter(warned.split_whitespace()).join(" ");
    for words in [
        "pki/sa.key",
        "does not exist. That will break kube-apiserver at its next restart.",
    ] {
        ensure!(warned.contains(words), "the report lacks {words}: {warned}");
    }
    Ok(())
}
