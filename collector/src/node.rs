//! What every source needs to know first: which node this is, and how much of it we can reach.

use std::sync::Arc;
use std::time::Duration;

use inquest_model::Process;
use jiff::Timestamp;

use crate::deadline::Deadline;
use crate::failure::{Failure, Result};
use crate::kubelet::Kubelet;
use crate::process_table;
use crate::root::Root;

/// The time for each step of the survey.
const STEP: Duration = Duration::from_secs(5);

pub(crate) struct Node {
    pub root: Root,
    pub name: String,
    /// The kernel's host name, where it is the node's.
    pub hostname: Option<String>,
    /// When the survey began. A dead node's disk has no such moment.
    pub taken: Option<Timestamp>,
    /// Taken before all else, so each of them was there when any runtime was asked.
    pub processes: Arc<[Process]>,
    pub kubelet: Kubelet,
    shares_network: bool,
}

impl Node {
    /// Surveys the node. Each step that fails or hangs is returned with the source that it affects.
    pub fn survey(root: Root, deadline: &Deadline) -> (Node, Vec<(&'static str, Failure)>) {
        let mut survey = Survey {
            root: &root,
            deadline,
            failures: Vec::new(),
        };
        let now = Timestamp::now();
        let (is_running, shares_network) = survey.step("host", |root| {
            // Under `hidepid`, a user sees no process 1.
            let is_running = root.has("/proc/1/stat") || root.has("/proc/stat");
            Ok((is_running, shares_network(root)))
        });
        let processes: Arc<[Process]> = survey.step("processes", move |root| match is_running {
            true => process_table::read(root).map(Arc::from),
            false => Ok(Arc::default()),
        });
        let seen = Arc::clone(&processes);
        let kubelet = survey.step("kubelet", move |root| Ok(Kubelet::find(root, &seen)));
        let (static_hostname, machine) = survey.step("host", |root| {
            Ok((static_hostname(root), root.value("/etc/machine-id")))
        });
        let failures = survey.failures;

        // A pod on the host's network has the host's name too.
        let hostname = shares_network.then(|| {
            let names = rustix::system::uname();
            names.nodename().to_string_lossy().into_owned()
        });
        let current = hostname.as_ref().or(static_hostname.as_ref());
        let names = [
            kubelet.name_override.as_ref(),
            current,
            kubelet.certified_name.as_ref(),
            static_hostname.as_ref(),
        ];
        let name = choose_name(names, machine.as_deref());
        let node = Node {
            name,
            root,
            hostname,
            taken: is_running.then_some(now),
            processes,
            kubelet,
            shares_network,
        };
        (node, failures)
    }

    pub fn is_running(&self) -> bool {
        self.taken.is_some()
    }

    pub fn require_running(&self) -> Result<()> {
        if self.is_running() {
            return Ok(());
        }
        Err(Failure::skipped("the node is not running: it has no /proc"))
    }

    /// Fails where what we would see is this machine's network and not the node's.
    pub fn require_network(&self) -> Result<()> {
        self.require_running()?;
        if self.shares_network {
            return Ok(());
        }
        Err(Failure::skipped("not in the node's network namespace"))
    }

    /// Whether a process that is not in the table does not exist.
    pub fn sees_all_processes(&self) -> bool {
        let sees_init = self.processes.first().is_some_and(|first| first.pid.0 == 1);
        sees_init && self.processes.len() < process_table::MAX_PROCESSES
    }

    pub fn runs(&self, program: &str) -> bool {
        self.processes.iter().any(|process| process.name == program)
    }
}

struct Survey<'a> {
    root: &'a Root,
    deadline: &'a Deadline,
    failures: Vec<(&'static str, Failure)>,
}

impl Survey<'_> {
    fn step<T: Default + Send + 'static>(
        &mut self,
        source: &'static str,
        work: impl FnOnce(&Root) -> Result<T> + Send + 'static,
    ) -> T {
        let root = self.root.clone();
        let deadline = self.deadline.within(STEP.min(self.deadline.left() / 5));
        let result = deadline.run(move || work(&root)).flatten();
        result.unwrap_or_else(|failure| {
            self.failures.push((source, failure));
            T::default()
        })
    }
}

/// The first name that tells nodes apart, made fit for a file name.
fn choose_name(names: [Option<&String>; 4], machine_id: Option<&str>) -> String {
    let is_proper = |name: &&String| name.split('.').next() != Some("localhost");
    let Some(name) = names.into_iter().flatten().find(is_proper) else {
        let id = machine_id.and_then(|id| id.get(..6));
        let id = id.filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()));
        return format!("localhost-{}", id.unwrap_or("unknown"));
    };
    name.replace(
        |c: char| !c.is_ascii_alphanumeric() && !".-".contains(c),
        "_",
    )
}

pub(crate) fn static_hostname(root: &Root) -> Option<String> {
    let text = root.text("/etc/hostname").ok()?;
    let mut names = text.lines().map(str::trim);
    let name = names.find(|line| !line.is_empty() && !line.starts_with('#'))?;
    (name.len() <= 253).then(|| name.to_owned())
}

/// Each network namespace has its own inodes under `/proc/PID/net`. Unlike `/proc/PID/ns/net`,
/// they can be compared without privilege.
fn shares_network(root: &Root) -> bool {
    let inode = |root: &Root, process: &str| {
        let folder = root.folder(&format!("/proc/{process}/net")).ok()?;
        let inode = folder.stat("dev").ok()?.st_ino;
        folder.is_in_procfs().then_some(inode)
    };
    let ours = inode(root, "self").or_else(|| inode(&Root::open("/".as_ref()).ok()?, "self"));
    match inode(root, "1") {
        None => root.is_ours() && ours.is_some(),
        theirs => theirs == ours,
    }
}
