//! Passwords before the `@` of a URL, a proxy setting or a database's address.

use memchr::memmem;

use super::found::Found;
use super::marker::Kind;
use super::values;

/// How far from an `@` its user and its host are looked for.
const REACH: usize = 512;
/// A user name this long, with no password, is a token.
const TOKEN_LENGTH: usize = 20;

pub fn find(line: &[u8], found: &mut Found) {
    let is_inside = |b: &&u8| !b.is_ascii_whitespace() && !b"\"'`".contains(b);
    for at in memchr::memchr_iter(b'@', line) {
        let host = &line[at + 1..];
        let is_host = host
            .first()
            .is_some_and(|b| b.is_ascii_alphanumeric() || *b == b'[');
        // As in Go's `name:k8s.io/client-go@v0.21.0`.
        let is_version = matches!(host, [b'v', b'0'..=b'9', b'.', b'0'..=b'9', ..]);
        // As in `dbus-:1.2-org.example@0.service`.
        let digits = host.iter().take_while(|b| b.is_ascii_digit()).count();
        let is_unit = host[digits..].starts_with(b".service");
        if !is_host
            || is_version
            || is_unit
            || host.starts_with(b"sha256")
            || host.starts_with(b"sha512")
        {
            continue;
        }
        let word = at
            - line[..at]
                .iter()
                .rev()
                .take(REACH)
                .take_while(is_inside)
                .count();
        let scheme = memmem::rfind(&line[word..at], b"://");
        let user = match scheme {
            Some(scheme) => word + scheme + 3,
            None => word,
        };
        let login = &line[user..at];
        match login.iter().position(|b| *b == b':') {
            Some(colon) => {
                let password = &login[colon + 1..];
                if scheme.is_some() && super::generated::is_key(&login[..colon]) {
                    found.add(user..user + colon, Kind::Token);
                }
                // With neither scheme nor port, it may be a label and a mail address.
                let is_login = scheme.is_some() || has_port(host) || !values::is_prose(password);
                if is_login && !is_path(login, colon, host) && !values::is_placeholder(password) {
                    found.add(user + colon + 1..at, Kind::Password);
                }
            }
            None if scheme.is_some() && login.len() >= TOKEN_LENGTH && !login.contains(&b'/') => {
                found.add(user..at, Kind::Token);
            }
            _ => {}
        }
    }
}

/// `host:3128`, or Go's `tcp(host:3306)`.
fn has_port(host: &[u8]) -> bool {
    let is_name = |b: &&u8| b.is_ascii_alphanumeric() || b"-.".contains(b);
    let name = host.iter().take(REACH).take_while(is_name).count();
    host.starts_with(b"tcp(") || matches!(host[name..], [b':', b'0'..=b'9', ..])
}

/// Whether the `@` is in a path, as in `host:6443/users/a@b`, and not after a password.
fn is_path(login: &[u8], colon: usize, host: &[u8]) -> bool {
    let after = &login[colon + 1..];
    let digits = after.iter().take_while(|b| b.is_ascii_digit()).count();
    let is_port =
        (1..=5).contains(&digits) && matches!(after.get(digits), Some(b'/' | b'?' | b','));
    (is_port && !has_port(host)) || login[..colon].iter().any(|b| b"/[".contains(b))
}
