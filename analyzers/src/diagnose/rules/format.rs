//! What a rule file may hold. `docs/rules.md` describes it for users.

use std::collections::BTreeMap;

use inquest_model::components::{self, Component};
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use crate::diagnose::signals::{Peer, Writer};
use crate::report::{CheckKind, ComponentState, Function};

/// One TOML file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RuleFile {
    #[serde(default)]
    pub kind: Vec<Kind>,
    #[serde(default)]
    pub signal: Vec<Signal>,
    #[serde(default)]
    pub class: Vec<Class>,
    #[serde(default)]
    pub component: Vec<Component>,
    #[serde(default)]
    pub phrases: Phrases,
}

/// What makes a line a worse explanation of a failure than another.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Phrases {
    /// Healthy nodes log a line that holds one of these.
    pub noise: Vec<String>,
    /// A line that ends in one of these does not say why something failed.
    pub vague: Vec<String>,
    /// A line that ends in one of these blames something else that did not answer.
    pub outward: Vec<String>,
    /// Last words that name no writer and hold one of these are those of some part of a node.
    pub of_a_node: Vec<String>,
}

/// A type of observation, whichever program words it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Kind {
    #[schemars(with = "String")]
    pub id: Spanned<String>,
    /// What it means, as a template over its captures.
    pub summary: String,
    #[serde(default)]
    pub role: Role,
    /// The captures that tell one episode from another.
    #[serde(default)]
    pub subject: Vec<String>,
    #[serde(default)]
    pub lasts: Lasts,
    /// Its silence does not end it while one of these kinds goes on, which began when it fell silent.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub goes_on_with: Vec<Spanned<String>>,
    /// The program says it at least once in so many seconds while it holds.
    pub every: Option<u32>,
    /// Whether its meaning depends on whom the program was talking to.
    #[serde(default)]
    pub by_peer: bool,
    /// For a recovery: the only peer whose trouble it ends, among kinds that are `by_peer`.
    pub peer: Option<Peer>,
    /// The kinds that end it.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub ends_with: Vec<Spanned<String>>,
    /// The functions that are down while it goes on.
    #[serde(default)]
    pub down: Vec<Function>,
    /// The functions that it shows to work.
    #[serde(default)]
    pub up: Vec<Function>,
    /// Whether it shows the function of the component that writes it to be down, or to work.
    #[serde(default)]
    pub of_writer: bool,
    /// A regular expression: no record that matches is of this kind.
    #[schemars(with = "Option<String>")]
    pub unless: Option<Spanned<String>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    #[default]
    Trouble,
    Recovery,
    Milestone,
}

/// What ends an episode, besides a recovery or a reboot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Lasts {
    /// Silence: the program would say it again if it still held.
    #[default]
    WhileRepeated,
    /// The program dies of it, so only a later attempt that lives on.
    UntilRestarted,
    /// Nothing: it is a change of state.
    UntilReversed,
}

/// One wording of a kind.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Signal {
    #[schemars(with = "String")]
    pub kind: Spanned<String>,
    /// Literals, of which a record must hold one. They are all searched for at once.
    #[schemars(with = "Vec<String>")]
    pub gate: Spanned<Vec<String>>,
    /// A regular expression that the record must match too. Its named groups are the captures.
    #[schemars(with = "Option<String>")]
    pub pattern: Option<Spanned<String>>,
    #[schemars(with = "Option<String>")]
    pub unless: Option<Spanned<String>>,
    /// The writers that it applies to, besides text of unknown origin.
    #[serde(default)]
    pub from: Vec<Writer>,
    /// Captures with a fixed value.
    #[serde(default)]
    pub set: BTreeMap<String, String>,
    /// Lines that it must match.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub examples: Vec<Spanned<String>>,
    /// Lines that no signal of its kind may match.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub near_misses: Vec<Spanned<String>>,
}

/// A failure class: its page, what raises it, and what to do.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Class {
    #[schemars(with = "String")]
    pub id: Spanned<String>,
    /// What it is.
    pub about: String,
    /// How we tell.
    #[serde(default)]
    pub how: String,
    /// The upstream page that explains it.
    pub link: Option<String>,
    /// The functions that it takes down directly.
    #[serde(default)]
    pub breaks: Vec<Function>,
    /// The classes that can follow from it.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub causes: Vec<Spanned<String>>,
    /// It can itself follow from whatever else takes one of these down.
    #[serde(default)]
    pub follows: Vec<Function>,
    /// Whether what follows from it can be on other nodes too.
    #[serde(default)]
    pub cluster_wide: bool,
    /// It is only a hint while one of these is down, because it is normal then.
    #[serde(default)]
    pub normal_without: Vec<Function>,
    /// The seconds for which it is normal on a node that is starting. Later it may be a passing one for 8 s.
    #[serde(default)]
    pub patience: u32,
    /// The facts that tell one fault of this class from another, on any cluster.
    #[serde(default)]
    pub fingerprint: Vec<String>,
    /// The classes that it takes the place of where one of its reasons fits, besides the general ones.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub refines: Vec<Spanned<String>>,
    #[serde(default)]
    pub reason: Vec<Reason>,
    #[serde(default)]
    pub rival: Vec<Rival>,
    #[serde(default)]
    pub trigger: Vec<Trigger>,
    #[serde(default)]
    pub step: Vec<Step>,
}

/// Names a failure that was found without this class, by its deciding line or a failed check.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reason {
    /// The finding's sentence, as a template over the captures and the check's facts.
    #[schemars(with = "String")]
    pub summary: Spanned<String>,
    /// A regular expression that the deciding line must match.
    #[schemars(with = "Option<String>")]
    pub pattern: Option<Spanned<String>>,
    /// A regular expression that it must not match.
    #[schemars(with = "Option<String>")]
    pub unless: Option<Spanned<String>>,
    /// A check that must have failed. With no pattern, it must be one that explains the failure.
    pub check: Option<CheckKind>,
    /// The roles and the states of the component that it applies to. By default, all.
    #[serde(default)]
    pub roles: Vec<components::Role>,
    #[serde(default)]
    pub states: Vec<ComponentState>,
    /// Whether it only points at the cause, and does not show it.
    #[serde(default)]
    pub indirect: bool,
    /// Lines that the pattern must match.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub examples: Vec<Spanned<String>>,
    /// Lines that it must not match.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub near_misses: Vec<Spanned<String>>,
}

/// A class that looks like this one.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rival {
    #[schemars(with = "String")]
    pub class: Spanned<String>,
    /// What tells the two apart.
    pub tell: String,
    /// Whether this class is the more exact reading wherever both are raised.
    #[serde(default)]
    pub replaces: bool,
}

/// "This kind, not recovered, and not that one."
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Trigger {
    #[schemars(with = "String")]
    pub kind: Spanned<String>,
    /// The finding's sentence, as a template over the captures.
    pub summary: String,
    #[serde(default)]
    pub harm: Harm,
    /// Whether it only points at the cause, and does not show it.
    #[serde(default)]
    pub indirect: bool,
    #[serde(default)]
    pub peer: Vec<Peer>,
    #[serde(default)]
    pub from: Vec<Writer>,
    /// A regular expression for each capture that must have a certain value.
    #[serde(default, rename = "where")]
    #[schemars(with = "BTreeMap<String, String>")]
    pub captures: BTreeMap<String, Spanned<String>>,
    /// Two captures that must not be equal.
    pub differ: Option<[String; 2]>,
    /// Kinds that must not be going on at the same node.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub unless: Vec<Spanned<String>>,
    /// The fewest records that it takes.
    #[serde(default)]
    pub count: u64,
}

/// How much a cause means where nothing is known to be down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Harm {
    /// Never the verdict.
    Hint,
    /// A verdict only when something that it breaks is down.
    Contributing,
    /// A verdict unless the node is shown to be well afterwards.
    #[default]
    Harmful,
    /// A verdict even while everything still answers.
    Certain,
}

/// Something to do. It is left out when a fact that it names is unknown.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub why: String,
    pub command: Option<String>,
    #[serde(default)]
    pub destructive: bool,
    /// A tool that the node must not be known to lack.
    pub needs: Option<String>,
    /// The distributions that it is for.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub on: Vec<Spanned<String>>,
    /// Facts that must have these values.
    #[serde(default)]
    pub when: BTreeMap<String, String>,
    /// Whether it is left out when the step before it, or one that that stands in for, is given.
    #[serde(default)]
    pub otherwise: bool,
    /// Whether it is run somewhere else than on the finding's node.
    #[serde(default)]
    pub elsewhere: bool,
}
