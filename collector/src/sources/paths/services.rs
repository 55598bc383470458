//! The paths that the units of components name: programs, files of variables, and flags.

use std::collections::BTreeMap;

use inquest_model::components::{self, Component, Role};
use inquest_model::{NamedPath, Need};
use inquest_redact::configuration::assignments;

use super::settings::{self, own};
use super::text;
use crate::kubelet::words;
use crate::root::base_name;
use crate::source::Context;
use crate::sources::units::UNIT_FOLDERS;

/// A service as systemd would start it. Each value comes with the file that sets it.
#[derive(Default)]
struct Service {
    command: Option<(String, String)>,
    variables: BTreeMap<String, (String, String)>,
    variable_files: Vec<(String, String)>,
    user: Option<String>,
}

pub(super) fn paths(context: &Context) -> Vec<NamedPath> {
    let mut paths = Vec::new();
    let installed = UNIT_FOLDERS.iter().map(|folder| {
        let names = context.promptly(folder, |root, path| root.folder(path)?.entries());
        (*folder, context.optional(names).unwrap_or_default())
    });
    let installed = Vec::from_iter(installed);
    let places = |name: String| {
        let holders = installed
            .iter()
            .filter(|(_, names)| names.iter().any(|it| it.name == name));
        Vec::from_iter(holders.map(|(folder, _)| format!("{folder}/{name}")))
    };
    for component in components::built_in()
        .iter()
        .filter(|it| it.role != Role::Host)
    {
        for unit in &component.units {
            let Some(file) = places(format!("{unit}.service")).into_iter().next() else {
                continue;
            };
            let mut drop_ins = BTreeMap::new();
            for path in context.files(places(format!("{unit}.service.d")), 1) {
                if path.ends_with(".conf") {
                    drop_ins.entry(base_name(&path).to_owned()).or_insert(path);
                }
            }
            let files = Vec::from_iter([file].into_iter().chain(drop_ins.into_values()));
            paths.extend(of_service(context, component, &files));
        }
    }
    paths
}

fn of_service(context: &Context, component: &Component, files: &[String]) -> Vec<NamedPath> {
    let mut service = Service::default();
    for file in files {
        // A masked unit is a link to /dev/null, which is no gap.
        let unit = context.promptly(file, |root, path| root.text(path));
        service.read_unit(file, &unit.unwrap_or_default());
    }
    let user = service.user.as_ref().and_then(|name| uid(context, name));
    let file = |path: &str| NamedPath {
        user: user.filter(|&it| it != 0),
        ..own(&component.id, path)
    };
    let configuration = context.files(&component.configuration, 1);
    let own_files = files.iter().cloned().chain(configuration);
    let mut paths = Vec::from_iter(own_files.map(|it| own(&component.id, &it)));

    for (path, named_in) in std::mem::take(&mut service.variable_files) {
        let need = if path.starts_with('-') {
            Need::Optional
        } else {
            Need::File
        };
        // systemd reads these itself, as root.
        let named = settings::named(
            &own(&component.id, &named_in),
            "EnvironmentFile",
            path.trim_start_matches('-'),
        );
        if let Some(named) = named {
            service.read_variables(&named.path, &text(context, &named.path).unwrap_or_default());
            paths.push(NamedPath { need, ..named });
        }
    }
    let Some((command, named_in)) = &service.command else {
        return paths;
    };
    let program = command.split(' ').next().unwrap_or_default();
    let program = settings::named(
        &file(named_in),
        "ExecStart",
        program.trim_start_matches(['-', '@', '+', '!', ':']),
    );
    paths.extend(program.map(|it| NamedPath {
        need: Need::Program,
        ..it
    }));

    let mut flags = settings::in_flags(&file(named_in), &words(command));
    for word in command.split_whitespace().filter(|it| it.starts_with('$')) {
        if let Some((value, set_in)) = service.variables.get(word.trim_matches(['$', '{', '}'])) {
            let later = settings::in_flags(&file(set_in), &words(value));
            flags.retain(|flag| later.iter().all(|it| it.setting != flag.setting));
            flags.extend(later);
        }
    }
    // With a bootstrap kubeconfig, the kubelet writes its own kubeconfig, so that may be absent.
    let is_flag = |it: &NamedPath, name| it.setting.as_deref() == Some(name);
    if flags
        .iter()
        .any(|it| is_flag(it, "--bootstrap-kubeconfig") && context.node.root.has(&it.path))
    {
        let written = flags.iter_mut().filter(|it| is_flag(it, "--kubeconfig"));
        written.for_each(|it| it.need = Need::Optional);
    }
    paths.extend(flags);
    paths
}

impl Service {
    fn read_unit(&mut self, file: &str, text: &str) {
        for line in text.replace("\\\n", " ").lines() {
            let Some((key, value)) = line.split_once('=') else {
                continue;
            };
            let set = (value.trim().to_owned(), file.to_owned());
            match key.trim() {
                "ExecStart" => self.command = Some(set).filter(|it| !it.0.is_empty()),
                "EnvironmentFile" if set.0.is_empty() => self.variable_files.clear(),
                "EnvironmentFile" => self.variable_files.push(set),
                "Environment" => self.read_variables(file, line),
                "User" => self.user = Some(set.0),
                _ => {}
            }
        }
    }

    fn read_variables(&mut self, file: &str, text: &str) {
        let text = text.replace("\\\n", " ");
        let set = text.lines().flat_map(assignments);
        self.variables
            .extend(set.map(|(name, value)| (name, (value, file.to_owned()))));
    }
}

fn uid(context: &Context, user: &str) -> Option<u32> {
    user.parse().ok().or_else(|| {
        let accounts = text(context, "/etc/passwd")?;
        let account = accounts
            .lines()
            .find(|it| it.split(':').next() == Some(user))?;
        account.split(':').nth(2)?.parse().ok()
    })
}
