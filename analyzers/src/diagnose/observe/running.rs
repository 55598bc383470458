//! Signs of life from units, sockets and processes, for other tools' bundles, which have no probes.

use inquest_model::components::Role;
use inquest_model::{Cited, Process};

use super::Observer;
use crate::diagnose::facts::Facts;

pub(super) fn observe(observer: &mut Observer<'_>) {
    let (snapshot, table) = (observer.snapshot, &observer.rules.components);
    if !snapshot.probes.items.is_empty() {
        return;
    }
    // Our own bundles show this in the kubelet's log, which also says since when.
    for runtime in (snapshot.runtimes.iter()).filter(|it| it.network_ready == Some(false)) {
        let facts = Facts::default().with_some("message", runtime.network_message.as_ref());
        observer.see("runtime-lacks-network", &runtime.at, facts);
    }
    for component in table.iter() {
        let kind = match component.role {
            Role::Kubelet => "kubelet-is-there",
            Role::Runtime => "runtime-is-there",
            Role::Etcd => "etcd-is-there",
            Role::KubeApiserver => "api-is-there",
            _ => continue,
        };
        let is_its = |process: &Process| {
            let is_named = component.programs.contains(&process.name);
            is_named && !matches!(process.state.as_deref(), Some("T" | "t" | "Z" | "D"))
        };
        let is_own_unit = |name: &str| table.of_unit(name) == Some(component);
        let mut units = snapshot.units.iter().filter(|it| is_own_unit(&it.name));
        // A program in a crash loop is often caught alive, so its unit has the last word.
        if units
            .clone()
            .any(|it| it.sub != "running" && it.active != "inactive")
        {
            continue;
        }
        let unit = units.find(|it| it.sub == "running").map(|it| &it.at);
        let socket = snapshot.sockets.iter().find(|socket| {
            let is_port = component.ports.contains(&socket.port.0);
            socket.is_listening() && is_port && socket.owner.as_deref().is_some_and(is_its)
        });
        let is_process = |process: &&Cited<Process>| is_its(process) && !component.is_command;
        let process = snapshot.processes.iter().find(is_process);
        // An API server runs for a while before it finds that it cannot serve.
        let shown = match component.role {
            Role::KubeApiserver => socket.map(|it| &it.at),
            _ => unit
                .or(socket.map(|it| &it.at))
                .or(process.map(|it| &it.at)),
        };
        if let Some(at) = shown {
            observer.see(kind, at, Facts::default().with("program", component.name()));
        }
    }
}
