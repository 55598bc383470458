//! Domains and mail addresses, which their shape gives away.
//!
//! Each label gets a stand-in of its own, so that a short name, its full name and a wildcard that
//! covers it still fit together.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::{Edits, Key, after_escape, pattern, vocabulary};

static DOMAIN: LazyLock<Regex> = LazyLock::new(|| {
    let top = vocabulary::TOP_LEVEL;
    let upper = top.to_ascii_uppercase();
    pattern(&format!(
        r"(?:[A-Za-z0-9][A-Za-z0-9-]*\.)+(?:{top}|{upper})(?:\b|_)"
    ))
});

/// Contexts in which only a host can stand, so that any top-level domain counts.
static PLACED: LazyLock<Regex> = LazyLock::new(|| {
    let labels = r"(?:[A-Za-z0-9][A-Za-z0-9-]*\.)";
    let domain = format!("({labels}+[a-z]{{2,}})");
    let forms = [
        format!(r"(?:://|lookup |dial tcp |[Hh]ost(?:name)?[=:] ?\x22?){domain}\b"),
        format!(r"\b(api(?:-int)?\.{labels}{{2,}}[a-z]{{2,}})\b"),
        // An image's registry.
        format!(r#"(?:[Ii]mage(?:Name|Ref)?\\*"?[ =:]+|[Pp]ull(?:ing)? )\\*"?{domain}(?::\d+)?/"#),
        format!(r"{domain}(?::\d+)?/[a-z0-9._/-]+(?:@sha256:|:v?\d+\.\d|:latest)"),
        // A mail address. systemd's instances end in the kind of their unit instead.
        format!(r"(?:mailto:|[Mm]ail(?:Address)?[=:] ?|<)[\w.+-]+@{domain}\b"),
        // Endings that also end file names, after more labels than those have.
        format!(
            r"\b((?:[a-z0-9][a-z0-9-]*\.){{2,}}(?:{}))(?:[ ,:/\x22]|$)",
            vocabulary::AMBIGUOUS
        ),
    ];
    pattern(&forms.join("|"))
});

/// Whether a name is one that only a cluster's own DNS knows: `a.b.svc`, or that in a `.local`
/// domain. `registry.svc.ci.example.org` is somebody's host.
pub fn is_of_a_service(name: &str) -> bool {
    let name = name.trim_end_matches('.');
    name.ends_with(".svc") || name.contains(".svc.") && name.ends_with(".local")
}

/// The domains of a text that are not public, each in lower case.
pub fn all(text: &str) -> impl Iterator<Item = (Range<usize>, String)> {
    let placed = PLACED
        .captures_iter(text)
        .filter_map(|it| it.iter().skip(1).flatten().next());
    let placed = placed.filter(|found| !found.as_str().ends_with(".svc"));
    placed.chain(DOMAIN.find_iter(text)).filter_map(|found| {
        let end = found.end() - usize::from(found.as_str().ends_with('_'));
        let place = after_escape(text, found.start())..end;
        let domain = text.get(place.clone())?.to_ascii_lowercase();
        (!vocabulary::is_public(&domain) && !is_something_else(text, &place))
            .then_some((place, domain))
    })
}

/// `kubelet.ca.crt`, `status.at(`, `root.ca-bundle`: two short letters end many things.
fn is_something_else(text: &str, place: &Range<usize>) -> bool {
    let top = text[place.clone()].rsplit('.').next().unwrap_or_default();
    let goes_on = matches!(
        text.as_bytes()[place.end..],
        [b'.' | b'-' | b'_', b'a'..=b'z', ..] | [b'(', ..]
    );
    goes_on && top.len() == 2 && top != "io"
}

pub fn find(text: &str, key: &mut Key, edits: &mut Edits) {
    for (place, domain) in all(text) {
        replace_labels(place.start, vocabulary::own_part(&domain), key, edits);
        let before = &text[..place.start];
        if let Some(before) = before.strip_suffix('@').or(before.strip_suffix("%40")) {
            let is_inner = |b: &u8| b.is_ascii_alphanumeric() || b"._+-".contains(b);
            let start = before.len() - before.bytes().rev().take_while(is_inner).count();
            let start = after_escape(before, start);
            let user = before[start..].to_ascii_lowercase();
            if !vocabulary::is_common(&user) {
                edits.add_label(start..before.len(), &user, "user", key);
            }
        }
    }
}

/// Replaces the labels from `start` on. One that holds a known name or an address, as a pod's
/// name holds its node's, has had that replaced and keeps the rest.
pub fn replace_labels(mut start: usize, labels: &str, key: &mut Key, edits: &mut Edits) {
    for label in labels.split('.') {
        let place = start..start + label.len();
        start = place.end + 1;
        // A number is common, unless it was learnt as an account's.
        if !vocabulary::is_common(label) || key.words.contains(label) {
            edits.add_label(place, label, "name", key);
        }
    }
}
