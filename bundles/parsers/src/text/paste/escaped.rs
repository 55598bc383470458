//! Gives back the lines that Ansible and its like print as JSON strings.

use std::collections::HashSet;

use super::markup;
use crate::commands::Line;
use crate::text::shape;

const KEYS: [&str; 6] = [
    "stdout",
    "stderr",
    "msg",
    "stdout_lines",
    "stderr_lines",
    "module_stderr",
];

/// How the first field of a container's description starts.
const INSPECT_KEYS: [&str; 6] = [
    "\"status\": {",
    "\"info\": {",
    "\"containers\": [",
    "\"items\": [",
    "\"Id\": ",
    "\"ID\": ",
];

/// Replaces each line that holds others in escaped form with those.
pub(super) fn expand(lines: Vec<Line>) -> Vec<Line> {
    let mut unescaper = Unescaper::default();
    let mut expanded = Vec::with_capacity(lines.len());
    // The strings in the lists of `crictl inspect` look like Ansible's lines, and must stay JSON.
    let mut inspect_indent = None;
    for line in lines {
        inspect_indent = inspect_indent.filter(|indent| line.indent >= *indent);
        if INSPECT_KEYS.iter().any(|key| line.text.starts_with(key)) && line.indent > 0 {
            inspect_indent.get_or_insert(line.indent);
        }
        let held = inspect_indent
            .is_none()
            .then(|| unescaper.expand(&line.text));
        let Some(held) = held.flatten() else {
            expanded.push(line);
            continue;
        };
        let plain = markup::lines(&held.join("\n"));
        expanded.extend(plain.into_iter().map(|held| Line {
            number: line.number,
            text: held.text.trim_end().to_owned(),
            ..held
        }));
    }
    expanded
}

/// Ansible prints each output twice, as one string and as a list of lines.
#[derive(Default)]
struct Unescaper {
    given_as_string: HashSet<String>,
}

impl Unescaper {
    fn expand(&mut self, line: &str) -> Option<Vec<String>> {
        if !line.contains(['"', '\\']) {
            return None;
        }
        let is_log = !line.starts_with('"') && !line.contains("! => {") && shape::is_log(line);
        if is_log {
            return None;
        }
        if let Some(lines) = self.result(line) {
            return Some(lines);
        }
        let text = match line.strip_prefix('"').map(string) {
            // One element of a list, which may be cut short.
            Some((text, rest)) if matches!(rest.trim(), "" | "," | "]" | "],") => text,
            // The middle of a result, or a string that Python or Terraform printed.
            _ if line.matches("\\n").count() >= 2 || line.contains("\\n\\t[") => {
                string(&line.replace("\\\"", "\"").replace('"', "\\\"")).0
            }
            _ => return None,
        };
        Some(self.unless_given(split(&text)))
    }

    /// A task's result, or one field of it.
    fn result(&mut self, line: &str) -> Option<Vec<String>> {
        let task = line
            .split_once("=> ")
            .map(|(task, _)| task)
            .filter(|task| task.contains(": ["));
        let mut lines: Vec<String> = task.map(|task| format!("{task}=>")).into_iter().collect();
        let mut is_result = task.is_some();
        if is_result {
            self.given_as_string.clear();
        }
        for key in KEYS {
            let Some((before, value)) = line.split_once(&format!("\"{key}\":")) else {
                continue;
            };
            if key == "msg" && task.is_none() && !before.is_empty() {
                continue;
            }
            is_result = true;
            let value = value.trim_start();
            if let Some(value) = value.strip_prefix('"') {
                let given = split(&string(value).0);
                self.given_as_string.extend(given.iter().cloned());
                lines.extend(given);
            } else if let Some(mut rest) = value.strip_prefix('[') {
                while let Some(element) = rest.trim_start_matches([',', ' ']).strip_prefix('"') {
                    let text;
                    (text, rest) = string(element);
                    lines.extend(self.unless_given(split(&text)));
                }
            }
        }
        is_result.then_some(lines)
    }

    fn unless_given(&self, mut lines: Vec<String>) -> Vec<String> {
        lines.retain(|line| !self.given_as_string.contains(line));
        lines
    }
}

fn split(text: &str) -> Vec<String> {
    text.lines().map(str::to_owned).collect()
}

/// The value of a JSON string whose opening quote is gone, and what follows it. Pasted strings are
/// often cut short, which a JSON parser would refuse.
fn string(text: &str) -> (String, &str) {
    let mut value = String::new();
    let mut chars = text.chars();
    while let Some(c) = chars.next().filter(|c| *c != '"') {
        if c != '\\' {
            value.push(c);
            continue;
        }
        value.extend(match chars.next() {
            Some('n') => Some('\n'),
            Some('t') => Some('\t'),
            Some('r') => None,
            Some('u') => {
                let hex: String = chars.by_ref().take(4).collect();
                u32::from_str_radix(&hex, 16).ok().and_then(char::from_u32)
            }
            other => other,
        });
    }
    (value, chars.as_str())
}
