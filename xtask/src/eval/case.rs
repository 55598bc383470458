//! One labelled case, and what the analyzer makes of it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

use super::disguise::Disguise;

pub struct Case {
    pub name: String,
    pub label: Label,
    input: PathBuf,
}

/// `expected.json`.
#[derive(Deserialize)]
pub struct Label {
    /// `none` means that there must be no verdict.
    pub class: String,
    #[serde(default)]
    also_acceptable: Vec<String>,
    #[serde(default)]
    pub weak: bool,
}

pub struct Answer {
    verdict: Option<String>,
    /// The verdict's class, or else the status and its reason.
    pub said: String,
    pub confidence: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Right,
    Wrong,
    Abstained,
}

impl Case {
    pub fn all_in(folder: &Path) -> Result<Vec<Case>> {
        let mut cases = Vec::new();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let (name, label) = (
                entry.file_name().display().to_string(),
                entry.path().join("expected.json"),
            );
            if label.is_file() {
                let label =
                    serde_json::from_slice(&fs::read(label)?).with_context(|| name.clone())?;
                cases.push(Case {
                    name,
                    label,
                    input: entry.path().join("input"),
                });
            }
        }
        cases.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(cases)
    }

    /// Runs the analyzer on a copy, since the case's own path holds the answer.
    pub fn analyze(&self, binary: &Path, rename: bool) -> Result<Answer> {
        let mut report = self.report(binary, None)?;
        if rename {
            let nodes = report["nodes"].as_array().into_iter().flatten();
            let disguise = Disguise::new(nodes.filter_map(|node| node["name"].as_str()))?;
            report = self.report(binary, Some(&disguise))?;
        }
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let verdict = text(&report["verdict"]["class"]);
        let said = verdict
            .clone()
            .or(text(&report["reason"]))
            .or(text(&report["status"]));
        let confidence = text(&report["verdict"]["confidence"]).unwrap_or("(no verdict)".into());
        Ok(Answer {
            verdict,
            said: said.unwrap_or("unreadable".into()),
            confidence,
        })
    }

    fn report(&self, binary: &Path, disguise: Option<&Disguise>) -> Result<Value> {
        let copy = tempfile::tempdir()?;
        for entry in walkdir::WalkDir::new(&self.input) {
            let entry = entry?;
            if !entry.file_type().is_file() {
                continue;
            }
            let file = (
                entry.path().strip_prefix(&self.input)?.to_owned(),
                fs::read(entry.path())?,
            );
            let Some((path, bytes)) =
                disguise.map_or(Some(file.clone()), |it| it.apply(&file.0, &file.1))
            else {
                continue;
            };
            let path = copy.path().join(path);
            fs::create_dir_all(path.parent().unwrap_or(copy.path()))?;
            fs::write(path, bytes)?;
        }
        let report = crate::product::report(binary, &[copy.path().into()])?;
        Ok(report.unwrap_or_default())
    }

    pub fn judge(&self, answer: &Answer) -> Outcome {
        let said = answer.verdict.as_deref().unwrap_or("none");
        if said == self.label.class || self.label.also_acceptable.iter().any(|class| class == said)
        {
            Outcome::Right
        } else if answer.verdict.is_none() {
            Outcome::Abstained
        } else {
            Outcome::Wrong
        }
    }
}
