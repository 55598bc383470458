//! Reads events out of what systemd, podman and the kubelet log.

use std::sync::LazyLock;

use inquest_model::components::{Role, Table};
use inquest_model::{PodmanFields, Record};
use regex::Regex;

use super::row::{Event, Weight};

pub(super) const UNITS_STARTED: &str = "units started";

/// Matches the descriptions of node components' units. Older systemd logs no unit name.
static DESCRIBED: LazyLock<Regex> = LazyLock::new(|| {
    let words = "kube|openshift|microk8s|etcd|cri-o|containerd|docker|container initiative|container runtime\
        |lvs and vrrp|haproxy|release image|machine config daemon|network manager$";
    Regex::new(&format!("(?i-u){words}")).expect("a test compiles it")
});

/// The kubelet's line on a static pod's manifest, in its plain and its structured form.
static STATIC_POD: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r#"SyncLoop \(?(ADD|REMOVE|UPDATE)(?:, "file"\): "|" source="file" pods=\[)([^\]]*)"#;
    Regex::new(pattern).expect("a test compiles it")
});

/// The starts and stops of components, and the failure of any service.
pub(super) fn unit_event(table: &Table, record: &Record<'_>) -> Option<Event> {
    let failure = record
        .text
        .split_once(": Failed with result ")
        .map(|(unit, result)| {
            (
                unit,
                format!("failed ({})", result.trim_matches(['\'', '.'])),
            )
        });
    // The wording of RHEL 7.
    let old_failure = || {
        let unit = record
            .text
            .strip_prefix("Unit ")?
            .strip_suffix(" entered failed state.")?;
        Some((unit, "failed".to_owned()))
    };
    if let Some((unit, text)) = failure.or_else(old_failure) {
        return Some(Event::new(
            Weight::Trouble,
            "units failed",
            unit.strip_suffix(".service")?,
            text,
        ));
    }

    let (verb, described) = record.text.split_once(' ')?;
    let (family, text) = match verb {
        "Started" => (UNITS_STARTED, "started"),
        "Finished" => ("units finished", "finished"),
        "Stopped" => ("units stopped", "stopped"),
        _ => return None,
    };
    // Older versions give only the description, and a text log has lost the unit's field.
    let described = described.trim_end_matches('.');
    let first_word = described
        .split(' ')
        .next()
        .filter(|word| word.contains('.'));
    let (name, is_told) = match record.about_unit.or(first_word) {
        Some(unit) => {
            let is_told = table.of_unit(unit).is_some_and(|it| it.role != Role::Host);
            (
                unit.strip_suffix(".service")?,
                is_told || unit == "NetworkManager.service",
            )
        }
        None if described.starts_with("target ") || has_id(described) => return None,
        None => (described, DESCRIBED.is_match(described)),
    };
    is_told.then(|| Event::new(Weight::Milestone, family, name, text))
}

/// Whether it names one container or volume, as the units that runtimes make do.
fn has_id(name: &str) -> bool {
    name.split(|c: char| !c.is_ascii_hexdigit())
        .any(|digits| digits.len() >= 12)
}

pub(super) fn podman_event(fields: PodmanFields<'_>) -> Option<Event> {
    match fields.event? {
        "start" => Some(Event::new(
            Weight::Routine,
            "containers started",
            fields.name,
            "container started",
        )),
        "died" => Some(exit(fields.name, fields.exit_code, "")),
        _ => None,
    }
}

pub(super) fn static_pod_events(text: &str, node: &str) -> Vec<Event> {
    let Some((_, [verb, pods])) = STATIC_POD.captures(text).map(|found| found.extract()) else {
        return Vec::new();
    };
    let (family, verb) = match verb {
        "ADD" => ("static pods added", "added"),
        "REMOVE" => ("static pods removed", "removed"),
        _ => ("static pods changed", "changed"),
    };
    // A pod is `namespace/name`, or `name_namespace(uid)`.
    let names = pods
        .split([' ', ',', '"'])
        .filter_map(|pod| match pod.split_once('/') {
            Some((_, name)) => Some(name),
            None => Some(pod.split_once('_')?.0),
        });
    let event = |name| {
        Event::new(
            Weight::Milestone,
            family,
            "kubelet",
            format!("static pod {name} {verb}"),
        )
        .of_member(name)
    };
    // The kubelet adds the name of the node to that of a static pod.
    let suffix = format!("-{node}");
    names
        .map(|name| event(name.strip_suffix(&suffix).unwrap_or(name)))
        .collect()
}

/// A container's end. `detail` follows the sentence.
pub(super) fn exit(name: &str, code: Option<i32>, detail: &str) -> Event {
    let (weight, family, how) = match code {
        None => (Weight::Routine, "containers exited", String::new()),
        Some(0) => (
            Weight::Routine,
            "containers exited",
            " with code 0".to_owned(),
        ),
        Some(code) => (
            Weight::Trouble,
            "containers failed",
            format!(" with code {code}"),
        ),
    };
    Event::new(
        weight,
        family,
        name,
        format!("container exited{how}{detail}"),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unit(text: &str) -> Option<String> {
        unit_event(
            inquest_model::components::built_in(),
            &Record {
                text,
                ..Record::default()
            },
        )
        .map(|event| format!("{} {}", event.source, event.text))
    }

    #[test]
    fn knows_systemds_wordings_old_and_new() {
        for (line, told) in [
            (
                "Started kubelet.service - kubelet: The Kubernetes Node Agent.",
                "kubelet started",
            ),
            ("Started Kubernetes Kubelet.", "Kubernetes Kubelet started"),
            ("Stopped Network Manager.", "Network Manager stopped"),
            (
                "backup.service: Failed with result 'exit-code'.",
                "backup failed (exit-code)",
            ),
            ("Unit etcd.service entered failed state.", "etcd failed"),
        ] {
            assert_eq!(unit(line).as_deref(), Some(told));
        }
    }

    #[test]
    fn leaves_out_the_units_of_containers_and_of_the_rest_of_the_host() {
        for line in [
            "Started cri-containerd-0123456789abcdef.scope - libcontainer container 0123456789abcdef.",
            "Started crio-conmon-0123456789abcdef.scope.",
            "Started Network Manager Script Dispatcher Service.",
            "Started dbus.service - D-Bus System Message Bus.",
            "crio-0123456789abcdef.scope: Failed with result 'timeout'.",
        ] {
            assert_eq!(unit(line), None, "{line}");
        }
    }

    #[test]
    fn knows_the_kubelets_wordings_of_static_pods() {
        let told = |line| {
            Vec::from_iter(
                static_pod_events(line, "cp1")
                    .into_iter()
                    .map(|event| event.text),
            )
        };
        let both = ["static pod a added", "static pod b added"];
        assert_eq!(
            told(r#""SyncLoop ADD" source="file" pods=["ns/a","ns/b"]"#),
            both
        );
        assert_eq!(
            told(r#""SyncLoop ADD" source="file" pods=[ns/a-cp1 ns/b-cp1]"#),
            both
        );
        assert_eq!(
            told(r#"SyncLoop (ADD, "file"): "a_ns(12), b_ns(34)""#),
            both
        );
        assert!(told(r#""SyncLoop ADD" source="api" pods=[ns/a]"#).is_empty());
    }
}
