//! A command that can be run again and again, and what one run of it costs.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

pub const GNU_TIME: &str = "/usr/bin/time";
const LOOK_EVERY: Duration = Duration::from_millis(5);

#[derive(Clone)]
pub struct Job {
    words: Vec<OsString>,
    /// A file or folder that must be gone before each run.
    writes: Option<PathBuf>,
    /// The highest exit code that means "done".
    highest_code: i32,
}

/// One run.
#[derive(Clone, Default)]
pub struct Cost {
    pub wall: Duration,
    /// User and system time of all its processes.
    pub cpu: Duration,
    /// The most bytes that any one of its processes had resident, mapped files included.
    pub resident: u64,
    /// The most bytes that its first process was seen to hold that no file backs.
    pub own: u64,
    pub printed: String,
}

impl Job {
    pub fn new(program: impl AsRef<OsStr>) -> Job {
        Job {
            words: vec![program.as_ref().to_owned()],
            writes: None,
            highest_code: 0,
        }
    }

    /// Further arguments are the script's `$1`, `$2` and so on.
    pub fn script(script: &str) -> Job {
        Job::new("bash").args(["-o", "pipefail", "-c", script, "bash"])
    }

    pub fn arg(self, word: impl AsRef<OsStr>) -> Job {
        self.args([word])
    }

    pub fn args(mut self, words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Job {
        let words = words.into_iter().map(|word| word.as_ref().to_owned());
        self.words.extend(words);
        self
    }

    pub fn writing(mut self, path: &Path) -> Job {
        self.writes = Some(path.to_owned());
        self
    }

    /// For a program whose exit code 1 is an answer, as `analyze`'s is.
    pub fn answering_with_1(mut self) -> Job {
        self.highest_code = 1;
        self
    }

    /// This job as the last arguments of another, such as `taskset`.
    pub fn under(self, wrapper: Job) -> Job {
        let words = wrapper.args(self.words).words;
        Job { words, ..self }
    }

    pub fn piped_to(self, reader: &str) -> Job {
        self.under(Job::script(&format!(r#""$@" | {reader}"#)))
    }

    /// Runs it, and gives what it printed.
    pub fn output(&self) -> Result<String> {
        let output = self.command()?.output();
        self.finish(output.with_context(|| format!("cannot run {}", self.words[0].display()))?)
    }

    /// The run with the least wall time, and the most memory of any.
    pub fn best_of(&self, runs: u32) -> Result<Cost> {
        let mut best = self.cost()?;
        for _ in 1..runs {
            let next = self.cost()?;
            let (resident, own) = (best.resident.max(next.resident), best.own.max(next.own));
            let faster = std::cmp::min_by_key(best, next, |cost| cost.wall);
            best = Cost {
                resident,
                own,
                ..faster
            };
        }
        Ok(best)
    }

    pub fn cost(&self) -> Result<Cost> {
        let figures = tempfile::NamedTempFile::new()?;
        let time = Job::new(GNU_TIME).args(["--quiet", "--format=%U %S %M", "--output"]);
        let mut command = self.clone().under(time.arg(figures.path())).command()?;

        let start = Instant::now();
        let child = command.spawn();
        let child = child.with_context(|| format!("cannot run {GNU_TIME}"))?;
        let (running, ended) = mpsc::channel();
        let pid = child.id();
        let watcher = thread::spawn(move || own_memory_of_child(pid, &ended));
        let output = child.wait_with_output()?;
        let wall = start.elapsed();
        drop(running);

        let printed = self.finish(output)?;
        let figures = fs::read_to_string(figures.path())?;
        let figures: Vec<f64> = figures.split_whitespace().flat_map(str::parse).collect();
        let [user, system, kibibytes] = figures[..] else {
            anyhow::bail!("{GNU_TIME} is not GNU's");
        };
        Ok(Cost {
            wall,
            cpu: Duration::from_secs_f64(user + system),
            resident: kibibytes as u64 * 1024,
            own: watcher.join().unwrap_or_default(),
            printed,
        })
    }

    fn command(&self) -> Result<Command> {
        match &self.writes {
            Some(path) if path.is_dir() => fs::remove_dir_all(path)?,
            Some(path) if path.exists() => fs::remove_file(path)?,
            _ => {}
        }
        let mut command = Command::new(&self.words[0]);
        command
            .args(&self.words[1..])
            .envs([("LC_ALL", "C.UTF-8"), ("TZ", "UTC")])
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        Ok(command)
    }

    fn finish(&self, output: Output) -> Result<String> {
        let is_done = |code| code <= self.highest_code;
        ensure!(
            output.status.code().is_some_and(is_done),
            "`{:.300}` ended with {}: {}",
            self.words.join(OsStr::new(" ")).to_string_lossy(),
            output.status,
            String::from_utf8_lossy(&output.stderr).trim_end()
        );
        Ok(String::from_utf8_lossy(&output.stdout).trim_end().into())
    }
}

/// The kernel keeps no peak of anonymous memory, so it has to be watched.
fn own_memory_of_child(parent: u32, ended: &Receiver<()>) -> u64 {
    let look = || {
        let children = fs::read_to_string(format!("/proc/{parent}/task/{parent}/children")).ok()?;
        let status = fs::read_to_string(format!("/proc/{}/status", children.trim())).ok()?;
        let kibibytes = |key| {
            let value = status.split_once(key)?.1.split_whitespace().next()?;
            value.parse::<u64>().ok()
        };
        Some((kibibytes("RssAnon:")? + kibibytes("RssShmem:")?) * 1024)
    };
    let mut most = 0;
    while ended.recv_timeout(LOOK_EVERY) == Err(RecvTimeoutError::Timeout) {
        most = most.max(look().unwrap_or(0));
    }
    most
}

pub fn is_installed(program: &str) -> bool {
    let look = Job::script(r#"command -v "$1""#).arg(program);
    look.output().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_before_a_pipe_is_a_failure() {
        let ending_with = |code: &str| Job::script(r#"echo a; exit "$1""#).arg(code);
        let lines = |job: Job| job.piped_to("wc -l").output().ok();
        assert_eq!(lines(ending_with("0")).as_deref(), Some("1"));
        assert_eq!(lines(ending_with("1")), None);
        assert!(lines(ending_with("1").answering_with_1()).is_some());
        assert_eq!(lines(ending_with("2").answering_with_1()), None);
    }
}
