//! Changes to a component's flags and image between starts, as shown by the runtime's exited
//! containers and by the flags that it logged.

use std::collections::BTreeMap;

use inquest_model::{Cited, Container, Snapshot};

use super::{Content, Found};
use crate::diagnose::episodes::{Mark, Sighting};
use crate::diagnose::flags::Start;
use crate::diagnose::incident::Incident;
use crate::diagnose::settings::{self, Setting};
use crate::diagnose::signals::component_of_container;
use crate::report::ChangeKind;
use crate::wording::quote;

pub(super) fn changed(incident: &Incident<'_>, node: &Snapshot) -> Vec<Found> {
    let mut found = of_containers(incident, node);
    for (component, starts) in incident.flags.of_node(&node.node) {
        for pair in starts.windows(2) {
            let mut at = pair[1].mark.clone();
            incident.clocks.correct(&mut at);
            let mut logged = between(component, at, &logged(pair[0]), &logged(pair[1]));
            // Keep only changed values: a flag also comes or goes with a cut log or a new version.
            logged.retain(|it| it.before.is_some() && it.after.is_some());
            logged.retain(|it| !found.iter().any(|known| known.is_same_setting(it)));
            found.extend(logged);
        }
    }
    found
}

fn of_containers(incident: &Incident<'_>, node: &Snapshot) -> Vec<Found> {
    let mut attempts = BTreeMap::<(&str, &str), Vec<&Cited<Container>>>::new();
    for container in node
        .containers
        .iter()
        .filter(|it| it.created.is_some() && !it.command.is_empty())
    {
        let component = component_of_container(
            &incident.rules.components,
            &container.name,
            container.pod.as_ref(),
        );
        if let Some(component) = component.filter(|it| it.containers.contains(&container.name)) {
            attempts
                .entry((&component.id, &container.name))
                .or_default()
                .push(container);
        }
    }
    let mut found = Vec::new();
    for ((component, _), mut attempts) in attempts {
        attempts.sort_by_key(|it| it.created);
        for pair in attempts.windows(2) {
            let at = incident.moment(&node.node, pair[1].created.unwrap_or_default());
            let (earlier, later) = (of_container(node, pair[0]), of_container(node, pair[1]));
            found.extend(between(component, at, &earlier, &later));
        }
    }
    found
}

fn of_container(node: &Snapshot, container: &Cited<Container>) -> Vec<Setting> {
    let words = container
        .command
        .iter()
        .flat_map(|it| it.split_whitespace());
    let flags = words
        .filter(|it| it.starts_with("--"))
        .map(|it| quote::redact(it).into_owned());
    // The image of an attempt that is long over may be known only by its id.
    let image = container
        .image
        .iter()
        .filter(|it| !it.starts_with("sha256:"));
    let texts = flags.chain(image.map(|it| format!("image: {it}")));
    texts
        .map(|it| Setting::new(node, &it, &container.at))
        .collect()
}

fn logged(start: &Start) -> Vec<Setting> {
    let settings = start.flags().map(|(line, flag)| {
        let text = quote::redact(flag).into_owned();
        Setting {
            sighting: Sighting::of_line(
                &Mark {
                    line,
                    ..start.mark.clone()
                },
                &text,
            ),
            text,
        }
    });
    settings.collect()
}

fn between(component: &str, at: Mark, earlier: &[Setting], later: &[Setting]) -> Vec<Found> {
    let mut differences = settings::differences(later, &[earlier.to_vec()], str::to_owned);
    differences.retain(|it| {
        it.own.len() == it.theirs.len()
            || it
                .own
                .iter()
                .chain(&it.theirs)
                .all(|it| it.name() != "image")
    });
    let shown = Sighting {
        mark: at.clone(),
        ..Sighting::default()
    };
    let event = format!("{component} was started anew");
    Found::new(ChangeKind::Arguments, component, event, Some(at), shown)
        .by_setting(differences, &Content::Compared)
}
