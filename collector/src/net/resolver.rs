//! Looks names up as the kubelet does, in the node's `hosts` and then through its `resolv.conf`.
//!
//! glibc's look-up would read this machine's files, and in a static binary it can crash.

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::net::{IpAddr, SocketAddr, UdpSocket};
use std::path::Path;
use std::time::Duration;

use crate::deadline::{self, Deadline};
use crate::root::Root;

pub(crate) const PORT: u16 = 53;
const A: u16 = 1;
const AAAA: u16 = 28;
const NO_SUCH_NAME: u8 = 3;

#[derive(Clone)]
pub(crate) struct Resolver {
    hosts: String,
    pub servers: Vec<IpAddr>,
    domains: Vec<String>,
}

impl Resolver {
    pub fn of(root: &Root) -> Resolver {
        let config = root.text("/etc/resolv.conf").unwrap_or_default();
        let setting = |key: &'static str| {
            let lines = config.lines().map(str::split_whitespace);
            lines
                .filter_map(move |mut words| (words.next() == Some(key)).then_some(words))
                .flatten()
        };
        let mut servers: Vec<IpAddr> = setting("nameserver").flat_map(str::parse).take(3).collect();
        if servers.is_empty() {
            servers.push([127, 0, 0, 1].into());
        }
        Resolver {
            hosts: root.text("/etc/hosts").unwrap_or_default(),
            servers,
            domains: setting("search")
                .chain(setting("domain"))
                .take(6)
                .map(str::to_owned)
                .collect(),
        }
    }

    pub fn resolve(&self, name: &str, deadline: &Deadline) -> io::Result<Vec<IpAddr>> {
        let known = name
            .parse()
            .map_or_else(|_| self.in_hosts(name), |address| vec![address]);
        if !known.is_empty() {
            return Ok(known);
        }
        let mut names: Vec<String> = self
            .domains
            .iter()
            .map(|it| format!("{name}.{it}"))
            .collect();
        names.insert(
            if name.contains('.') { 0 } else { names.len() },
            name.to_owned(),
        );
        // All servers are asked at once, so that a dead one costs the others no time.
        let search = |&server: &IpAddr| {
            let (names, deadline) = (names.clone(), deadline.clone());
            deadline::start(move || {
                let mut answers = names
                    .iter()
                    .map(|name| ask((server, PORT).into(), name, &deadline));
                answers.find(|answer| !answer.as_ref().is_ok_and(Vec::is_empty))
            })
        };
        let searches: Vec<_> = self.servers.iter().map(search).collect();
        let mut why = String::new();
        for (server, search) in self.servers.iter().zip(searches) {
            match search.recv_timeout(deadline.left() + Duration::from_millis(100)) {
                Ok(Some(Ok(addresses))) => return Ok(addresses),
                Ok(None) => return Err(io::Error::other(format!("{server}: no such host"))),
                Ok(Some(Err(error))) => why = format!("{server}: {error}"),
                Err(_) => why = format!("{server}: timed out"),
            }
        }
        Err(io::Error::other(why))
    }

    fn in_hosts(&self, name: &str) -> Vec<IpAddr> {
        let address = |line: &str| {
            let mut words = line.split('#').next()?.split_whitespace();
            let address = words.next()?.parse().ok()?;
            words
                .any(|it| it.eq_ignore_ascii_case(name))
                .then_some(address)
        };
        self.hosts.lines().filter_map(address).collect()
    }
}

/// The addresses of a name on this machine.
pub fn look_up(name: &str) -> io::Result<Vec<IpAddr>> {
    let resolver = Resolver::of(&Root::open(Path::new("/"))?);
    resolver.resolve(name, &Deadline::after(Duration::from_secs(4)))
}

/// The addresses that one server knows for a name; none if it says that there is no such name.
pub(crate) fn ask(server: SocketAddr, name: &str, deadline: &Deadline) -> io::Result<Vec<IpAddr>> {
    let any = if server.is_ipv4() {
        IpAddr::from([0u8; 4])
    } else {
        IpAddr::from([0u8; 16])
    };
    let socket = UdpSocket::bind(SocketAddr::new(any, 0))?;
    socket.connect(server)?;
    let mut reply = [0; 1500];
    for kind in [A, AAAA] {
        let id = (RandomState::new().hash_one(kind) as u16).to_be_bytes();
        let question = question(id, name, kind).ok_or(io::Error::other("not a valid name"))?;
        socket.send(&question)?;
        let reply = loop {
            socket.set_read_timeout(Some(deadline.timeout()))?;
            let size = socket.recv(&mut reply).map_err(super::as_timeout)?;
            if size >= question.len() && reply.starts_with(&id) {
                break &reply[..size];
            } else if deadline.has_passed() {
                return Err(io::ErrorKind::TimedOut.into());
            }
        };
        let found = match reply[3] & 0xf {
            0 => addresses(
                &reply[question.len()..],
                u16::from_be_bytes([reply[6], reply[7]]),
            ),
            NO_SUCH_NAME => break,
            code => {
                let why = format!("server misbehaving (code {code})");
                return Err(io::Error::new(io::ErrorKind::InvalidData, why));
            }
        };
        if !found.is_empty() {
            return Ok(found);
        }
    }
    Ok(Vec::new())
}

fn question(id: [u8; 2], name: &str, kind: u16) -> Option<Vec<u8>> {
    // Recursion is desired, and there is one question.
    let mut bytes = [&id[..], &[1, 0, 0, 1, 0, 0, 0, 0, 0, 0]].concat();
    for label in name.split('.').filter(|label| !label.is_empty()) {
        bytes.push(
            u8::try_from(label.len())
                .ok()
                .filter(|&length| length < 64)?,
        );
        bytes.extend(label.bytes());
    }
    bytes.push(0);
    bytes.extend([kind, 1].iter().flat_map(|number| number.to_be_bytes()));
    Some(bytes)
}

/// The addresses among the records that follow the question.
fn addresses(mut records: &[u8], count: u16) -> Vec<IpAddr> {
    let mut next = || {
        // A name ends with an empty label, or with a pointer of two bytes.
        while let length @ 1..64 = usize::from(*records.first()?) {
            records = records.get(1 + length..)?;
        }
        let name_end = if *records.first()? == 0 { 1 } else { 2 };
        let (head, rest) = records.get(name_end..)?.split_first_chunk::<10>()?;
        let (data, rest) = rest.split_at_checked(u16::from_be_bytes([head[8], head[9]]).into())?;
        records = rest;
        Some(match u16::from_be_bytes([head[0], head[1]]) {
            A => <[u8; 4]>::try_from(data).ok().map(IpAddr::from),
            AAAA => <[u8; 16]>::try_from(data).ok().map(IpAddr::from),
            _ => None,
        })
    };
    (0..count).map_while(|_| next()).flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_found_behind_an_alias_and_a_cut_reply_gives_none() {
        let alias = b"\xc0\x0c\0\x05\0\x01\0\0\0\x3c\0\x04\x01b\xc0\x0e";
        let address = b"\x01b\x04test\0\0\x01\0\x01\0\0\0\x3c\0\x04\xc6\x33\x64\x07";
        let records = [&alias[..], address].concat();
        assert_eq!(addresses(&records, 2), [IpAddr::from([198, 51, 100, 7])]);
        for length in 0..records.len() {
            assert!(addresses(&records[..length], 2).is_empty());
        }
    }
}
