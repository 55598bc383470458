//! The JSON of `crictl inspect`, `inspectp` and `ps -o json`, of `podman inspect` and
//! `docker inspect`, and of `ctr containers info`. The environment in it is never read.

use jiff::Timestamp;
use serde_json::Value;

use super::{Family, Line, Output, merge};
use crate::model::{
    Container, ContainerId, ContainerState, Engine, Pid, Place, PodRef, Sandbox, Snapshot,
};

pub(super) const FAMILY: Family = Family {
    starts: |_| false,
    read,
};

fn read(output: &mut Output<'_>) -> Option<usize> {
    let first = output.lines.first()?;
    if first.text != "[" && !first.text.starts_with('{') && !first.text.starts_with("[{") {
        return None;
    }
    let is_last = |line: &Line| line.indent <= first.indent && line.text.ends_with(['}', ']']);
    let is_json = |line: &&Line| line.indent > first.indent || *line == first || is_last(line);
    let last = output.lines.iter().take_while(is_json).position(is_last)?;
    let lines = &output.lines[..=last];
    let json: String = lines.iter().map(|line| line.text.as_str()).collect();
    let found = parse(&json);
    (!found.is_empty()).then(|| {
        let numbered = lines.iter().map(|line| (line.number, line.text.as_str()));
        add(found, &output.place(first), numbered, output.snapshot());
        lines.len()
    })
}

enum Inspected {
    Container(Box<Container>),
    Sandbox(Box<Sandbox>),
}

/// Adds the containers and sandboxes that some JSON describes, and says whether there were any.
/// Warnings may come before the JSON. `at` is the place of the text's first line.
pub fn inspect(json: &str, at: &Place, snapshot: &mut Snapshot) -> bool {
    let found = parse(json);
    let any = !found.is_empty();
    add(found, at, (at.line.max(1)..).zip(json.lines()), snapshot);
    any
}

/// Cites each at the next line that holds its id.
fn add<'a>(
    found: Vec<Inspected>,
    start: &Place,
    lines: impl Iterator<Item = (u64, &'a str)>,
    snapshot: &mut Snapshot,
) {
    let mut lines = lines.peekable();
    let mut place_of = |id: &ContainerId| {
        while lines.next_if(|(_, text)| !text.contains(&id.0)).is_some() {}
        lines.peek().map_or_else(
            || Place::among(&start.file, start.line, &start.text, ""),
            |(line, text)| Place::among(&start.file, *line, text, &id.0),
        )
    };
    for inspected in found {
        match inspected {
            Inspected::Container(container) => {
                let at = place_of(&container.id);
                merge::add(&mut snapshot.containers, *container, at);
            }
            Inspected::Sandbox(sandbox) => {
                let at = place_of(&sandbox.id);
                merge::add(&mut snapshot.sandboxes, *sandbox, at);
            }
        }
    }
}

/// The containers that some JSON describes.
pub fn inspected_containers(json: &str) -> Vec<Container> {
    let containers = parse(json)
        .into_iter()
        .filter_map(|inspected| match inspected {
            Inspected::Container(container) => Some(*container),
            Inspected::Sandbox(_) => None,
        });
    containers.collect()
}

fn parse(text: &str) -> Vec<Inspected> {
    let warnings = text.split_inclusive('\n').take_while(|line| {
        let line = line.trim();
        !line.starts_with('{') && !line.starts_with("[{") && line != "["
    });
    let json = &text[warnings.map(str::len).sum()..];
    let documents = serde_json::Deserializer::from_str(json).into_iter::<Value>();
    let mut found = Vec::new();
    for document in documents.map_while(Result::ok) {
        let lists = [&document, &document["containers"], &document["items"]];
        match lists.into_iter().find_map(Value::as_array) {
            Some(list) => found.extend(list.iter().filter_map(one)),
            None => found.extend(one(&document)),
        }
    }
    found
}

fn one(value: &Value) -> Option<Inspected> {
    cri(&value["status"], &value["info"])
        .or_else(|| cri(value, &Value::Null))
        .or_else(|| engine(value))
        .or_else(|| containerd(value))
}

fn cri(status: &Value, info: &Value) -> Option<Inspected> {
    let id = ContainerId(text(&status["id"])?);
    let (metadata, labels) = (&status["metadata"], &status["labels"]);
    let annotations = &status["annotations"];
    let state = status["state"].as_str()?;
    if state.starts_with("SANDBOX_") {
        let network = &status["linux"]["namespaces"]["options"]["network"];
        return Some(Inspected::Sandbox(Box::new(Sandbox {
            id,
            pod: PodRef {
                namespace: text(&metadata["namespace"]).unwrap_or_default(),
                name: text(&metadata["name"])?,
                uid: text(&metadata["uid"]),
            },
            ready: Some(state == "SANDBOX_READY"),
            attempt: number(&metadata["attempt"]),
            created: time(&status["createdAt"]),
            host_network: network.as_str().map(|network| network == "NODE"),
            is_static: annotations["kubernetes.io/config.source"]
                .as_str()
                .map(|s| s == "file"),
            address: text(&status["network"]["ip"]),
            ..Sandbox::default()
        })));
    }
    let state = state_of(state.strip_prefix("CONTAINER_")?);
    Some(Inspected::Container(Box::new(Container {
        id,
        name: text(&metadata["name"]).unwrap_or_default(),
        state,
        sandbox: text(&info["sandboxID"])
            .or(text(&status["podSandboxId"]))
            .map(ContainerId),
        pod: pod(labels),
        attempt: number(&metadata["attempt"]),
        image: text(&status["image"]["image"]),
        created: time(&status["createdAt"]),
        started: time(&status["startedAt"]),
        finished: time(&status["finishedAt"]),
        exit_code: number(&status["exitCode"]).filter(|_| state == ContainerState::Exited),
        reason: text(&status["reason"]),
        message: text(&status["message"]),
        pid: pid(&info["pid"], state),
        command: words(&info["runtimeSpec"]["process"]["args"]).collect(),
        grace_period: number(&annotations["io.kubernetes.pod.terminationGracePeriod"]),
        ..Container::default()
    })))
}

/// Podman or Docker.
fn engine(value: &Value) -> Option<Inspected> {
    let id = ContainerId(text(&value["Id"]).or(text(&value["ID"]))?);
    let status = &value["State"];
    let state = state_of(status["Status"].as_str()?);
    let name = value["Name"].as_str().unwrap_or_default();
    let labels = &value["Config"]["Labels"];
    Some(Inspected::Container(Box::new(Container {
        id,
        name: text(&labels["io.kubernetes.container.name"])
            .unwrap_or_else(|| name.trim_start_matches('/').to_owned()),
        engine: if name.starts_with('/') {
            Engine::Docker
        } else {
            Engine::Podman
        },
        state,
        sandbox: text(&labels["io.kubernetes.sandbox.id"]).map(ContainerId),
        pod: pod(labels),
        image: text(&value["ImageName"]).or(text(&value["Config"]["Image"])),
        created: time(&value["Created"]),
        started: time(&status["StartedAt"]),
        finished: time(&status["FinishedAt"]),
        exit_code: number(&status["ExitCode"]).filter(|_| state == ContainerState::Exited),
        reason: (status["OOMKilled"] == true).then(|| "OOMKilled".to_owned()),
        message: text(&status["Error"]),
        pid: pid(&status["Pid"], state),
        command: text(&value["Path"])
            .into_iter()
            .chain(words(&value["Args"]))
            .collect(),
        ..Container::default()
    })))
}

fn containerd(value: &Value) -> Option<Inspected> {
    let id = ContainerId(text(&value["ID"])?);
    let labels = &value["Labels"];
    let created = time(&value["CreatedAt"]);
    if labels["io.cri-containerd.kind"].as_str()? == "sandbox" {
        let pod = pod(labels)?;
        let sandbox = Sandbox {
            id,
            pod,
            created,
            ..Sandbox::default()
        };
        return Some(Inspected::Sandbox(Box::new(sandbox)));
    }
    let annotations = &value["Spec"]["annotations"];
    Some(Inspected::Container(Box::new(Container {
        id,
        name: text(&labels["io.kubernetes.container.name"]).unwrap_or_default(),
        sandbox: text(&annotations["io.kubernetes.cri.sandbox-id"]).map(ContainerId),
        pod: pod(labels),
        image: text(&value["Image"]),
        created,
        command: words(&value["Spec"]["process"]["args"]).collect(),
        ..Container::default()
    })))
}

/// The state that any runtime's word for it means.
pub(super) fn state_of(word: &str) -> ContainerState {
    match word.to_ascii_lowercase().as_str() {
        "created" | "configured" | "initialized" => ContainerState::Created,
        "running" | "up" | "paused" | "stopping" => ContainerState::Running,
        "exited" | "stopped" | "dead" | "restarting" => ContainerState::Exited,
        _ => ContainerState::Unknown,
    }
}

fn pod(labels: &Value) -> Option<PodRef> {
    Some(PodRef {
        namespace: text(&labels["io.kubernetes.pod.namespace"]).unwrap_or_default(),
        name: text(&labels["io.kubernetes.pod.name"])?,
        uid: text(&labels["io.kubernetes.pod.uid"]),
    })
}

fn text(value: &Value) -> Option<String> {
    value
        .as_str()
        .filter(|text| !text.is_empty())
        .map(str::to_owned)
}

fn words(value: &Value) -> impl Iterator<Item = String> {
    value.as_array().into_iter().flatten().filter_map(text)
}

/// Protobuf's JSON and annotations put numbers in quotes.
fn number<T: TryFrom<i64>>(value: &Value) -> Option<T> {
    value
        .as_i64()
        .or_else(|| value.as_str()?.parse().ok())?
        .try_into()
        .ok()
}

fn pid(value: &Value, state: ContainerState) -> Option<Pid> {
    number(value)
        .filter(|pid| *pid > 0 && state == ContainerState::Running)
        .map(Pid)
}

/// Runtimes write the year 1 or 1970 for what has not happened.
fn time(value: &Value) -> Option<Timestamp> {
    let time = match number::<i64>(value) {
        Some(nanoseconds) => Timestamp::from_nanosecond(nanoseconds.into()).ok()?,
        None => value.as_str()?.parse().ok()?,
    };
    (time.as_second() > 0).then_some(time)
}
