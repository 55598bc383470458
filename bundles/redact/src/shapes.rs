//! Secrets that a pattern finds: tokens with a known prefix, and known phrases.
//!
//! Each pattern needs one of its literals in the gate.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::found::Found;
use super::marker::Kind;
use super::{encoded, following, pattern, values};

const TOKENS: &[(Kind, &str)] = &[
    (
        Kind::Jwt,
        r"eyJ[\w-]{7,}={0,2}\.[\w-]{2,}={0,2}(?:\.[\w+/-]+={0,2})*",
    ),
    (Kind::OpenshiftToken, r"sha256~[\w-]{20,}"),
    (Kind::K3sToken, r#"\bK10[0-9a-f]{16,}::[^\s"'\\]+"#),
    // AWS, Google (three), Alibaba, Azure, DigitalOcean.
    (Kind::CloudKey, r"\bA[KS]IA[A-Z0-9]{16}\b"),
    (
        Kind::CloudKey,
        r"\bAIza[\w-]{30,}|\bya29\.[\w.-]{20,}|\bGOCSPX-[\w-]{20,}",
    ),
    (
        Kind::CloudKey,
        r"\bLTAI[A-Za-z0-9]{12,}|[\w~.-]{3}[78]Q~[\w~.-]{31,34}",
    ),
    (Kind::CloudKey, r"\bdo[opr]_v1_[0-9a-f]{64}"),
    // GitHub, Docker Hub, GitLab, Grafana, Slack, Vault, npm, model APIs, Stripe, Artifactory.
    (
        Kind::ApiToken,
        r"\bgh[posur]_\w{30,}|\b(?:github|dckr)_pat_[\w-]{20,}",
    ),
    (
        Kind::ApiToken,
        r"\b(?:glpat-|glrt-|glsa_|xox[a-z]-|hvs\.|sk-ant-|sk-proj-)[\w-]{20,}",
    ),
    (
        Kind::ApiToken,
        r"hooks\.slack\.com/[\w/]{30,}|\bnpm_[A-Za-z0-9]{36}",
    ),
    (Kind::ApiToken, r"\b[rs]k_live_\w{16,}|\bAKCp\w{60,}"),
    (
        Kind::PasswordHash,
        r"\$(?:2[aby]|[1567y]|gy|apr1|argon2id?|pbkdf2[\w-]*)\$[\w./$=,+]{20,}|\{S?(?:SHA\d*|MD5)\}[\w+/=]{16,}|grub\.pbkdf2\.[\w.]{30,}",
    ),
];

/// The first group is the password.
const PHRASES: &[&str] = &[
    r#"--bgppeers[ =][\d.]+:\d+:([^\s:]+)"#,
    // Go repeats the start of a password that breaks a URL.
    r#"@\S* invalid port ":([^"]+)" after host"#,
    // People type their password at the prompt for their name.
    r"\b(?:[Ii]nvalid|[Ii]llegal) user (.+?) (?:from |[\d.:a-f]+ port |\[preauth)",
    r"FAILED LOGIN .* FOR '?([^\s,']+)",
    r#"\bacct="?([^\s"]+)"? .*res=failed"#,
    r"hexdump\w*\(len=\d+\): ((?:[0-9a-f]{2} ?){4,})",
    // A file of an Ignition config.
    r#""source": ?"data:[^,"]*,([^"]+)"#,
    // Keystrokes, in an audit record.
    r"\b(?:TTY|tty) pid=.* data=(\S+)",
];

static ANY_TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let groups: Vec<_> = TOKENS
        .iter()
        .map(|(_, shape)| format!("({shape})"))
        .collect();
    pattern(&groups.join("|"))
});
static ANY_PHRASE: LazyLock<Regex> = LazyLock::new(|| pattern(&PHRASES.join("|")));
static LOGIN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?:\A|[ '"=])(?:admin|root):([^\s'":@/]{8,})(?:\z|[ '"])"#));
static SCHEME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(bearer|basic)[ +]+([\w.~+/-]{6,}=*)"));

pub fn find_tokens(line: &[u8], found: &mut Found) {
    for groups in ANY_TOKEN.captures_iter(line) {
        for (group, (kind, _)) in groups.iter().skip(1).zip(TOKENS) {
            if let Some(token) = group {
                found.add(token.range(), *kind);
            }
        }
    }
}

pub fn find_phrases(line: &[u8], found: &mut Found) {
    for groups in ANY_PHRASE.captures_iter(line) {
        for password in groups.iter().skip(1).flatten() {
            if !values::is_harmless(password.as_bytes()) {
                found.add(password.range(), Kind::Password);
            }
        }
    }
    for groups in LOGIN.captures_iter(line) {
        if let Some(password) = groups
            .get(1)
            .filter(|it| following::is_unknown(it.as_bytes()))
        {
            found.add(password.range(), Kind::Password);
        }
    }
    for groups in SCHEME.captures_iter(line) {
        let Some(value) = groups.get(2) else { continue };
        if groups[1].eq_ignore_ascii_case(b"basic") {
            if encoded::decode(value.as_bytes()).is_some_and(|text| encoded::is_login(&text)) {
                found.add(value.range(), Kind::BasicAuth);
            }
        } else if !values::is_prose(value.as_bytes()) && !values::is_harmless(value.as_bytes()) {
            found.add(values::without_token_id(line, value.range()), Kind::Token);
        }
    }
}
