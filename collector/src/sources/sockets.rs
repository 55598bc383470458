//! The sockets of the host network, and the process that holds each.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::net::IpAddr;

use inquest_model::{Extent, GapKind, Listing, Port, Process, Protocol, Socket};

use crate::failure::{Failure, Result};
use crate::root::Folder;
use crate::source::{Context, Source, Stage, listed};

pub(super) const SOURCE: Source = Source {
    name: "sockets",
    stage: Stage::State,
    is_core: true,
    plan: |node, _| {
        node.require_running()
            .and(listed(&["/proc/1/net/{tcp,tcp6,udp,udp6}", "/proc/*/fd"]))
    },
    read,
};

const MAX_LISTENERS: usize = 5000;
/// The most sockets that are kept of each other state.
const MAX_OF_A_STATE: usize = 300;
/// By their number in the kernel, from 1.
const TCP_STATES: &[&str] = &[
    "ESTABLISHED",
    "SYN_SENT",
    "SYN_RECV",
    "FIN_WAIT1",
    "FIN_WAIT2",
    "TIME_WAIT",
    "CLOSE",
    "CLOSE_WAIT",
    "LAST_ACK",
    "LISTEN",
    "CLOSING",
];

fn read(context: &Context) -> Result<()> {
    context.node.require_running()?;
    let root = &context.node.root;
    let tables = root.folder("/proc/1/net").or_else(|failure| {
        context.node.require_network().map_err(|_| failure)?;
        root.folder("/proc/self/net")
    })?;
    let mut found = Vec::new();
    let mut counts: HashMap<String, usize> = HashMap::new();
    let mut extent = Extent::Whole;
    use Protocol::{Tcp, Udp};
    for (name, protocol) in [("tcp", Tcp), ("tcp6", Tcp), ("udp", Udp), ("udp6", Udp)] {
        let table = match tables.file(name) {
            Err(failure) if failure.is_absent() && name != "tcp" => continue,
            table => BufReader::with_capacity(64 << 10, table?),
        };
        // Listeners come first in a table, so a share of the time is enough to get them.
        let deadline = context.deadline.within(context.deadline.left() / 3);
        for line in table.lines() {
            if deadline.has_passed() {
                context.gap(deadline.failure().of(&tables.path_of(name)));
                extent = Extent::Partial;
                break;
            }
            let Some((socket, inode)) = parse(&line?, protocol) else {
                continue;
            };
            let count = counts.entry(socket.state.clone()).or_default();
            *count += 1;
            let most = match socket.is_listening() {
                true => MAX_LISTENERS,
                false => MAX_OF_A_STATE,
            };
            if *count <= most {
                found.push((socket, inode));
            } else if socket.is_listening() {
                extent = Extent::Partial;
            }
        }
    }
    let total: usize = counts.values().sum();
    if total > found.len() {
        let listed = format!("{} of {total} sockets are listed", found.len());
        // A busy node has thousands of connections, and diagnosis needs only a sample of them.
        context.gap(match extent {
            Extent::Whole => Failure::skipped(format!("{listed}, among them all that listen")),
            _ => Failure::cut(listed),
        });
    }
    found.sort_by_key(|(socket, _)| (!socket.is_listening(), socket.protocol, socket.port));
    let (sockets, inodes): (Vec<_>, Vec<_>) = found.into_iter().unzip();
    context.update(|snapshot| {
        snapshot.sockets = Listing {
            extent,
            ..Listing::whole(sockets)
        }
    });
    find_owners(context, &root.folder("/proc")?, &inodes)
}

/// Of several holders the one with the lowest pid is named, which is most often the parent.
fn find_owners(context: &Context, proc: &Folder, inodes: &[u64]) -> Result<()> {
    let mut wanted: HashMap<u64, usize> = inodes.iter().copied().zip(0..).collect();
    // No process holds a socket in TIME_WAIT.
    wanted.remove(&0);
    let mut was_denied = false;
    for process in context.node.processes.iter() {
        context.deadline.check()?;
        if wanted.is_empty() {
            break;
        }
        let folder = proc
            .folder(&process.pid.to_string())
            .and_then(|it| it.folder("fd"));
        let held = folder.and_then(|folder| take_held(&folder, &mut wanted));
        was_denied |= held
            .as_ref()
            .is_err_and(|failure| failure.kind == GapKind::Denied);
        for at in held.unwrap_or_default() {
            context.update(|snapshot| {
                if let Some(socket) = snapshot.sockets.items.get_mut(at) {
                    socket.owner = Some(Process::clone(process).into());
                }
            });
        }
    }
    if was_denied && !wanted.is_empty() {
        let why = "the owners of sockets: permission denied (it takes root, with CAP_SYS_PTRACE)";
        return Err(Failure::new(GapKind::Denied, why));
    }
    Ok(())
}

fn take_held(descriptors: &Folder, wanted: &mut HashMap<u64, usize>) -> Result<Vec<usize>> {
    let mut held = Vec::new();
    for entry in descriptors.scan()? {
        match descriptors.link(&entry.name) {
            Ok(target) => {
                let inode = target
                    .strip_prefix("socket:[")
                    .and_then(|it| it.strip_suffix(']'));
                held.extend(inode.and_then(|inode| wanted.remove(&inode.parse().ok()?)));
            }
            Err(failure) if failure.kind == GapKind::Denied => return Err(failure),
            Err(_) => {}
        }
    }
    Ok(held)
}

fn parse(line: &str, protocol: Protocol) -> Option<(Socket, u64)> {
    let mut fields = line.split_ascii_whitespace().skip(1);
    let (address, port) = endpoint(fields.next()?)?;
    let peer = Some(endpoint(fields.next()?)?).filter(|(_, port)| port.0 != 0);
    let number = usize::from_str_radix(fields.next()?, 16).ok()?;
    let state = match (protocol, peer) {
        (Protocol::Udp, None) => "LISTEN",
        _ => TCP_STATES.get(number.checked_sub(1)?)?,
    };
    let socket = Socket {
        protocol,
        state: state.to_owned(),
        address: Some(address),
        port,
        peer_address: peer.map(|(address, _)| address),
        peer_port: peer.map(|(_, port)| port),
        owner: None,
    };
    Some((socket, fields.nth(5)?.parse().ok()?))
}

/// The kernel prints an address as 32-bit words in its own byte order, which is also ours.
fn endpoint(text: &str) -> Option<(IpAddr, Port)> {
    let (words, port) = text.split_once(':')?;
    let mut bytes = Vec::with_capacity(16);
    for at in (0..words.len()).step_by(8) {
        bytes.extend(
            u32::from_str_radix(words.get(at..at + 8)?, 16)
                .ok()?
                .to_ne_bytes(),
        );
    }
    let address = match <[u8; 4]>::try_from(bytes.as_slice()) {
        Ok(short) => IpAddr::from(short),
        Err(_) => IpAddr::from(<[u8; 16]>::try_from(bytes).ok()?).to_canonical(),
    };
    Some((address, Port(u16::from_str_radix(port, 16).ok()?)))
}
