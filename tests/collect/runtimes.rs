//! Containers from the files of runtimes that the lab does not have, and from ones that do not answer.

use std::os::unix::net::UnixListener;

use inquest_model::{Answer, Container, ContainerState, Engine, GapKind, Pid};
use serde_json::{Value, json};

use crate::node::{Bundle, LOGS, Node, STATIC_UID, cri_line, id};

const STORE: &str = "/var/lib/containers/storage/overlay-containers";

fn labels(name: &str) -> Value {
    json!({
        "io.kubernetes.container.name": name,
        "io.kubernetes.pod.name": "etcd-n1",
        "io.kubernetes.pod.namespace": "kube-system",
        "io.kubernetes.pod.uid": STATIC_UID,
    })
}

/// CRI-O's store with sandbox 0, and in it the containers from 1 to `count`, last seen running.
fn put_crio(node: &Node, count: usize) {
    node.put("/var/lib/crio/version", "");
    let annotations = json!({
        "io.kubernetes.pod.terminationGracePeriod": "135",
        "kubernetes.io/config.source": "file",
    });
    let mut list = Vec::new();
    for n in 0..=count {
        let spec = json!({
            "process": {"args": ["serve", "--port=6080"], "env": ["A=hidden"]},
            "annotations": {
                "io.kubernetes.cri-o.ContainerType": if n == 0 { "sandbox" } else { "container" },
                "io.kubernetes.cri-o.SandboxID": id(0),
                "io.kubernetes.cri-o.HostNetwork": "true",
                "io.kubernetes.cri-o.Metadata": r#"{"name":"x","attempt":3}"#,
                "io.kubernetes.cri-o.Labels": labels(&format!("c{n}")).to_string(),
                "io.kubernetes.cri-o.Annotations": annotations.to_string(),
            },
        });
        let state = r#"{"status":"running","pid":42,"started":"2024-05-01T12:00:00Z","finished":"0001-01-01T00:00:00Z"}"#;
        node.put(
            &format!("{STORE}/{}/userdata/config.json", id(n)),
            spec.to_string(),
        );
        node.put(&format!("{STORE}/{}/userdata/state.json", id(n)), state);
        let metadata = json!({"pod-id": id(0), "image-name": "registry.test/etcd"});
        list.push(json!({"id": id(n), "created": "2024-05-01T11:59:59Z", "metadata": metadata.to_string()}));
    }
    node.put(
        &format!("{STORE}/volatile-containers.json"),
        json!(list).to_string(),
    );
}

fn hold_port(node: &Node, scope: &str) {
    node.process(
        42,
        "serve",
        &format!(
            "/kubepods.slice/kubepods-pod{STATIC_UID}.slice/{scope}-{}.scope",
            id(1)
        ),
    );
    node.put(
        "/proc/1/net/tcp",
        "0: 00000000:17C0 00000000:0000 0A 0:0 0:0 0 0 0 7\n",
    );
    node.link("/proc/42/fd/3", "socket:[7]");
}

fn container<'a>(bundle: &'a Bundle, name: &str) -> &'a Container {
    bundle
        .snapshot
        .containers
        .iter()
        .find(|it| it.name == name)
        .unwrap()
}

#[track_caller]
fn assert_port_leads_to_its_pod(bundle: &Bundle) {
    let owner = bundle.snapshot.sockets.items[0].owner.as_ref().unwrap();
    assert_eq!(owner.container_name.as_deref(), Some("c1"));
    assert_eq!(owner.sandbox.as_ref().unwrap().0, id(0));
    assert_eq!(owner.pod.as_ref().unwrap().name, "etcd-n1");
    let holder = container(bundle, "c1");
    assert_eq!(
        (holder.state, holder.pid),
        (ContainerState::Running, Some(Pid(42)))
    );
    assert_eq!(holder.grace_period, Some(135));
    assert_eq!(holder.command, ["serve", "--port=6080"]);
    let sandbox = &bundle.snapshot.sandboxes.items[0];
    assert_eq!(
        [sandbox.is_static, sandbox.host_network, sandbox.ready],
        [Some(true); 3]
    );
}

#[test]
fn with_crio_down_its_files_tell() {
    let node = Node::running();
    put_crio(&node, 3);
    hold_port(&node, "crio");
    node.put(&format!("{STORE}/{}/userdata/exit", id(2)), "137");

    let bundle = node.collect(&[]);
    assert_port_leads_to_its_pod(&bundle);
    assert_eq!(bundle.snapshot.runtimes.items[0].answer, Answer::Down);
    assert!(!bundle.snapshot.containers.is_whole());
    let ends = ["c2", "c3"]
        .map(|name| container(&bundle, name))
        .map(|it| (it.state, it.exit_code));
    assert_eq!(
        ends,
        [
            (ContainerState::Exited, Some(137)),
            (ContainerState::Exited, None)
        ]
    );
}

#[test]
fn a_runtime_that_never_answers_is_hung() {
    let node = Node::running();
    put_crio(&node, 1);
    hold_port(&node, "crio");
    let _silent = UnixListener::bind(node.path("/run/crio/crio.sock")).unwrap();

    let bundle = node.collect(&[]);
    assert_port_leads_to_its_pod(&bundle);
    assert_eq!(bundle.snapshot.runtimes.items[0].answer, Answer::Hung);
    assert_eq!(bundle.gap("cri", "no answer").kind, GapKind::TimedOut);
}

#[test]
fn only_the_kubelets_runtime_can_be_down() {
    let node = Node::running();
    put_crio(&node, 1);
    node.process(
        7,
        "kubelet --container-runtime-endpoint=unix:///var/run/containerd/containerd.sock",
        "/",
    );
    drop(UnixListener::bind(node.path("/run/containerd/containerd.sock")).unwrap());
    let runtimes = node.collect(&[]).snapshot.runtimes;
    let answers: Vec<_> = runtimes
        .iter()
        .map(|it| (it.name.as_str(), it.answer))
        .collect();
    assert_eq!(answers, [("containerd", Answer::Down)]);
}

#[test]
fn on_a_dead_disk_no_runtime_is_blamed_and_nothing_runs() {
    let node = Node::dead();
    put_crio(&node, 1);
    let bundle = node.collect(&[]);
    assert_eq!(bundle.snapshot.runtimes.items[0].answer, Answer::NotAsked);
    assert_eq!(container(&bundle, "c1").state, ContainerState::Unknown);
}

#[test]
fn a_docker_node_gives_its_containers_and_their_logs() {
    let node = Node::running();
    node.put("/etc/docker/daemon.json", r#"{"data-root": "/data"}"#);
    node.put("/var/lib/containerd/other", "");
    for (n, kind) in ["podsandbox", "container"].into_iter().enumerate() {
        let mut labels = labels("c1");
        labels["io.kubernetes.docker.type"] = json!(kind);
        labels["io.kubernetes.sandbox.id"] = json!(id(0));
        labels["annotation.io.kubernetes.pod.terminationGracePeriod"] = json!("135");
        labels["annotation.kubernetes.io/config.source"] = json!("file");
        let config = json!({
            "Path": "serve", "Args": ["--port=6080"], "Config": {"Labels": labels},
            "State": {"Running": true, "Pid": 42, "StartedAt": "2024-05-01T12:00:00Z", "FinishedAt": "0001-01-01T00:00:00Z"},
        });
        node.put(
            &format!("/data/containers/{}/config.v2.json", id(n)),
            config.to_string(),
        );
        node.put(
            &format!("/data/containers/{}/hostconfig.json", id(n)),
            r#"{"NetworkMode":"host"}"#,
        );
    }
    let log = format!("/data/containers/{0}/{0}-json.log", id(1));
    node.put(
        &log,
        "{\"log\":\"hello\\n\",\"stream\":\"stdout\",\"time\":\"2024-05-01T12:00:00Z\"}\n",
    );
    node.link(&format!("{LOGS}/0.log"), &log);
    hold_port(&node, "docker");

    let bundle = node.collect(&[]);
    assert_port_leads_to_its_pod(&bundle);
    assert_eq!(container(&bundle, "c1").engine, Engine::Docker);
    assert_eq!(bundle.texts(), ["hello"]);
    assert!(bundle.snapshot.runtimes.items.is_empty());
}

#[test]
fn docker_publishes_ports_for_its_containers_and_only_those_on_the_host_give_logs() {
    let node = Node::running();
    for (n, (name, network, ports)) in [
        (
            "shop",
            "bridge",
            json!({"80/tcp": [{"HostPort": "6080"}], "81/tcp": null}),
        ),
        ("etcd", "host", json!(null)),
    ]
    .into_iter()
    .enumerate()
    {
        let put = |file: &str, content: Value| {
            let path = format!("/var/lib/docker/containers/{}/{file}", id(n));
            node.put(&path, format!("{content}\n"));
        };
        let state = json!({"Running": true, "Pid": 50 + n, "StartedAt": "2024-05-01T12:00:00Z"});
        let config = json!({"Name": name, "State": state, "NetworkSettings": {"Ports": ports}});
        put("config.v2.json", config);
        put("hostconfig.json", json!({"NetworkMode": network}));
        let line =
            json!({"log": format!("{name}\n"), "stream": "stdout", "time": "2024-05-01T12:00:00Z"});
        put(&format!("{}-json.log", id(n)), line);
        node.process(50 + n as u32, name, &format!("/docker/{}", id(n)));
    }
    hold_port(&node, "docker");
    node.process(42, "docker-proxy", "/system.slice/docker.service");

    let bundle = node.collect(&[]);
    let owner = bundle.snapshot.sockets.items[0].owner.as_ref().unwrap();
    assert_eq!(
        (owner.container_name.as_deref(), &owner.unit),
        (Some("shop"), &None)
    );
    assert_eq!(bundle.texts(), ["etcd"]);
    assert_eq!(node.collect(&["--all-pods"]).texts().len(), 2);

    let rival = json!({
        "Name": "rival",
        "State": {"Running": true, "Pid": 52},
        "NetworkSettings": {"Ports": {"80/udp": [{"HostPort": "6080"}]}},
    });
    let path = format!("/var/lib/docker/containers/{}/config.v2.json", id(2));
    node.put(&path, rival.to_string());
    node.process(52, "rival", &format!("/docker/{}", id(2)));
    let bundle = node.collect(&[]);
    let owner = bundle.snapshot.sockets.items[0].owner.as_ref().unwrap();
    assert_eq!((&owner.container, &owner.unit), (&None, &None));
}

#[test]
fn with_its_database_gone_the_kubelets_links_name_the_containers() {
    let node = Node::running();
    node.put(
        "/var/lib/containerd/io.containerd.metadata.v1.bolt/meta.db",
        "damaged",
    );
    node.put(&format!("{LOGS}/4.log"), cri_line(0, "hello"));
    node.link(
        &format!("/var/log/containers/etcd-n1_kube-system_c1-{}.log", id(1)),
        format!("{LOGS}/4.log"),
    );
    hold_port(&node, "cri-containerd");

    let bundle = node.collect(&[]);
    let owner = bundle.snapshot.sockets.items[0].owner.as_ref().unwrap();
    assert_eq!(owner.pod.as_ref().unwrap().name, "etcd-n1");
    assert_eq!(container(&bundle, "c1").attempt, Some(4));
}
