//! Certificates: PEM, `openssl x509`, `curl -v`, and `kubeadm certs check-expiration`.

use inquest_model::Certificate;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::{Family, Line, Output};
use crate::calendar::Stamp;
use crate::certificates;

pub(super) const FAMILY: Family = Family { starts, read };

#[derive(Clone, Copy, PartialEq, Eq)]
enum Field {
    Subject,
    Issuer,
    NotBefore,
    NotAfter,
    Names,
}

/// No certificate takes more lines.
const MOST_LINES: usize = 256;

/// How each field starts, in lower case.
const FIELDS: [(&str, Field); 10] = [
    ("subject", Field::Subject),
    ("issuer", Field::Issuer),
    ("not before", Field::NotBefore),
    ("notbefore", Field::NotBefore),
    ("start date", Field::NotBefore),
    ("not after", Field::NotAfter),
    ("notafter", Field::NotAfter),
    ("expire date", Field::NotAfter),
    ("dns", Field::Names),
    ("ip address", Field::Names),
];

fn starts(words: &[&str]) -> bool {
    match words {
        ["Not", "After" | "After:" | "Before:", ..] => true,
        [first, ..] if first.starts_with("notAfter=") || first.starts_with("notBefore=") => true,
        [path, date, ..] if date.starts_with("notAfter=") => is_path(path.trim_end_matches(':')),
        _ => is_expiry_header(words) || expiry_row(words).is_some(),
    }
}

fn read(output: &mut Output<'_>) -> Option<usize> {
    pem(output)
        .or_else(|| expiry_table(output))
        .or_else(|| fields(output))
}

/// Takes keys too, so that they are never records.
fn pem(output: &mut Output<'_>) -> Option<usize> {
    let first = output
        .lines
        .first()
        .filter(|line| line.text.starts_with("-----BEGIN "))?;
    let is_body = |line: &&Line| line.text.starts_with("-----") || !line.text.contains(' ');
    let body = output.lines.iter().take_while(is_body);
    let last = body
        .clone()
        .position(|line| line.text.contains("-----END "));
    let lines = &output.lines[..last.map_or_else(|| body.count(), |last| last + 1)];
    let text: String = lines.iter().map(|line| line.text.as_str()).collect();
    for certificate in certificates::from_pem(text.as_bytes()) {
        let path = path_in_command(output).unwrap_or(if output.is_whole_file {
            output.file
        } else {
            ""
        });
        let certificate = Certificate {
            path: path.to_owned(),
            ..certificate
        };
        let at = output.place(first);
        output.snapshot().certificates.push(certificate, at);
    }
    Some(lines.len())
}

fn path_in_command<'a>(output: &Output<'a>) -> Option<&'a str> {
    let command = output.command?;
    let path = command
        .option(&["-in"])
        .or_else(|| command.operands().find(|word| is_path(word)))?;
    is_path(path).then_some(path)
}

fn is_path(word: &str) -> bool {
    [".crt", ".pem", ".cert", ".cer"]
        .iter()
        .any(|suffix| word.ends_with(suffix))
        && !word.contains(['*', '$'])
}

fn field(text: &str) -> Option<(Field, &str)> {
    let text = text.trim_start_matches(['*', ' ']);
    let (name, value) = text.split_once([':', '='])?;
    let (_, field) = FIELDS
        .iter()
        .find(|(known, _)| known.eq_ignore_ascii_case(name.trim_end()))?;
    Some((
        *field,
        if *field == Field::Names {
            text
        } else {
            value.trim()
        },
    ))
}

/// One certificate: all of `-text`, or the few fields that an option or `grep` left.
fn fields(output: &mut Output<'_>) -> Option<usize> {
    let first = output.lines.first()?;
    // A loop over files prints each path, on a line of its own or before the date.
    let label = output
        .words
        .first()
        .map(|word| word.trim_end_matches(':'))
        .filter(|word| is_path(word));
    let is_full_text = first.text == "Certificate:";
    let mut certificate = Certificate {
        path: label
            .or_else(|| path_in_command(output))
            .unwrap_or_default()
            .to_owned(),
        ..Certificate::default()
    };
    let (mut seen, mut cited, mut lines) = (Vec::new(), first, 0);
    for line in output.lines.iter().take(MOST_LINES) {
        let text = match label.filter(|_| lines == 0) {
            Some(path) => line.text[path.len()..].trim_start_matches([':', ' ']),
            None => &line.text,
        };
        let is_inside =
            is_full_text && (lines == 0 || line.indent > first.indent || is_detail(text));
        match field(text) {
            Some((field, _)) if seen.contains(&field) && !is_inside => break,
            Some((field, value)) => {
                set(&mut certificate, field, value);
                seen.push(field);
                if field == Field::NotAfter {
                    cited = line;
                }
            }
            None if is_inside
                || text.is_empty()
                || text == "Validity"
                || text.starts_with("X509v3") =>
            {
                certificate.is_ca |= text.starts_with("CA:TRUE");
            }
            None => break,
        }
        lines += 1;
    }
    if certificate.not_after.is_none()
        && certificate.not_before.is_none()
        && certificate.names.is_empty()
    {
        return None;
    }
    let at = output.place(cited);
    output.snapshot().certificates.push(certificate, at);
    Some(lines)
}

/// Whether a line is part of `openssl x509 -text` that has lost its indentation.
fn is_detail(text: &str) -> bool {
    let starts = [
        "Data:",
        "Version:",
        "Serial",
        "Signature",
        "Subject Public",
        "Public",
        "RSA",
        "Modulus",
        "Exponent",
        "Digital",
        "TLS Web",
        "CA:",
        "keyid",
    ];
    starts.iter().any(|start| text.starts_with(start))
        || text
            .bytes()
            .all(|byte| byte.is_ascii_hexdigit() || byte == b':')
}

fn set(certificate: &mut Certificate, field: Field, value: &str) {
    let name = || {
        value
            .replace(" = ", "=")
            .replace("; ", ", ")
            .trim_start_matches('/')
            .replace('/', ", ")
    };
    let time = || Stamp::dated(value).and_then(|(stamp, _)| stamp.instant());
    match field {
        Field::Subject => certificate.subject = name(),
        Field::Issuer => certificate.issuer = name(),
        Field::NotBefore => certificate.not_before = time(),
        Field::NotAfter => certificate.not_after = time(),
        Field::Names => {
            let names = value.split(',').map(str::trim);
            let names = names.filter_map(|name| {
                name.strip_prefix("DNS:")
                    .or(name.strip_prefix("IP Address:"))
            });
            // A form's "DNS: 8.8.8.8" has a space where openssl has none.
            certificate.names.extend(
                names
                    .filter(|name| !name.is_empty() && !name.contains(' '))
                    .map(str::to_owned),
            );
        }
    }
}

fn is_expiry_header(words: &[&str]) -> bool {
    matches!(
        words,
        ["CERTIFICATE", "EXPIRES", ..] | ["CERTIFICATE", "AUTHORITY", "EXPIRES", ..]
    )
}

/// `apiserver Dec 30, 2020 23:36 UTC 364d ca no`
fn expiry_row(words: &[&str]) -> Option<Certificate> {
    let [name, _, _, _, _, "UTC", ..] = words else {
        return None;
    };
    let time = DateTime::strptime("%b %d, %Y %H:%M", words[1..5].join(" ")).ok()?;
    let not_after: Timestamp = TimeZone::UTC.to_timestamp(time).ok()?;
    let path = match name.strip_prefix("etcd-") {
        _ if name.ends_with(".conf") => format!("/etc/kubernetes/{name}"),
        Some(name) => format!("/etc/kubernetes/pki/etcd/{name}.crt"),
        None => format!("/etc/kubernetes/pki/{name}.crt"),
    };
    let is_ca = *name == "ca" || name.ends_with("-ca");
    Some(Certificate {
        path,
        not_after: Some(not_after),
        is_ca,
        ..Certificate::default()
    })
}

fn expiry_table(output: &mut Output<'_>) -> Option<usize> {
    let table = output.table(is_expiry_header, expiry_row)?;
    // Keep `<invalid>` rows as records: they show an expiry even if the paste has no date.
    let expired = output.lines[..table.lines]
        .iter()
        .filter(|line| line.text.contains("<invalid>"));
    output.records.extend(expired.cloned());
    for (certificate, at) in table.rows {
        output.snapshot().certificates.push(certificate, at);
    }
    Some(table.lines)
}
