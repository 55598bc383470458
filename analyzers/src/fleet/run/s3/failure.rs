//! Says why a request failed, in words that hold no key and are the same on every run.

use anyhow::anyhow;
use inquest_redact::redact;
use object_store::Error;
use object_store::client::HttpError;

use super::settings;
use crate::views::terminal::inert;

pub const BAD_NAME: &str = "an object's name has a control character, `//`, or a part `.` or `..`";

const KEYS: &str = "check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN";

/// What to do about an error that holds these words.
const ADVICE: [(&str, &str); 8] = [
    ("InvalidAccessKeyId", KEYS),
    ("SignatureDoesNotMatch", KEYS),
    ("ExpiredToken", KEYS),
    (
        "AccessDenied",
        "check the keys, and what they may list, read and write",
    ),
    (
        "NoSuchBucket",
        "check the bucket's name and AWS_ENDPOINT_URL",
    ),
    ("region", "set AWS_REGION to the bucket's"),
    (
        "UnknownIssuer",
        "name its authority's certificate in SSL_CERT_FILE",
    ),
    ("No CA certificates", "name a file of them in SSL_CERT_FILE"),
];

pub fn explain(error: Error, endpoint: &str) -> anyhow::Error {
    if matches!(error, Error::InvalidPath { .. }) {
        return anyhow!(BAD_NAME);
    }
    // The outer errors hold times and whole URLs.
    let error = anyhow::Error::from(error);
    let cause = error.root_cause().to_string();
    let text = match cause.split_once("status code: ") {
        Some((_, answer)) => format!("the store answers {}", without_keys(gist(answer))),
        None if error.chain().any(|it| it.is::<HttpError>()) => {
            format!("cannot reach the store at {endpoint}: {cause}")
        }
        None => cause,
    };
    let advice = ADVICE.iter().find(|(words, _)| text.contains(words));
    let advice = advice.map(|(_, advice)| format!("; {advice}"));
    anyhow!("{}{}", inert(&redact(&text)), advice.unwrap_or_default())
}

/// Masks the credentials. A very short one is left: masking it inside words would reveal it.
fn without_keys(mut text: String) -> String {
    for (name, value) in settings::variables() {
        if value.len() >= 8 && (name.contains("KEY") || name.ends_with("TOKEN")) {
            text = text.replace(&value, &format!("${name}"));
        }
    }
    text
}

/// The status, code and message. The rest of an answer may quote the request, with its token.
fn gist(answer: &str) -> String {
    let (status, body) = answer.split_once(':').unwrap_or((answer, ""));
    let element = |name| {
        let (_, rest) = body.split_once(&format!("<{name}>"))?;
        Some(rest.split_once('<')?.0.trim_end_matches('.'))
    };
    let parts = [Some(status), element("Code"), element("Message")];
    Vec::from_iter(parts.into_iter().flatten()).join(": ")
}
