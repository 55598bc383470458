//! The unit names, paths and commands for one node's next steps: its distribution's, less what the
//! evidence shows the node to lack.

mod command;
#[cfg(test)]
mod tests;

use inquest_model::components::distributions::{self, Distribution, TOOLS};
use inquest_model::components::{Component, Role};
use inquest_model::{PathKind, Snapshot};

use crate::diagnose::facts::Facts;
use crate::diagnose::incident::Incident;

/// A command template in the distribution's `words` may refer to others, to this depth.
const NESTING: usize = 3;

/// The kubelet's flags are in one of these, by the kind of package. The collector takes both.
const BY_PACKAGE: [&str; 2] = ["/etc/default/kubelet", "/etc/sysconfig/kubelet"];

pub(super) struct Local<'a> {
    incident: &'a Incident<'a>,
    node: &'a str,
    snapshot: Option<&'a Snapshot>,
    pub distribution: &'static Distribution,
    /// The finding's facts, and the units and paths of the node's components.
    pub facts: Facts,
    /// Pieces of commands. They come from our table, and so are not quoted.
    words: Facts,
}

/// What comes of a command's template on a node.
pub(super) enum Command {
    Runs(String),
    /// The node has no way to do it that we know.
    NotHere,
    /// It is about something that the finding does not have.
    Moot,
}

impl<'a> Local<'a> {
    pub fn new(incident: &'a Incident<'a>, node: &'a str, facts: Facts) -> Local<'a> {
        let mut local = Local {
            incident,
            node,
            snapshot: incident.snapshot(node),
            distribution: incident.distribution.unwrap_or(distributions::unknown()),
            facts: facts.with("node", node),
            words: Facts::default(),
        };
        local.distribution = local.variant().unwrap_or(local.distribution);
        local.add_parts();
        local.place_component();
        local.add_words();
        local
    }

    pub fn sentence(&self, template: &str) -> Option<String> {
        let mut facts = self.facts.clone();
        facts.fill_from(&self.words);
        facts.sentence(template)
    }

    /// Fills in a command. With `is_elsewhere` it runs on another machine, so this node's tools and
    /// units are not checked.
    pub fn command(&self, template: &str, is_elsewhere: bool) -> Command {
        match self.facts.command_in(&self.words, template) {
            Some(command) if is_elsewhere || self.can_run(&command) => Command::Runs(command),
            Some(_) => Command::NotHere,
            None => {
                let names = distributions::word_names();
                let any = names.fold(Facts::default(), |words, name| words.with(name, name));
                match self.facts.command_in(&any, template) {
                    Some(_) => Command::NotHere,
                    None => Command::Moot,
                }
            }
        }
    }

    /// False for a tool that the node is known to lack, or that its distribution does not ship.
    pub fn may_have(&self, tool: &str) -> bool {
        match distributions::word_names().any(|name| name == tool) {
            true => self.words.get(tool).is_some(),
            false => !self.lacks_tool(tool),
        }
    }

    /// The bootstrap node of OpenShift is known by what runs on it.
    fn variant(&self) -> Option<&'static Distribution> {
        let all = distributions::all().iter();
        let mut variants = all.filter(|it| it.variant_of.as_ref() == Some(&self.distribution.id));
        variants.find(|variant| {
            let components = self.incident.rules.components.iter();
            let mut own = components.filter(|it| variant.is_shown_by(&it.id));
            own.any(|it| self.is_seen(it))
        })
    }

    /// `kubelet_unit`, `runtime_log`, `etcd_data` and their like.
    fn add_parts(&mut self) {
        for (role, part) in &self.distribution.parts {
            let unit = self.unit_of(*role);
            let table = &self.incident.rules.components;
            let usual = unit
                .and_then(|it| table.of_unit(it))
                .filter(|it| it.role == *role);
            let configuration = usual.and_then(|it| it.configuration.first());
            let data = usual.and_then(|it| it.data.as_ref());
            // k3s can be told to use the host's Docker.
            let part = Some(part).filter(|it| unit.is_none_or(|unit| it.units.contains(unit)));
            for (name, value) in [
                ("unit", unit),
                ("log", part.and_then(|it| it.log.as_ref())),
                (
                    "configuration",
                    part.and_then(|it| it.configuration.as_ref())
                        .or(configuration),
                ),
                ("data", part.and_then(|it| it.data.as_ref()).or(data)),
            ] {
                value.inspect(|it| self.facts.set(&format!("{role}_{name}"), it));
            }
        }
        let fact = |name| self.facts.get(name);
        if let Some((kubelet, runtime)) = fact("kubelet_unit").zip(fact("runtime_unit")) {
            let mut both = vec![kubelet, runtime];
            both.dedup();
            self.words.set("kubelet_and_runtime", both.join(" "));
        }
    }

    /// The unit of a role that the evidence shows, or else the distribution's usual one.
    fn unit_of(&self, role: Role) -> Option<&'a String> {
        let table = &self.incident.rules.components;
        let own = &self.distribution.parts.get(&role)?.units;
        if self.distribution.only_tool.is_some() {
            return own.first();
        }
        let others = table
            .iter()
            .filter(|it| it.role == role && it.embeds.is_empty());
        let named = self.facts.get("unit");
        let units = own.iter().chain(others.flat_map(|it| &it.units));
        let shown = units.filter_map(|unit| Some((self.sign_of(unit)?, unit)));
        // Of two that run, the finding's own counts, and else the distribution's.
        let best = shown.min_by_key(|(sign, unit)| (*sign, named != Some(unit.as_str())));
        let is_one_program = own
            .iter()
            .all(|it| table.of_unit(it) == table.of_unit(&own[0]));
        let usual = own
            .iter()
            .find(|it| named == Some(it.as_str()) && !is_one_program);
        let usual = usual.or(own.first().filter(|_| is_one_program));
        best.map(|(_, unit)| unit).or(usual)
    }

    /// How surely the node uses a unit: the lower, the surer. None where nothing shows it.
    fn sign_of(&self, unit: &str) -> Option<u8> {
        let units = self.snapshot.into_iter().flat_map(|it| &it.units);
        let mut listed = units.filter(|it| it.name.strip_suffix(".service") == Some(unit));
        let listed = listed.next();
        let mut lives = self.incident.lives.iter();
        match listed.map(|it| (it.active != "inactive", it.enabled)) {
            Some((true, _)) => Some(0),
            _ if lives.any(|it| *it.node == *self.node && it.unit.as_deref() == Some(unit)) => {
                Some(1)
            }
            Some((_, Some(true))) => Some(2),
            _ => None,
        }
    }

    fn is_seen(&self, component: &Component) -> bool {
        let mut lives = self.incident.lives.iter();
        component.units.iter().any(|it| self.sign_of(it).is_some())
            || lives.any(|it| *it.node == *self.node && it.component.as_deref() == Some(component))
    }

    /// Replaces the component's default unit and files with this distribution's. On k3s, for
    /// example, containerd has no unit of its own.
    fn place_component(&mut self) {
        let table = &self.incident.rules.components;
        let Some(unit) = self.facts.get("unit").map(str::to_owned) else {
            return;
        };
        let Some(component) = table.of_unit(&unit) else {
            return;
        };
        let (role, is_sealed) = (component.role, self.distribution.only_tool.is_some());
        let of_part = |name: &str| Some(self.facts.get(&format!("{role}_{name}"))?.to_owned());
        let (own, log, configuration) = (of_part("unit"), of_part("log"), of_part("configuration"));
        let files = self.snapshot.into_iter().flat_map(|it| &it.files);
        let is_guess = self.facts.get("configuration").is_some_and(|path| {
            component.configuration.iter().any(|it| it == path)
                && files.clone().all(|it| !it.path.starts_with(path))
        });
        if let Some(path) = configuration.filter(|_| is_guess) {
            self.facts.set("configuration", path);
        }
        if self.sign_of(&unit).is_some() && !is_sealed {
            return;
        }
        let kubelet = self.facts.get("kubelet_unit").map(str::to_owned);
        let holder = kubelet.filter(|it| {
            table
                .of_unit(it)
                .is_some_and(|it| it.embeds.contains(&role))
        });
        let is_in_pod =
            !component.pods.is_empty() || role == Role::Vip && self.distribution.is("openshift");
        if let Some(unit) = own.or(holder) {
            self.facts.set("unit", unit);
            let log = log.filter(|_| component.embeds.is_empty());
            log.inspect(|it| self.facts.set("unit_log", it));
        } else if is_in_pod && self.incident.distribution.is_some() {
            self.facts.remove("unit");
            let usual = Facts::default().with_some("container", component.containers.first());
            self.facts.fill_from(&usual);
        }
    }

    fn add_words(&mut self) {
        for _ in 0..NESTING {
            for (name, templates) in self.distribution.words() {
                let texts = templates.iter();
                let mut texts = texts.filter_map(|it| self.facts.command_in(&self.words, it));
                let is_paths = |text: &str| text.split(' ').all(|it| it.starts_with('/'));
                let text =
                    texts.find(|text| name == "kubectl" || is_paths(text) || self.can_run(text));
                match text {
                    Some(paths) if is_paths(&paths) => {
                        let present = paths.split(' ').filter(|it| !self.lacks_path(it));
                        self.words.set(name, Vec::from_iter(present).join(" "));
                    }
                    Some(command) => self.words.set(name, command),
                    None => {}
                }
            }
        }
    }

    fn can_run(&self, command: &str) -> bool {
        if let Some(tool) = &self.distribution.only_tool {
            return command::programs(command).next() == Some(tool);
        }
        command::programs(command).all(|it| !self.lacks_tool(it))
            && command::units(command).all(|it| !self.lacks_unit(it))
    }

    fn lacks_tool(&self, program: &str) -> bool {
        let name = program.rsplit('/').next().unwrap_or(program);
        let Some((snapshot, tools)) = self
            .snapshot
            .and_then(|it| Some((it, it.host.tools.as_ref()?)))
        else {
            return false;
        };
        // An empty list means that the collector could not see the programs, not that none exist.
        let is_known = TOOLS.contains(&name) && !tools.is_empty();
        let comes_with_systemd =
            matches!(name, "systemctl" | "journalctl") && !snapshot.units.items.is_empty();
        is_known && !comes_with_systemd && tools.iter().all(|it| it != name)
    }

    fn lacks_unit(&self, unit: &str) -> bool {
        let name = format!("{}.service", unit.trim_end_matches(".service"));
        // systemd does not list every stopped unit. The collector asks for the components' units by
        // name, so only their absence is proof.
        let would_be_listed = inquest_model::components::built_in()
            .of_unit(unit)
            .is_some();
        let units = self.snapshot.map(|it| &it.units).filter(|it| it.is_whole());
        would_be_listed
            && self.facts.get("holder_unit") != Some(&name)
            && units.is_some_and(|units| units.iter().all(|it| it.name != name))
    }

    fn lacks_path(&self, path: &str) -> bool {
        self.snapshot.is_some_and(|node| {
            let mut named = node.paths.iter();
            named.any(|it| it.path == path && it.kind == PathKind::Absent)
                || BY_PACKAGE.contains(&path)
                    && node.files.is_whole()
                    && node.files.iter().all(|it| it.path != path)
        })
    }
}
