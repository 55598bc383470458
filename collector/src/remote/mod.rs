//! Collects several nodes over the user's `ssh` into one bundle. See `docs/cluster.md`.
//!
//! Each node gets one connection with a shell at its far end. The shell tells its architecture
//! and its time, takes this program, and runs it; the bundle comes back on the same connection
//! and is merged as it arrives. A node that gives none is a gap, never an error.

mod binary;
mod bundle;
mod connection;
mod discover;
mod host;
mod shell;
mod ssh;
mod trouble;
mod visit;

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;

use inquest_model::{Gap, Snapshot};
use jiff::Timestamp;

use self::binary::Binary;
use self::bundle::{Bundle, Tee};
use self::connection::{Connection, Traffic};
pub use self::host::Host;
pub use self::ssh::Ssh;
use self::trouble::Step;
pub use self::trouble::Trouble;
use self::visit::Visit;
use crate::options::Options;
use crate::output::{Outcome, Output};

/// By default sshd, as on a jump host, starts to drop logins when ten are under way.
const AT_ONCE: usize = 8;

/// The nodes to collect, and how to reach them.
pub struct Cluster {
    pub hosts: Vec<Host>,
    pub ssh: Ssh,
    /// Whether to go on to the nodes that the first one tells of.
    pub discover: bool,
    /// Builds to send in preference to this program, which will do only if it is for Linux.
    pub binaries: Vec<PathBuf>,
    /// What each node is asked for. Paths are the node's.
    pub options: Options,
    pub began: Timestamp,
}

/// What is being done with a node.
#[derive(Clone, Copy, Debug)]
pub enum Phase {
    Connecting,
    Sending { size: u64 },
    Collecting,
}

/// News of one node.
pub enum News<'a> {
    /// It was discovered in the first node's evidence, in the place named.
    Discovered(&'a str),
    /// It is the first node, and tells of no other.
    DiscoveredNone,
    Entered(Phase),
    Sent(u64),
    Received(u64),
    /// A warning of its collector.
    Warned(&'a str),
    Collected,
    Missed(&'a Trouble),
}

/// Gets the news of all nodes, from several threads.
pub type Watch<'a> = &'a (dyn Fn(&Host, News<'_>) + Sync);

struct Tour<'a> {
    cluster: &'a Cluster,
    binaries: Vec<Binary>,
    bundle: &'a Bundle,
    stop: &'a AtomicBool,
    watch: Watch<'a>,
}

/// What came of one host.
#[derive(Default)]
struct Visited {
    gap: Option<Gap>,
    has_node: bool,
    is_complete: bool,
    /// Kept only to discover from.
    snapshot: Option<Snapshot>,
}

impl Cluster {
    /// Like `bundle-cluster-20240501T120000Z`.
    pub fn name(&self) -> String {
        format!("bundle-cluster-{}", self.began.strftime("%Y%m%dT%H%M%SZ"))
    }

    /// The command for each host, and then the one that it would run. Nothing is connected to.
    pub fn plan(&self) -> Vec<String> {
        let ssh = |host| format!("ssh {}", shell::words(&self.ssh.shell_on(host, None)));
        let collect = shell::words(&shell::arguments(&self.options));
        let each = format!("on each, as root: inquest {collect}");
        self.hosts.iter().map(ssh).chain([each]).collect()
    }

    /// Writes the bundle. It fails if the output does, or if no node answers.
    pub fn write(&self, output: Output, stop: &AtomicBool, watch: Watch) -> io::Result<Outcome> {
        let bundle = Bundle::new(self, output);
        let visits = Binary::load_all(&self.binaries).and_then(|binaries| {
            let tour = Tour {
                cluster: self,
                binaries,
                bundle: &bundle,
                stop,
                watch,
            };
            tour.all()
        });
        match visits {
            Ok(visits) if visits.iter().any(|it| it.has_node) => {
                let lacks_core_source = !visits.iter().all(|it| it.is_complete);
                let gaps = visits.into_iter().filter_map(|it| it.gap);
                bundle.close(gaps, lacks_core_source)
            }
            Ok(_) => {
                bundle.discard();
                Err(io::Error::other("no node answered, so there is no bundle"))
            }
            Err(error) => {
                bundle.discard_unused();
                Err(error)
            }
        }
    }
}

impl Tour<'_> {
    fn all(&self) -> io::Result<Vec<Visited>> {
        let Cluster {
            hosts, discover, ..
        } = self.cluster;
        // Half of the room is kept for the nodes that are yet to be found.
        let room = self
            .bundle
            .limit()
            .map(|it| it / (1 + u64::from(*discover)));
        let mut visits = self.round(hosts, None, room)?;
        if let (Some(first), Some(Some(snapshot))) =
            (hosts.first(), visits.first().map(|it| &it.snapshot))
        {
            let found = self.discover(first, snapshot, &visits);
            visits.extend(self.round(&found, Some(first), room)?);
        }
        Ok(visits)
    }

    fn discover(&self, first: &Host, snapshot: &Snapshot, visits: &[Visited]) -> Vec<Host> {
        let snapshots = visits.iter().filter_map(|it| it.snapshot.as_ref());
        let mut known: BTreeSet<_> = snapshots.flat_map(discover::names).collect();
        known.extend(self.cluster.hosts.iter().map(|it| it.name().to_owned()));
        let user = self.cluster.ssh.setting(first, "user");
        let user = user.map(|user| user + "@").unwrap_or_default();

        let mut found = Vec::new();
        for peer in discover::peers(snapshot, known) {
            if let Ok(host) = format!("{user}{}", peer.name).parse() {
                (self.watch)(&host, News::Discovered(&peer.evidence));
                found.push(host);
            }
        }
        if found.is_empty() {
            (self.watch)(first, News::DiscoveredNone);
        }
        found
    }

    /// Visits hosts side by side, each with an equal share of `room`. Their order is kept.
    fn round(
        &self,
        hosts: &[Host],
        through: Option<&Host>,
        room: Option<u64>,
    ) -> io::Result<Vec<Visited>> {
        let arguments = shell::arguments(&Options {
            max_size: room.and_then(|room| room.checked_div(hosts.len() as u64)),
            ..self.cluster.options.clone()
        });
        let next = AtomicUsize::new(0);
        let work = || {
            let turns = std::iter::from_fn(|| {
                let turn = next.fetch_add(1, Ordering::Relaxed);
                Some((turn, self.visit(hosts.get(turn)?, through, &arguments)))
            });
            turns.collect::<Vec<_>>()
        };
        let mut visits = Vec::new();
        thread::scope(|scope| {
            let workers = hosts.iter().take(AT_ONCE).map(|_| scope.spawn(work));
            for worker in workers.collect::<Vec<_>>() {
                let panicked = |panic| std::panic::resume_unwind(panic);
                visits.extend(worker.join().unwrap_or_else(panicked));
            }
        });
        visits.sort_by_key(|&(turn, _)| turn);
        visits.into_iter().map(|(_, visited)| visited).collect()
    }

    fn visit(
        &self,
        host: &Host,
        through: Option<&Host>,
        arguments: &[String],
    ) -> io::Result<Visited> {
        let enter = |phase| (self.watch)(host, News::Entered(phase));
        let count = |traffic| match traffic {
            Traffic::Sent(bytes) => (self.watch)(host, News::Sent(bytes as u64)),
            Traffic::Received(bytes) => (self.watch)(host, News::Received(bytes as u64)),
        };
        if self.stop.load(Ordering::Relaxed) {
            return Ok(self.missed(host, Trouble::interrupted()));
        }
        enter(Phase::Connecting);
        let ssh = self.cluster.ssh.shell_on(host, through);
        let connection = Connection::open(&ssh, self.cluster.options.timeout, self.stop, &count)
            .map_err(|error| io::Error::new(error.kind(), format!("cannot run ssh: {error}")))?;
        let mut visit = Visit {
            host,
            connection,
            enter: &enter,
        };
        match visit.start(&self.binaries, arguments) {
            Ok(offset) => self.receive(visit, offset, self.cluster.discover && through.is_none()),
            Err(trouble) => Ok(self.missed(host, trouble)),
        }
    }

    fn receive(&self, mut visit: Visit, offset: Option<f64>, keep: bool) -> io::Result<Visited> {
        let (host, writer) = (visit.host, self.bundle.writer()?);
        let mut stream = Tee::new(&mut visit.connection, keep);
        let merged = match writer.merge(&mut stream, host.name()) {
            Ok(merged) if !merged.nodes.is_empty() => merged,
            Err(error) if error.kind() != ErrorKind::InvalidData => return Err(error),
            _ => return Ok(self.missed(host, visit.trouble(Step::Collect))),
        };
        let snapshot = stream.into_snapshot();
        if let Some(seconds) = offset {
            for node in &merged.nodes {
                writer.clock_offset(node, seconds)?;
            }
        }

        let code = visit.connection.close();
        let said = visit.connection.said.iter();
        let said = said.filter_map(|line| line.strip_prefix("inquest: "));
        for line in said.filter(|line| !line.starts_with("wrote ")) {
            (self.watch)(host, News::Warned(line));
        }
        if !merged.is_whole {
            (self.watch)(host, News::Warned("its bundle was cut; what came is kept"));
        }
        (self.watch)(host, News::Collected);
        Ok(Visited {
            gap: None,
            has_node: true,
            is_complete: merged.is_whole && code == Some(0),
            snapshot,
        })
    }

    fn missed(&self, host: &Host, trouble: Trouble) -> Visited {
        // Ctrl-C reaches ssh as well, whose last words would then mislead.
        let trouble = match self.stop.load(Ordering::Relaxed) {
            true => Trouble::interrupted(),
            false => trouble,
        };
        (self.watch)(host, News::Missed(&trouble));
        Visited {
            gap: Some(Gap::new(
                Some(host.name()),
                "ssh",
                trouble.kind,
                trouble.why,
            )),
            ..Visited::default()
        }
    }
}
