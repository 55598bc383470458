//! Joins two snapshots of one node.

use inquest_model::{Assumption, Extent, Listing, Snapshot};

/// What it takes to join two collections under one node name. The error says that they are of two
/// machines: joined, a healthy one would pass for the other's recovery.
pub(super) fn as_one_machine(a: &Snapshot, b: &Snapshot) -> Result<Option<Assumption>, String> {
    let shares_a_boot = (a.boots.iter()).any(|it| b.boots.iter().any(|other| other.id == it.id));
    let running = |it: &Snapshot| {
        let has_boots = !it.boots.items.is_empty();
        it.host.booted.zip(it.taken).filter(|_| has_boots)
    };
    let ran_together = (running(a).zip(running(b))).is_some_and(|(a, b)| a.0 < b.1 && b.0 < a.1);
    if ran_together && !shares_a_boot {
        return Err(format!(
            "two different machines have the node name {}. Give each cluster's bundles to a \
             command of its own, or compare them with `inquest fleet`",
            a.node
        ));
    }
    Ok((a.taken != b.taken).then(|| Assumption {
        what: "Bundles with the same node name were taken to be of one machine, in the state of \
               the latest."
            .into(),
        option: None,
    }))
}

/// Adds to a snapshot. Where both have a whole listing, that of the later one stands.
pub(super) fn merge(known: &mut Snapshot, mut other: Snapshot) {
    if other.taken > known.taken {
        std::mem::swap(known, &mut other);
    }
    macro_rules! listings {
        ($($($field:ident).+),+) => { $(join(&mut known.$($field).+, other.$($field).+);)+ };
    }
    listings! {
        boots, clock_steps, disks, large_folders, limits, units, service_records, runtimes,
        sandboxes, containers, images, sockets, processes, addresses, routes, neighbours,
        certificates, probes, manifests, files, api.nodes, api.pods, api.csrs, api.leases, api.events,
        sysctls, modules, pressures, packages, paths, address_pools
    }
    known.clock_offset = known.clock_offset.or(other.clock_offset);

    let (host, other) = (&mut known.host, other.host);
    if host.value == Default::default() {
        *host = other;
        return;
    }
    macro_rules! facts {
        ($($field:ident),+) => { $(host.$field = host.$field.take().or(other.value.$field);)+ };
    }
    facts! {
        hostname, static_hostname, os, kernel, architecture, booted, time_zone, clock_synchronized,
        memory, selinux, cgroup_version, api_server, tools, cni_plugins
    }
    if host.cgroup_controllers.is_empty() {
        host.cgroup_controllers = other.value.cgroup_controllers;
    }
    if host.proxy.is_empty() {
        host.proxy = other.value.proxy;
    }
    for (program, version) in other.value.versions {
        host.versions.entry(program).or_insert(version);
    }
}

fn join<T>(known: &mut Listing<T>, other: Listing<T>) {
    match (known.extent, other.extent) {
        (Extent::Whole, _) => {}
        (_, Extent::Whole) => *known = other,
        _ => {
            known.extent = known.extent.max(other.extent);
            known.items.extend(other.items);
        }
    }
}
