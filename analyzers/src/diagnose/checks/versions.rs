//! A component's version is outside Kubernetes' skew policy.

use inquest_model::Place;
use inquest_model::components::Role;

use super::{Failed, Node};
use crate::diagnose::components::Status;
use crate::diagnose::episodes::Sighting;
use crate::report::CheckKind;

/// How many minor versions each may be older than the API server. None may be newer.
const OLDER: [(Role, u32); 4] = [
    (Role::Kubelet, 3),
    (Role::KubeProxy, 3),
    (Role::KubeControllerManager, 1),
    (Role::KubeScheduler, 1),
];

struct Version {
    text: String,
    minor: u32,
    by: Sighting,
}

pub(super) fn failed(node: &Node<'_>) -> Vec<Failed> {
    let own = node
        .of_role(Role::KubeApiserver)
        .and_then(|it| of_image(node, it));
    let Some(api) = own.or_else(|| of_probe(node)) else {
        return Vec::new();
    };
    let check = |(role, older): (Role, u32)| {
        let status = node
            .of_role(role)
            .filter(|it| it.component.embeds.is_empty())?;
        let version =
            of_image(node, status).or_else(|| known_of(node, &status.component.id).pop())?;
        // A kubelet before 1.25 may be only two minor versions older.
        let older = if version.minor < 25 {
            older.min(2)
        } else {
            older
        };
        let rule = match api.minor.checked_sub(version.minor) {
            None => "it must not be the newer one".to_owned(),
            Some(gap) if gap > older => format!("it may be at most {older} minor versions older"),
            Some(_) => return None,
        };
        let (id, name) = (&status.component.id, status.component.name());
        let summary = format!(
            "{name} is {} and the API server {}, but {rule}",
            version.text, api.text
        );
        let mut failed = node.fail_by(CheckKind::Version, id, &version.text, summary, &version.by);
        failed.facts.set("api_version", &api.text);
        let mut known = known_of(node, id).into_iter();
        if let Some(earlier) = known.rfind(|it| it.minor != version.minor) {
            failed.facts.set("earlier_version", &earlier.text);
        }
        failed
            .evidence
            .push(api.by.cite(Some("the API server's version".into()), 1));
        Some(failed)
    };
    OLDER.into_iter().filter_map(check).collect()
}

/// From `v1.30.2`, or a package's `1.30.2-1.1`.
fn version(text: &str, by: Sighting) -> Option<Version> {
    let number = text.rsplit(':').next()?.trim_start_matches('v');
    let minor = number.strip_prefix("1.")?.split('.').next()?.parse().ok()?;
    let text = format!("v{}", number.split(['-', '+']).next()?);
    Some(Version { text, minor, by })
}

fn sighting(node: &Node<'_>, at: &Place) -> Sighting {
    Sighting::of_state(&node.snapshot.node, at, node.snapshot.taken)
}

fn of_image(node: &Node<'_>, status: &Status) -> Option<Version> {
    let settings = node
        .manifests
        .iter()
        .filter(|it| std::ptr::eq(it.0, status));
    let named = settings
        .flat_map(|it| &it.2)
        .find(|it| it.name() == "image");
    let named = named.map(|it| (it.value(), it.sighting.clone()));
    let (image, by) = named.or_else(|| {
        let id = status.facts.get("container_id")?;
        let container = node
            .snapshot
            .containers
            .iter()
            .find(|it| it.id.0.starts_with(id))?;
        Some((container.image.as_deref()?, sighting(node, &container.at)))
    })?;
    version(image.split('@').next()?, by).filter(|_| image.contains("kube"))
}

fn of_probe(node: &Node<'_>) -> Option<Version> {
    let mut probes = node.snapshot.probes.iter();
    probes.find_map(|it| version(it.version.as_ref()?, sighting(node, &it.at)))
}

/// A program's logged and installed versions, oldest first. One that dies at once logs none.
fn known_of(node: &Node<'_>, program: &str) -> Vec<Version> {
    let name = &node.snapshot.node;
    let logged = node
        .incident
        .logged_versions(name)
        .filter(|it| it.facts.get("product") == Some(program));
    let logged = logged.filter_map(|it| {
        Some((
            it.last().dated(),
            it.facts.get("version")?,
            it.stretch.first.clone(),
        ))
    });
    let installed = node
        .snapshot
        .packages
        .iter()
        .filter(|it| it.name == program);
    let installed =
        installed.filter_map(|it| Some((it.time, it.after.as_deref()?, sighting(node, &it.at))));
    let mut all = Vec::from_iter(logged.chain(installed));
    all.sort_by_key(|it| it.0);
    let versions = all
        .into_iter()
        .filter_map(|(_, text, by)| version(text, by));
    versions.collect()
}
