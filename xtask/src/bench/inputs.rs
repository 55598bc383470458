//! The benchmark's inputs. Each is made on first use, and kept.

use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

use super::entries::{self, Story};
use super::job::Job;
use crate::fleet_sample;

pub const JOURNAL_REMOTE: &str = "/lib/systemd/systemd-journal-remote";
pub const AS_TEXT: &str =
    r#"journalctl --directory "$1/var/log/journal" --output short-iso-precise"#;

pub struct Inputs {
    pub folder: PathBuf,
}

impl Inputs {
    /// The disk of a dead node, with nothing on it but its name and `count` journal entries.
    pub fn node(&self, story: Story, count: u64) -> Result<PathBuf> {
        self.kept(&format!("{}-{count}", story.name()), |root| {
            let journal = root.join("var/log/journal");
            fs::create_dir_all(&journal)?;
            fs::create_dir(root.join("etc"))?;
            fs::write(root.join("etc/hostname"), entries::HOST)?;
            write_journal(story, count, &journal)?;
            // `--since 1h` counts back from the last write.
            for entry in WalkDir::new(root) {
                File::open(entry?.path())?.set_modified(entries::END.try_into()?)?;
            }
            Ok(())
        })
    }

    /// The same entries as `journalctl` prints them.
    pub fn text(&self, story: Story, count: u64) -> Result<PathBuf> {
        let node = self.node(story, count)?;
        self.kept(&format!("{}-{count}.log", story.name()), |file| {
            let script = format!(r#"{AS_TEXT} > "$2""#);
            Job::script(&script).arg(node).arg(file).output().map(drop)
        })
    }

    /// A folder with so many copies of what an archive holds.
    pub fn unpacked(&self, archive: &Path, copies: u64) -> Result<PathBuf> {
        self.kept(&format!("{}-x{copies}", stem_of(archive)), |folder| {
            for copy in 0..copies {
                let into = folder.join(copy.to_string());
                fs::create_dir_all(&into)?;
                let tar = Job::new("tar").arg("-xf").arg(archive);
                tar.arg("-C").arg(into).output()?;
            }
            Ok(())
        })
    }

    pub fn fleet(&self, captures: &Path, count: usize) -> Result<PathBuf> {
        self.kept(&format!("fleet-{count}"), |folder| {
            fleet_sample::run(&fleet_sample::Args {
                captures: captures.to_owned(),
                out: folder.to_owned(),
                count,
                held: fleet_sample::HELD,
                corrupt: fleet_sample::CORRUPT,
            })
        })
    }

    /// A folder with so many variants of a capture's control plane, unpacked.
    pub fn nodes(&self, capture: &Path, count: usize) -> Result<PathBuf> {
        let bundle = fleet_sample::Bundle::read(&capture.join("input/cp1.tar.zst"))?;
        self.kept(&format!("{}-x{count}", stem_of(capture)), |folder| {
            (0..count).try_for_each(|number| {
                let packed = bundle.variant(number, 0)?;
                let mut tar = tar::Archive::new(zstd::Decoder::new(packed.as_slice())?);
                Ok(tar.unpack(folder)?)
            })
        })
    }

    /// Gives the input `name`, in the page cache. One that is half made never has that name.
    fn kept(&self, name: &str, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        let path = self.folder.join(name);
        if !path.exists() {
            eprintln!("making {}", path.display());
            let unfinished = tempfile::tempdir_in(&self.folder)?;
            let made = unfinished.path().join(name);
            make(&made).with_context(|| format!("cannot make {name}"))?;
            fs::rename(made, &path)?;
        }
        for file in files(&path)? {
            io::copy(&mut File::open(file)?, &mut io::sink())?;
        }
        Ok(path)
    }
}

fn write_journal(story: Story, count: u64, folder: &Path) -> Result<()> {
    let mut remote = Command::new(JOURNAL_REMOTE)
        .args(["--split-mode=none", "--output"])
        .arg(folder.join("system.journal"))
        .arg("-")
        .env("SYSTEMD_LOG_LEVEL", "warning")
        .stdin(Stdio::piped())
        .spawn()
        .with_context(|| format!("cannot run {JOURNAL_REMOTE}"))?;
    let pipe = remote.stdin.take().context("there is no pipe")?;
    let mut pipe = BufWriter::with_capacity(1 << 16, pipe);
    entries::write(story, count, &mut pipe)?;
    drop(pipe.into_inner()?);
    let status = remote.wait()?;
    ensure!(status.success(), "{JOURNAL_REMOTE} ended with {status}");
    Ok(())
}

/// The files at or under a path, by name.
pub fn files(path: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(path).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

/// An archive's name, less `.tar` and what follows.
pub fn stem_of(archive: &Path) -> String {
    let name = archive.file_name().unwrap_or_default().to_string_lossy();
    name.split(".tar").next().unwrap_or_default().to_owned()
}
