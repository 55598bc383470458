//! Tells from a file's content which of our commands wrote it.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::bundle;

/// What a command of ours wrote.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Product {
    /// Of `analyze`, in any format, or the one that `share` puts beside its bundle.
    Report,
    /// Of `fleet`, in any format.
    FleetResult,
    /// The JSON Lines of `fleet --shard`, which a merge needs.
    ShardResult,
    ManPage,
    /// Of `share`.
    SharedBundle,
    /// Of `collect`, with its name, such as `bundle-cp1-20240501T120000Z`.
    CollectedBundle(String),
}

/// The first line of a report in text or Markdown, and the blank one after it.
static HEADLINE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(?:### )?(?:no-failure-found|inconclusive \([a-z-]+\)",
        r"|\S+(?: on .+)? \((?:high|medium|low) confidence\)(?:, since .+)?)\n\n",
    ))
});

/// A line of a text report that is not indented: `Next, on cp1:` or `Health:  …`.
static LABEL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:(?:Next|Then), on .+|[A-Z][a-z ]+):(?: |$)"));

static FLEET_HEADLINE: LazyLock<Regex> = LazyLock::new(|| {
    let status = r"[\d,]+ (?:diagnosed|inconclusive|no-failure-found|unreadable)";
    pattern(&format!(r"^[\d,]+ incidents?: (?:{status}(?:, )?)*\n"))
});

static JSON_START: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"^\{\s*"schema": ?\d+,\s*(?:"status": ?"[a-z-]+",\s*"reason":"#,
        r#"|(?<fleet>"total": ?\d+,\s*"missing":))"#,
    ))
});

impl Product {
    /// How much of a file's start [`Product::of_text`] looks at.
    pub const START_BYTES: usize = 64 << 10;

    /// Of a plain file. None if it is nothing of ours.
    pub fn of_file(path: &Path) -> io::Result<Option<Product>> {
        let mut file = File::open(path)?;
        let mut start = Vec::new();
        (file.by_ref().take(Product::START_BYTES as u64)).read_to_end(&mut start)?;
        file.rewind()?;
        Ok(match bundle::top_folder(file, &start) {
            Some(name) if name == "bundle" => Some(Product::SharedBundle),
            Some(name) => Some(Product::CollectedBundle(name)),
            None => Product::of_text(&start),
        })
    }

    /// Of a file that starts with these bytes, unless it is a bundle.
    pub fn of_text(start: &[u8]) -> Option<Product> {
        let start = &start[..start.len().min(Product::START_BYTES)];
        let first_line = &start[..memchr::memchr(b'\n', start).unwrap_or(start.len())];
        let has = |words: &str| memchr::memmem::find(first_line, words.as_bytes()).is_some();
        let text = || String::from_utf8_lossy(&start[..whole_lines(start)]);
        // Every file of every input comes here, so the patterns run only where they may match.
        if first_line.starts_with(b"{\"fleet_schema\":") {
            let is_shard =
                has("\"fleet_size\":") && !has("\"fleet_size\":null") && !has("\"merged\":true");
            Some(match is_shard {
                true => Product::ShardResult,
                false => Product::FleetResult,
            })
        } else if first_line.starts_with(b"input,status,reason,class,confidence,fingerprint,") {
            Some(Product::FleetResult)
        } else if first_line == b"{" {
            of_json(&text())
        } else if first_line == b"<!DOCTYPE html>" {
            of_page(&text())
        } else if first_line.starts_with(b".ie ") {
            let is_ours = text()
                .lines()
                .take(4)
                .any(|it| it.starts_with(".TH INQUEST"));
            is_ours.then_some(Product::ManPage)
        } else if has(" incident") && FLEET_HEADLINE.is_match(&text()) {
            Some(Product::FleetResult)
        } else if has(" confidence)") || has("inconclusive (") || has("no-failure-found") {
            is_report(&text()).then_some(Product::Report)
        } else {
            None
        }
    }

    /// Whether it is an analysis result, which quotes logs and must not be read as evidence.
    pub fn is_result(&self) -> bool {
        matches!(
            self,
            Product::Report | Product::FleetResult | Product::ShardResult
        )
    }

    /// Refuses to replace what is there, unless it is one of `replaces`.
    pub fn admit(there: Option<Product>, replaces: &[Product]) -> io::Result<()> {
        if there.is_some_and(|product| replaces.contains(&product)) {
            return Ok(());
        }
        Err(io::Error::other(
            "it exists, and is not an earlier output of this command; remove it, or name another file",
        ))
    }
}

/// The length without a last line that [`Product::START_BYTES`] may have cut.
fn whole_lines(start: &[u8]) -> usize {
    match start.len() {
        Product::START_BYTES => memchr::memrchr(b'\n', start).map_or(0, |at| at + 1),
        all => all,
    }
}

fn of_json(text: &str) -> Option<Product> {
    Some(match JSON_START.captures(text)?.name("fleet") {
        Some(_) => Product::FleetResult,
        None => Product::Report,
    })
}

fn of_page(text: &str) -> Option<Product> {
    let mut head = text.lines().take(12);
    let title = head.find_map(|it| it.strip_suffix(" · inquest</title>"))?;
    Some(match title.starts_with("<title>Fleet of ") {
        true => Product::FleetResult,
        false => Product::Report,
    })
}

/// Every line must fit: a report with a user's notes or logs added must not be replaced.
fn is_report(text: &str) -> bool {
    let Some(headline) = HEADLINE.find(text) else {
        return false;
    };
    let after_summary = text[headline.end()..].lines();
    let mut lines = after_summary.skip_while(|line| !line.is_empty());
    if !text.starts_with("### ") {
        return lines.all(|line| line.is_empty() || line.starts_with(' ') || LABEL.is_match(line));
    }
    let starts = [" ", "**", "- ", "> ", "And ", "<details>", "</details>"];
    let is_numbered = |line: &str| {
        let number = line.split_once(". ");
        number.is_some_and(|(number, _)| number.parse::<u32>().is_ok())
    };
    let mut last_words = "";
    while let Some(line) = lines.next() {
        // A block of quotes follows a title of ours.
        if line.starts_with("```") && last_words.starts_with("**") {
            lines.by_ref().find(|closing| *closing == line);
        } else if line.is_empty() {
            continue;
        } else if !is_numbered(line) && !starts.iter().any(|start| line.starts_with(start)) {
            return false;
        }
        last_words = line;
    }
    true
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the tests use every pattern")
}
