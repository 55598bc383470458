//! What the name of a flag, a field or a variable says about its value.

use std::ops::Range;

use super::marker::Kind;
use super::vocabulary::{humps, is_among};

/// How surely a name's value is a secret.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    /// Any value is.
    Sure,
    /// It may be the name of a Kubernetes object instead.
    UnlessName,
    /// Only a value that looks random is.
    IfRandom,
}

/// How names end, in lower case and without punctuation. The first that fits counts.
const ENDINGS: &[(Kind, Trust, &[&str])] = &[
    (Kind::CertificateKey, Trust::Sure, &["certificatekey"]),
    (Kind::PrivateKey, Trust::Sure, &["keydata", "privatekey"]),
    (Kind::PrivateKey, Trust::IfRandom, &["tlskey", "clientkey"]),
    (
        Kind::PullSecret,
        Trust::UnlessName,
        &["pullsecret", "dockerconfigjson", "dockercfg"],
    ),
    (Kind::PasswordHash, Trust::Sure, &["passwordhash"]),
    (
        Kind::Password,
        Trust::Sure,
        &[
            "password",
            "passwd",
            "passphrase",
            "passcode",
            "psk",
            "rootpw",
            "bindpw",
            "adminpw",
            "dbpw",
            "userpw",
            "masterauth",
            "community",
            "communitystring",
        ],
    ),
    (
        Kind::CloudKey,
        Trust::Sure,
        &["accesskey", "accountkey", "clientsecret", "accesskeysecret"],
    ),
    (
        Kind::Token,
        Trust::Sure,
        &[
            "token",
            "tokensecret",
            "authorization",
            "apikey",
            "authkey",
            "appkey",
            "applicationkey",
            "activationkey",
            "authenticationkey",
            "sharedsecret",
        ],
    ),
    (
        Kind::Secret,
        Trust::Sure,
        &[
            "secretkey",
            "encryptionkey",
            "sharedkey",
            "licensekey",
            "masterkey",
            "unsealkey",
            "recoverykey",
            "secretkeybase",
        ],
    ),
    (
        Kind::Secret,
        Trust::UnlessName,
        &["secret", "secretid", "credential", "credentials"],
    ),
    (Kind::Secret, Trust::UnlessName, &["creds", "cookie"]),
    (Kind::Secret, Trust::IfRandom, &["key", "auth"]),
];

/// Names that end as a secret's does, and hold none.
const PLAIN: &[&str] = &[
    "initialclustertoken",
    "continuetoken",
    "publickey",
    "automountserviceaccounttoken",
];

/// What may follow the word that tells, as in `PASSWORD_B64`.
const FORMS: &[&str] = &[
    "value",
    "string",
    "text",
    "plain",
    "hex",
    "base",
    "b",
    "encrypted",
    "enc",
];
const LONGEST: usize = 128;

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

/// The place of the name that the byte at `at` is part of, or stands just before.
pub fn around(line: &[u8], at: usize) -> Range<usize> {
    let at = at + usize::from(line[at] == b' ');
    let is_inner = |b: &&u8| is_name_byte(**b);
    let before = line[..at].iter().rev().take(LONGEST).take_while(is_inner);
    at - before.count()..at + line[at..].iter().take(LONGEST).take_while(is_inner).count()
}

/// Whether a name ends in a word of the list, whatever its case and punctuation.
pub fn ends_with_any(name: &[u8], endings: &str) -> bool {
    let letters = name.iter().rev().filter(|b| b.is_ascii_alphanumeric());
    let letters = letters.map(u8::to_ascii_lowercase);
    let (endings, Some(last)) = (endings.as_bytes(), letters.clone().next()) else {
        return false;
    };
    let ends = memchr::memchr_iter(last, endings).map(|at| endings.split_at(at + 1));
    let mut ends = ends.filter(|(_, after)| matches!(after, [] | [b' ', ..]));
    ends.any(|(before, _)| {
        let (mut ending, mut letters) = (before.iter().rev(), letters.clone());
        ending
            .find(|&&b| letters.next() != Some(b))
            .is_none_or(|b| *b == b' ')
    })
}

/// How surely a word announces a secret.
#[derive(Clone, Copy, PartialEq)]
pub enum Announcer {
    /// *Password*, *passphrase*, *psk*: what follows goes unless it is known to be harmless.
    Password,
    /// *Key*, *token*, *secret*: Kubernetes has these everywhere, so what follows must look like one.
    Key(Kind),
}

impl Announcer {
    pub fn kind(self) -> Kind {
        match self {
            Announcer::Password => Kind::Password,
            Announcer::Key(kind) => kind,
        }
    }
}

/// Whether a word in a sentence says that a secret may follow.
pub fn announcer(word: &[u8]) -> Option<Announcer> {
    let word = word.strip_suffix(b".").unwrap_or(word);
    let singular = word.strip_suffix(b"s").filter(|it| !it.ends_with(b"s"));
    if is_among(word, "identified chpasswd") {
        return Some(Announcer::Password);
    }
    match classify(word).or_else(|| classify(singular?)) {
        // `ask-password` is a unit, `pass` a verb, and `community` a repository.
        Some((Kind::Password, _))
            if ends_with_any(word, "askpassword community") || is_among(word, "pass") =>
        {
            Some(Announcer::Key(Kind::Password))
        }
        Some((Kind::Password, _)) => Some(Announcer::Password),
        Some((kind, _)) => Some(Announcer::Key(kind)),
        None => {
            let last = humps(singular.unwrap_or(word)).last()?;
            let others = "licence license otp totp phrase salt pin scratch";
            (is_among(last, others) || word == b"authentication")
                .then_some(Announcer::Key(Kind::Secret))
        }
    }
}

/// `LIKE_THIS`.
pub fn is_variable(name: &[u8]) -> bool {
    let is_inner = |b: &u8| matches!(b, b'A'..=b'Z' | b'0'..=b'9' | b'_');
    name.len() > 1 && !name[0].is_ascii_digit() && name.iter().all(is_inner)
}

/// The kind of secret that a name holds, if any.
pub fn classify(name: &[u8]) -> Option<(Kind, Trust)> {
    let letters = name.iter().filter(|b| b.is_ascii_alphanumeric());
    let mut bare: Vec<u8> = letters.map(u8::to_ascii_lowercase).collect();
    while bare.last().is_some_and(u8::is_ascii_digit) {
        bare.pop();
    }
    let form = FORMS
        .iter()
        .find_map(|form| bare.strip_suffix(form.as_bytes()));
    if let Some(length) = form.map(<[u8]>::len)
        && ends_with_any(&bare[..length], "password passwd secret token key")
    {
        bare.truncate(length);
    }
    let ends = |endings: &[&str]| {
        let mut endings = endings.iter().map(|end| end.as_bytes());
        endings.any(|end| end.last() == bare.last() && bare.ends_with(end))
    };
    if ends(PLAIN) {
        return None;
    }
    let last_word = name.rsplit(|b| !b.is_ascii_alphanumeric()).next()?;
    let is = |word: &str| last_word.eq_ignore_ascii_case(word.as_bytes());
    let is_pass =
        ends(&["pass"]) && !ends(&["bypass", "compass", "multipass", "proxypass", "askpass"]);
    let is_pwd = ends(&["pwd"]) && !matches!(name, b"PWD" | b"OLDPWD") && !ends(&["chkpwd"]);
    if is_pass || is_pwd || is("pw") || (is("pin") && name != b"pin") {
        return Some((Kind::Password, Trust::Sure));
    }
    if name == b"auth" || name == b"_auth" {
        return Some((Kind::PullSecret, Trust::UnlessName));
    }
    if name == b"sig" || name == b"Signature" || name.ends_with(b"-Signature") {
        return Some((Kind::CloudKey, Trust::UnlessName));
    }
    let listed = ENDINGS.iter().find(|(_, _, endings)| ends(endings));
    match listed {
        // A variable is set on purpose, where a log's field may only name an object.
        Some((kind, Trust::UnlessName, _)) if is_variable(name) => Some((*kind, Trust::Sure)),
        Some((kind, Trust::IfRandom, _)) if is_variable(name) => Some((*kind, Trust::UnlessName)),
        Some((kind, trust, _)) => Some((*kind, *trust)),
        None => {
            let mut words = name.split(|b| *b == b'_');
            let is_secret = |word: &[u8]| matches!(word, b"PASSWORD" | b"TOKEN" | b"SECRET");
            (is_variable(name) && words.any(is_secret)).then_some((Kind::Secret, Trust::UnlessName))
        }
    }
}
