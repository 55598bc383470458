//! What a program's name says of its arguments.

use crate::vocabulary::is_among;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Program {
    /// A part of the node. Its flags are its configuration, and those that are secret say so.
    Component,
    /// A host administration tool that takes no credentials, and whose arguments help diagnosis.
    Tool,
    /// It runs a script after `-c`.
    Shell,
    /// It runs the command that follows.
    Wrapper,
    /// Its arguments are data, so not even the first is a subcommand.
    Printer,
    #[default]
    Other,
}

const COMPONENTS: &str = "kubelet kubenswrapper hyperkube kubelite kubeadm kube-apiserver \
    kube-controller-manager kube-scheduler kube-proxy kube-vip kube-rbac-proxy etcd k3s k3s-agent \
    k3s-server rke2 k0s microshift containerd containerd-shim containerd-shim-runc-v1 \
    containerd-shim-runc-v2 crio conmon runc crun crictl dockerd cri-dockerd docker-proxy pause \
    keepalived haproxy coredns flanneld ovnkube ovn-controller ovs-vswitchd ovsdb-server \
    cilium-agent calico-node openshift-sdn openshift-sdn-node machine-config-daemon \
    cluster-bootstrap cluster-etcd-operator cluster-kube-apiserver-operator \
    cluster-kube-controller-manager-operator cluster-kube-scheduler-operator \
    cluster-policy-controller watch-termination kube-client-agent kube-etcd-signer-server nodeadm";

const TOOLS: &str = "systemctl journalctl service hostnamectl timedatectl hostname date chronyc \
    reboot shutdown poweroff kill pkill killall sleep exit return set true false \
    vi vim nano ed cat less tail head tee touch cp mv rm ln ls cd mkdir rmdir chmod chown chattr \
    basename dirname shopt unset trap truncate fallocate stat df du restorecon setenforce swapon swapoff modprobe rmmod sysctl \
    apt apt-get apt-mark dpkg dnf yum rpm zypper rpm-ostree \
    ip ss lsof netstat iptables ip6tables nft ufw firewall-cmd ovs-vsctl";

const SHELLS: &str = "sh bash dash ash zsh ksh su runuser";
const WRAPPERS: &str = "sudo doas env exec nohup setsid timeout nice ionice chrt taskset chroot \
    nsenter unshare xargs time busybox systemd-run systemd-cat command eval dumb-init tini go-runner";
const PRINTERS: &str = "echo printf yes test [ [[ grep egrep sed awk logger expect read";

/// Programs that components run for others: `k3s kubectl`, `crictl exec`.
const GUESTS: &str = "kubectl ctr helm etcdctl exec";

/// Programs that take a password, and that scripts and errors quote in any context.
pub const CLIENTS: &str = "curl wget mysql mysqldump mysqladmin mariadb psql mongosh redis-cli \
    etcdctl ctr k3s rke2 kubeadm ipmitool racadm htpasswd sshpass ldapsearch podman docker skopeo \
    buildah nerdctl crane oras helm oc az";

impl Program {
    /// From the first word of a command, which may be a path.
    pub fn named(word: &[u8]) -> Program {
        let name = word.rsplit(|b| *b == b'/').next().unwrap_or(word);
        let kinds = [
            (COMPONENTS, Program::Component),
            (TOOLS, Program::Tool),
            (SHELLS, Program::Shell),
            (WRAPPERS, Program::Wrapper),
            (PRINTERS, Program::Printer),
        ];
        match kinds.iter().find(|(names, _)| is_among(name, names)) {
            Some((_, program)) => *program,
            None if name.windows(4).any(|it| it == b"pass") => Program::Printer,
            None => Program::Other,
        }
    }
}

pub fn is_guest(word: &[u8]) -> bool {
    is_among(word, GUESTS)
}
