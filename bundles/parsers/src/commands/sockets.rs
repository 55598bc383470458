//! `netstat`, `ss`, `lsof -i` and `/proc/net/tcp`.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::Arc;

use inquest_model::{Pid, Port, Process, Protocol, Socket};

use super::{Family, Output};

pub(super) const FAMILY: Family = Family { starts, read };

/// By the kernel's numbers, from 1: each state as `netstat` has it, and as `ss` has it.
const STATES: [(&str, &str); 11] = [
    ("ESTABLISHED", "ESTAB"),
    ("SYN_SENT", "SYN-SENT"),
    ("SYN_RECV", "SYN-RECV"),
    ("FIN_WAIT1", "FIN-WAIT-1"),
    ("FIN_WAIT2", "FIN-WAIT-2"),
    ("TIME_WAIT", "TIME-WAIT"),
    ("CLOSE", "CLOSE"),
    ("CLOSE_WAIT", "CLOSE-WAIT"),
    ("LAST_ACK", "LAST-ACK"),
    ("LISTEN", "UNCONN"),
    ("CLOSING", "CLOSING"),
];

/// What `/etc/services` calls the ports that matter here.
const SERVICES: [(&str, u16); 11] = [
    ("ssh", 22),
    ("domain", 53),
    ("http", 80),
    ("https", 443),
    ("etcd-client", 2379),
    ("etcd-server", 2380),
    ("gue", 6080),
    ("sun-sr-https", 6443),
    ("http-alt", 8080),
    ("webcache", 8080),
    ("pcsync-https", 8443),
];

fn starts(words: &[&str]) -> bool {
    is_header(words) || row(words).is_some() || proc_row(words, false).is_some()
}

fn read(output: &mut Output<'_>) -> Option<usize> {
    if let ["Active", "Internet", "connections", ..] = output.words {
        return Some(1);
    }
    if let ["sl", "local_address", ..] = output.words {
        // The kernel prints each 32 bits in its own byte order, which the loopback address shows.
        let is_big_endian = output
            .lines
            .iter()
            .take(64)
            .any(|line| line.text.contains(" 7F000001:"));
        let table = output.table(|_| true, |words| proc_row(words, is_big_endian))?;
        if output.file.contains("udp") {
            return Some(table.lines);
        }
        // One file has one family of addresses.
        return Some(table.whole_only_if(false).flatten().add_to(output));
    }
    let table = output.table(is_header, row)?;
    let is_listener = |socket: &Socket| socket.protocol == Protocol::Tcp && socket.is_listening();
    let shows_listeners = table.rows.iter().any(|(socket, _)| is_listener(socket))
        && output.words.first() != Some(&"COMMAND");
    let is_all_read = output.lines.get(table.lines).is_none_or(|line| {
        !["tcp", "LISTEN"]
            .iter()
            .any(|start| line.text.starts_with(start))
    });
    let table = table.whole_only_if(shows_listeners && is_all_read);
    Some(table.add_to(output))
}

fn is_header(words: &[&str]) -> bool {
    matches!(
        words,
        ["Proto" | "State", "Recv-Q", ..]
            | ["Netid", "State", ..]
            | ["COMMAND", "PID", "USER", "FD", ..]
    )
}

fn row(words: &[&str]) -> Option<Socket> {
    netstat_row(words)
        .or_else(|| ss_row(words))
        .or_else(|| lsof_row(words))
}

fn protocol(word: &str) -> Option<Protocol> {
    match word.trim_end_matches(['4', '6']) {
        "tcp" | "TCP" => Some(Protocol::Tcp),
        "udp" | "UDP" => Some(Protocol::Udp),
        _ => None,
    }
}

fn state(word: &str) -> Option<&'static str> {
    STATES
        .iter()
        .find(|(own, other)| word == *own || word == *other)
        .map(|(own, _)| *own)
}

/// `tcp6 0 0 :::6080 :::* LISTEN 2810/cluster-kube-a`
fn netstat_row(words: &[&str]) -> Option<Socket> {
    let [kind, queued, _, local, peer, rest @ ..] = words else {
        return None;
    };
    let protocol = protocol(kind)?;
    queued.parse::<u64>().ok()?;
    // A bound UDP socket has no state, and the word for one is translated in some locales.
    let state = rest.first().and_then(|word| state(word));
    let state = state.or(peer.ends_with(":*").then_some("LISTEN"))?;
    let owner = rest.iter().take(4).find_map(|word| {
        let (pid, name) = word.split_once('/')?;
        owner(pid, name)
    });
    Some(Socket {
        protocol,
        owner,
        ..socket(state, local, peer)?
    })
}

/// `[tcp] LISTEN 0 4096 *:6443 *:* users:(("kube-apiserver",pid=1,fd=3))`
fn ss_row(words: &[&str]) -> Option<Socket> {
    let named = protocol(words.first()?);
    let [word, queued, _, local, peer, rest @ ..] = &words[usize::from(named.is_some())..] else {
        return None;
    };
    let state = state(word)?;
    queued.parse::<u64>().ok()?;
    let users = rest.iter().copied().take(3).collect::<Vec<_>>().join(" ");
    let owner = users.split_once("((\"").and_then(|(_, users)| {
        let (name, fields) = users.split_once("\",")?;
        owner(fields.trim_start_matches("pid=").split(',').next()?, name)
    });
    let unnamed = if *word == "UNCONN" {
        Protocol::Udp
    } else {
        Protocol::Tcp
    };
    Some(Socket {
        protocol: named.unwrap_or(unnamed),
        owner,
        ..socket(state, local, peer)?
    })
}

/// `nginx 812 root 6u IPv4 23011 0t0 TCP *:6443 (LISTEN)`
fn lsof_row(words: &[&str]) -> Option<Socket> {
    let [
        name,
        pid,
        _,
        _,
        "IPv4" | "IPv6",
        _,
        _,
        kind,
        ends,
        rest @ ..,
    ] = words
    else {
        return None;
    };
    let (local, peer) = ends.split_once("->").unwrap_or((ends, ""));
    let state = rest
        .first()
        .and_then(|word| state(word.trim_matches(['(', ')'])));
    let state = state.unwrap_or(if peer.is_empty() {
        "LISTEN"
    } else {
        "ESTABLISHED"
    });
    Some(Socket {
        protocol: protocol(kind)?,
        owner: owner(pid, name),
        ..socket(state, local, peer)?
    })
}

/// `0: 0100007F:094B 00000000:0000 0A …`. Closed connections, which hold no port, give nothing.
fn proc_row(words: &[&str], is_big_endian: bool) -> Option<Option<Socket>> {
    let [slot, local, peer, state, ..] = words else {
        return None;
    };
    slot.strip_suffix(':')?;
    let end = |word: &str| {
        let (hex, port) = word.split_once(':')?;
        let bits = u128::from_str_radix(hex, 16).ok()?;
        let mut bytes = bits.to_be_bytes();
        if !is_big_endian {
            bytes.chunks_mut(4).for_each(<[u8]>::reverse);
        }
        let address = match (hex.len(), bytes) {
            (8, [.., a, b, c, d]) => IpAddr::from(Ipv4Addr::new(a, b, c, d)),
            _ => Ipv6Addr::from(bytes).to_canonical(),
        };
        Some((address, Port(u16::from_str_radix(port, 16).ok()?)))
    };
    let (state, _) = STATES.get(usize::from_str_radix(state, 16).ok()?.checked_sub(1)?)?;
    let ((address, port), peer) = (
        end(local)?,
        Some(end(peer)?).filter(|(_, port)| port.0 != 0),
    );
    Some((*state != "TIME_WAIT").then(|| Socket {
        state: (*state).to_owned(),
        address: Some(address),
        port,
        peer_address: peer.map(|(address, _)| address),
        peer_port: peer.map(|(_, port)| port),
        ..Socket::default()
    }))
}

fn socket(state: &str, local: &str, peer: &str) -> Option<Socket> {
    let (address, port) = end(local)?;
    let peer = end(peer);
    Some(Socket {
        state: state.to_owned(),
        address,
        port,
        peer_address: peer.and_then(|(address, _)| address),
        peer_port: peer.map(|(_, port)| port),
        ..Socket::default()
    })
}

fn end(word: &str) -> Option<(Option<IpAddr>, Port)> {
    let (host, port) = word.rsplit_once(':')?;
    let by_name = || {
        SERVICES
            .iter()
            .find(|(name, _)| *name == port)
            .map(|(_, port)| *port)
    };
    let address = match host.split('%').next()?.trim_matches(['[', ']']) {
        "localhost" => Some(Ipv4Addr::LOCALHOST.into()),
        host => host.parse().ok().as_ref().map(IpAddr::to_canonical),
    };
    Some((address, Port(port.parse().ok().or_else(by_name)?)))
}

fn owner(pid: &str, name: &str) -> Option<Arc<Process>> {
    Some(Arc::new(Process {
        pid: Pid(pid.parse().ok()?),
        name: name.trim_end_matches(':').to_owned(),
        ..Process::default()
    }))
}
