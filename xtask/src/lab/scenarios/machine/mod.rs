//! What only a machine can show: faults of its kernel, its clock, its power and its disks.

mod clock;
mod disks;
mod kernel;
mod memory;
mod power;

use super::{Scenario, fault};

pub const SCENARIOS: &[Scenario] = &[
    Scenario {
        name: "oom-container",
        about: "The kernel kills the scheduler, which has been given too low a memory limit.",
        fault: fault(&["kube-scheduler"], &["Killed process", "OOMKilled"]),
        run: memory::container,
    },
    Scenario {
        name: "oom-node",
        about: "A service that the kernel may not kill takes the node's memory, so the kubelet and the API server are killed.",
        fault: fault(
            &["kubelet", "kube-apiserver", "vip"],
            &["Out of memory: Killed process", "killed by the OOM killer"],
        ),
        run: memory::node,
    },
    Scenario {
        name: "swap-file",
        about: "A swap file is switched on, and the kubelet refuses to start again.",
        fault: fault(&["kubelet"], &["running with swap on is not supported"]),
        run: memory::swap,
    },
    Scenario {
        name: "clock-ahead",
        about: "The clock is stepped 400 days ahead, past the end of the certificates.",
        fault: fault(
            &["kubelet", "kube-apiserver"],
            &["is expired", "has expired"],
        ),
        run: clock::ahead,
    },
    Scenario {
        name: "clock-behind",
        about: "The clock is stepped two days back, to before the certificates were made.",
        fault: fault(&["kubelet", "kube-apiserver"], &["not yet valid"]),
        run: clock::behind,
    },
    Scenario {
        name: "power-cut",
        about: "No fault: the power is cut, and the node comes back by itself.",
        fault: None,
        run: power::survived,
    },
    Scenario {
        name: "power-cut-unsaved",
        about: "The power is cut just after the kubelet's config file was replaced, which leaves it empty.",
        fault: fault(&["kubelet"], &["was empty"]),
        run: power::unsaved,
    },
    Scenario {
        name: "disk-fails",
        about: "etcd's disk answers each request with an error.",
        fault: fault(&["etcd"], &["I/O error", "input/output error"]),
        run: disks::fails,
    },
    Scenario {
        name: "disk-stalls",
        about: "etcd's disk takes six seconds over each write.",
        fault: fault(&["etcd"], &["sync duration of"]),
        run: disks::stalls,
    },
    Scenario {
        name: "module-missing",
        about: "The kernel module veth is forbidden, so no new pod gets a network.",
        fault: fault(&["pod-network"], &["failed to make veth pair"]),
        run: kernel::module_missing,
    },
    Scenario {
        name: "watchdog",
        about: "containerd's unit is given a watchdog, which it never answers, so systemd keeps killing it.",
        fault: fault(&["runtime"], &["Watchdog timeout", "result 'watchdog'"]),
        run: kernel::watchdog,
    },
    Scenario {
        name: "selinux",
        about: "etcd's data has the label of a user's home, and SELinux is enforcing.",
        fault: fault(&["etcd"], &["avc:  denied", "snap: permission denied"]),
        run: kernel::selinux,
    },
];
