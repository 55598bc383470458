//! The kernel lacks a setting or a module, the pods' addresses leak, or the machine is overloaded.

use inquest_model::components::Role;

use super::{Failed, Node};
use crate::diagnose::incident::may_be_same;
use crate::diagnose::settings::{self, Setting};
use crate::report::CheckKind;

/// What a kubelet with `protectKernelDefaults` refuses to start without.
const KERNEL_DEFAULTS: [(&str, &str); 6] = [
    ("vm.overcommit_memory", "1"),
    ("vm.panic_on_oom", "0"),
    ("kernel.panic", "10"),
    ("kernel.panic_on_oops", "1"),
    ("kernel.keys.root_maxkeys", "1000000"),
    ("kernel.keys.root_maxbytes", "25000000"),
];

/// A machine is starved with so many tasks for each core, over one minute and over five.
const TASKS_PER_CORE: f64 = 5.0;
/// Or where some task has waited for the disk or for memory for this percentage of both times.
const STALLED: f64 = 80.0;

pub(super) fn failed(node: &Node<'_>) -> Vec<Failed> {
    let single = [forwarding, bridge_filter, pools, load].map(|check| check(node));
    let defaults = kernel_defaults(node).unwrap_or_default();
    defaults
        .into_iter()
        .chain(single.into_iter().flatten())
        .collect()
}

/// The sysctls that differ from [`KERNEL_DEFAULTS`], if `protectKernelDefaults` is on.
fn kernel_defaults(node: &Node<'_>) -> Option<Vec<Failed>> {
    let (snapshot, kubelet) = (node.snapshot, node.of_role(Role::Kubelet)?);
    let is_protecting = |it: &Setting| {
        ["protectKernelDefaults", "--protect-kernel-defaults"].contains(&it.name())
            && it.value() != "false"
    };
    let mut files = snapshot
        .files
        .iter()
        .filter(|it| it.text.contains("protect") && !snapshot.is_earlier_copy(&it.path));
    let setting = files.find_map(|file| {
        Some((
            file.path.clone(),
            settings::of_file(snapshot, file)
                .into_iter()
                .find(is_protecting)?,
        ))
    })?;
    let why = "the kubelet protects the kernel's defaults, and needs";
    let failed = KERNEL_DEFAULTS
        .iter()
        .filter_map(|&wanted| sysctl(node, &kubelet.component.id, wanted, why));
    Some(
        failed
            .map(|it| Failed {
                setting: Some(setting.clone()),
                ..it
            })
            .collect(),
    )
}

fn forwarding(node: &Node<'_>) -> Option<Failed> {
    let sandboxes = node.snapshot.sandboxes.iter();
    let mut pods = sandboxes.filter(|it| it.ready == Some(true) && it.host_network == Some(false));
    pods.find(|it| it.address.as_ref().is_some_and(|it| it.contains('.')))?;
    sysctl(
        node,
        "pod-network",
        ("net.ipv4.ip_forward", "1"),
        "pods reach nothing beyond the node without",
    )
}

fn sysctl(
    node: &Node<'_>,
    component: &str,
    (name, wanted): (&str, &str),
    why: &str,
) -> Option<Failed> {
    let sysctl = node.snapshot.sysctls.iter().find(|it| it.name == name)?;
    let value = sysctl.set_to.as_ref().filter(|it| *it != wanted)?;
    let summary = format!("{name} is {value}, but {why} {wanted}");
    let mut failed = node.fail(
        CheckKind::Kernel,
        component,
        &name.replace('.', "/"),
        summary,
        &sysctl.at,
    );
    failed.facts = failed.facts.with("sysctl", name).with("wanted", wanted);
    Some(failed)
}

/// flannel refuses to start without `br_netfilter`. k3s loads the module itself.
fn bridge_filter(node: &Node<'_>) -> Option<Failed> {
    let flannel = node.status("flannel")?;
    let module = node
        .snapshot
        .modules
        .iter()
        .find(|it| it.name == "br_netfilter" && !it.present)?;
    let summary = "the module br_netfilter, which flannel needs, is not loaded".to_owned();
    let mut failed = node.fail(
        CheckKind::Kernel,
        &flannel.component.id,
        &module.name,
        summary,
        &module.at,
    );
    failed.facts.set("module", &module.name);
    Some(failed)
}

fn pools(node: &Node<'_>) -> Option<Failed> {
    let pools = node.snapshot.address_pools.iter();
    let pool = pools
        .filter(|it| it.stale > Some(0))
        .max_by_key(|it| it.stale)?;
    let (path, leased, stale) = (&pool.path, pool.leased, pool.stale?);
    let summary =
        format!("{stale} of the {leased} addresses in {path} belong to pods that are gone");
    let mut failed = node.fail(
        CheckKind::AddressPool,
        "pod-network",
        path,
        summary,
        &pool.at,
    );
    (failed.facts, failed.is_quiet) = (failed.facts.with("pool", path), true);
    Some(failed)
}

fn load(node: &Node<'_>) -> Option<Failed> {
    let pressures = &node.snapshot.pressures;
    let measured = pressures.iter().find_map(|it| {
        let least = it.last_minute.min(it.last_five_minutes);
        let summary = match &*it.resource {
            "load" if least >= TASKS_PER_CORE => format!("the load is {least:.1} for each core"),
            "io" if least >= STALLED => format!("tasks wait for the disk {least:.0}% of the time"),
            "memory" if least >= STALLED => {
                format!("tasks wait for memory {least:.0}% of the time")
            }
            _ => return None,
        };
        Some(node.fail(CheckKind::Load, "", "", summary, &it.at))
    });
    // A pasted `uptime` is only a fallback, since it does not say how many cores there are.
    let printed = || {
        let mut printed = node
            .incident
            .of_kind("load-printed")
            .filter(|_| pressures.items.is_empty());
        let line = printed.find(|it| may_be_same(&it.node, &node.snapshot.node))?;
        Some(node.fail_by(CheckKind::Load, "", "", line.summary(), &line.stretch.first))
    };
    measured.or_else(printed).map(|it| Failed {
        is_quiet: true,
        ..it
    })
}
