//! Docker's containers, from its files. Its socket is left alone: connecting can start the daemon.

use std::collections::{BTreeMap, BTreeSet};

use inquest_model::{Engine, Extent, Pid, Port};
use serde::Deserialize;

use crate::failure::{Failure, Result};
use crate::process_table;
use crate::root::Root;
use crate::runtime::{Inventory, Labels, from_go_time, state_by_times};
use crate::source::{Context, Source, Stage, present};

pub(super) const SOURCE: Source = Source {
    name: "docker",
    stage: Stage::State,
    is_core: false,
    plan: |node, _| present(node, [containers_folder(&node.root)]),
    read,
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Stored {
    name: String,
    created: String,
    path: String,
    args: Option<Vec<String>>,
    state: State,
    config: Config,
    network_settings: Option<Network>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Network {
    /// By the container's own port, such as `80/tcp`.
    ports: Option<BTreeMap<String, Option<Vec<Binding>>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Binding {
    host_port: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct State {
    running: bool,
    pid: u32,
    exit_code: i32,
    #[serde(rename = "OOMKilled")]
    oom_killed: bool,
    error: String,
    started_at: String,
    finished_at: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Config {
    image: Option<String>,
    labels: Option<Labels>,
}

/// The folder that has one folder for each container.
pub(super) fn containers_folder(root: &Root) -> String {
    let config = json(root, "/etc/docker/daemon.json");
    format!(
        "{}/containers",
        config["data-root"].as_str().unwrap_or("/var/lib/docker")
    )
}

fn json(root: &Root, path: &str) -> serde_json::Value {
    serde_json::from_str(&root.text(path).unwrap_or_default()).unwrap_or_default()
}

fn read(context: &Context) -> Result<()> {
    let root = &context.node.root;
    let Some(folder) = context.optional(root.folder(&containers_folder(root))) else {
        return Ok(());
    };
    let mut inventory = Inventory::default();
    for entry in folder.entries()? {
        context.deadline.check()?;
        let place = folder.path_of(&entry.name);
        let Some(text) = context.optional(root.text(&format!("{place}/config.v2.json"))) else {
            continue;
        };
        let is_on_host =
            || json(root, &format!("{place}/hostconfig.json"))["NetworkMode"] == "host";
        match serde_json::from_str(&text) {
            Ok(stored) => add(&mut inventory, &entry.name, stored, is_on_host),
            Err(_) => context.gap(Failure::failed("config.v2.json is damaged").of(&place)),
        }
    }
    inventory.check_against_processes(&context.node);
    context.update(|snapshot| inventory.add_to(snapshot, Extent::Partial));
    Ok(())
}

fn add(inventory: &mut Inventory, id: &str, stored: Stored, is_on_host: impl Fn() -> bool) {
    // Docker has no annotations, so the shim keeps them as labels.
    let labels = stored.config.labels.unwrap_or_default();
    let annotations: Labels = (labels.iter())
        .filter_map(|(key, value)| {
            Some((key.strip_prefix("annotation.")?.to_owned(), value.clone()))
        })
        .collect();
    let created = from_go_time(&stored.created);
    if labels
        .get("io.kubernetes.docker.type")
        .is_some_and(|kind| kind == "podsandbox")
    {
        let sandbox = inventory.add_sandbox(id, &labels, &annotations);
        sandbox.created = created;
        sandbox.host_network = Some(is_on_host());
        return;
    }
    let sandbox = labels.get("io.kubernetes.sandbox.id").map(String::as_str);
    let container = inventory.add_container(id, sandbox, &labels, &annotations);
    if container.name.is_empty() {
        container.name = stored.name.trim_start_matches('/').to_owned();
    }
    let state = stored.state;
    let command = [stored.path]
        .into_iter()
        .chain(stored.args.into_iter().flatten());
    let published = stored.network_settings.and_then(|it| it.ports);
    let bindings = published.unwrap_or_default().into_values().flatten();
    let ports = bindings
        .flatten()
        .filter_map(|it| it.host_port.parse().ok());
    container.host_ports = BTreeSet::from_iter(ports.map(Port)).into_iter().collect();
    container.host_network = sandbox.is_none().then(is_on_host);
    container.engine = Engine::Docker;
    container.image = stored.config.image;
    container.command = process_table::shorten(command);
    container.created = created;
    container.started = from_go_time(&state.started_at);
    container.finished = from_go_time(&state.finished_at).filter(|_| !state.running);
    container.exit_code = container.finished.map(|_| state.exit_code);
    container.reason = state.oom_killed.then(|| "OOMKilled".to_owned());
    container.message = Some(state.error).filter(|error| !error.is_empty());
    container.pid = Some(Pid(state.pid));
    container.state = state_by_times(container);
}
