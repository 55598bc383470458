//! The TOML of containerd and CRI-O: the headers and logins that they send to registries, and the
//! variables that they give to containers.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::environment::mask_assignment;
use super::mask_lines;

const MARKER: &str = "\"[redacted:credential]\"";

/// Every value below these keys goes, since a header can have any name.
const SENT_TO_REGISTRIES: [&str; 4] = ["header", "headers", "auth", "auths"];

/// Keeps the file's lines, which the runtime's errors count.
pub(super) fn mask(text: &str) -> String {
    let text = mask_lines(text, without_old_setting);
    let Ok(table) = DeTable::parse(&text) else {
        return mask_broken(&text);
    };
    let mut edits = Vec::new();
    find_in_table(table.get_ref(), false, &mut edits);
    edits.sort_by_key(|(place, _)| place.start);
    let (mut masked, mut copied) = (String::new(), 0);
    for (place, value) in edits {
        let line_ends = "\n".repeat(text[place.clone()].matches('\n').count());
        masked.extend([&text[copied..place.start], &value, &line_ends]);
        // A comment beside a credential often holds the previous credential.
        let rest = text[place.end..].split('\n').next().unwrap_or_default();
        let is_comment = rest.trim_start().starts_with('#');
        copied = place.end + if is_comment { rest.len() } else { 0 };
    }
    masked + &text[copied..]
}

/// A setting that is commented out is as secret as it was.
fn without_old_setting(line: &str) -> String {
    let is_setting = line.trim_start().starts_with('#') && line.contains(['=', '"', '\'']);
    let may_end_string = line.contains("\"\"\"") || line.contains("'''");
    if is_setting && !may_end_string {
        "#"
    } else {
        line
    }
    .to_owned()
}

type Edits = Vec<(Range<usize>, String)>;

fn find_in_table(table: &DeTable<'_>, is_sent: bool, edits: &mut Edits) {
    for (key, value) in table {
        let key = key.get_ref().to_ascii_lowercase();
        match value.get_ref() {
            DeValue::Array(variables) if !is_sent && key.ends_with("env") => {
                let words = variables.iter().map(|it| it.get_ref().as_str());
                let masked =
                    Vec::from_iter(words.map(|it| mask_assignment(it.unwrap_or_default())));
                edits.push((value.span(), format!("[{}]", masked.join(", "))));
            }
            _ => find(value, is_sent || SENT_TO_REGISTRIES.contains(&&*key), edits),
        }
    }
}

fn find(value: &Spanned<DeValue<'_>>, is_sent: bool, edits: &mut Edits) {
    match value.get_ref() {
        DeValue::Table(table) => find_in_table(table, is_sent, edits),
        DeValue::Array(items) if !is_sent || items.iter().any(|it| it.get_ref().is_table()) => {
            items.iter().for_each(|item| find(item, is_sent, edits));
        }
        _ if is_sent => edits.push((value.span(), MARKER.to_owned())),
        _ => {}
    }
}

/// With no structure to go by, only the names of tables and keys stay, from the first line on that
/// may start a secret.
fn mask_broken(text: &str) -> String {
    static STARTS_SECRET: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?i)(?:\b(?:headers?|auths?)|env)["']?\s*(?:[\]=.]|$)"#));
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^\s*(?:\[+[a-z][^=#\s]*$|[\w.-]+ = )"));
    let mut is_past = false;
    mask_lines(text, |line| {
        is_past |= !line.trim_start().starts_with('#') && STARTS_SECRET.is_match(line);
        match NAME.find(line).map_or("", |name| name.as_str()) {
            name if !is_past || name == line || line.trim().is_empty() => line.to_owned(),
            name => format!("{name}{MARKER}"),
        }
    })
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the tests use every pattern")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::configuration::check;

    #[test]
    fn headers_logins_and_variables_go_in_every_form_and_lines_stay() {
        for secret in [
            "[host.\"https://r.test\".header]\nX-Any = \"hidden\" # was hidden\nB = [\n  'hidden', # hidden\n]",
            "[host.'https://r.test']\nheader = { X-Any = \"hidden\", B = [\"hidden\"] }",
            "[host.r]\nheader.X-Any = \"\"\"\nhidden\n\"\"\"",
            "[header]\n\"x any\" = 'hidden'\n# Old = \"hidden\"",
            "[plugins.cri.registry.headers]\nX-Any = [\"hidden\"]",
            "[plugins.cri.registry.configs.\"r.test\".auth]\nusername = \"hidden\"\nidentitytoken = \"hidden\"",
            "[plugins.cri.registry.auths.\"https://r.test\"]\nusername = \"hidden\"",
            "default_env = [\"A=hidden\"]",
            "[crio.runtime]\nconmon_env = [\n  \"A=x hidden\",\n  'B=hidden',\n]",
            "[host.r.header\nX-Any = \"hidden\nB = [\n\"hidden\"]",
            "header = { X-Any = hidden }",
        ] {
            let text = format!("server = \"shown\"\n{secret}\n");
            let masked = mask(&text);
            check(&masked);
            assert_eq!(masked.lines().count(), text.lines().count(), "{masked}");
        }
    }

    #[test]
    fn what_follows_a_table_of_headers_stays() {
        check(&mask(
            "[host.a.header]\nA = \"hidden\"\n[host.b]\nca = \"shown\"",
        ));
        check(&mask("default_env = [\"A=hidden\", \"NO_PROXY=shown\"]"));
    }
}
