//! Where a bundle goes: a new private file that leaves room on its disk, or a stream.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, IsTerminal};
use std::path::{Path, PathBuf};
use std::time::Duration;

use inquest_bundles::archive::Packing;

use crate::deadline::Deadline;

/// With less than this free, a disk counts as full.
const LEAST_FREE: u64 = 8 << 20;
const TIME_TO_OPEN: Duration = Duration::from_secs(3);

/// An open output. A file is named `….partial` until it is [kept](Output::keep).
pub struct Output {
    file: File,
    /// None for a stream.
    path: Option<PathBuf>,
    /// Half of what its disk had free.
    room: Option<u64>,
}

/// A bundle that was written.
#[derive(Debug)]
pub struct Outcome {
    pub size: u64,
    /// Whether a source that diagnosis depends on failed, hung, was cut or was denied.
    pub lacks_core_source: bool,
}

impl Output {
    /// Opens `path`, where `-` is standard output. It never replaces a file.
    pub fn open(path: &Path) -> io::Result<Output> {
        if path == Path::new("-") {
            return Output::standard();
        }
        let wanted = path.to_owned();
        let opened = Deadline::after(TIME_TO_OPEN).run(move || Output::create(wanted));
        let hung = |_| io::Error::new(ErrorKind::TimedOut, "its file system does not answer");
        opened.map_err(hung).flatten().map_err(|error| {
            let advice = match error.kind() {
                ErrorKind::AlreadyExists => "remove it, or name another file with -o".to_owned(),
                _ => advice(path),
            };
            io::Error::new(
                error.kind(),
                format!("{}: {error}; {advice}", path.display()),
            )
        })
    }

    /// The file's final name; none for a stream.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub fn packing(&self) -> Packing {
        self.path().map(Packing::of).unwrap_or_default()
    }

    /// The most that may be written, given what the user allows.
    pub fn limit(&self, allowed: Option<u64>) -> Option<u64> {
        allowed.into_iter().chain(self.room).min()
    }

    /// A handle to write to.
    pub fn stream(&self) -> io::Result<File> {
        self.file.try_clone()
    }

    /// Gives a closed bundle its final name.
    pub fn keep(self) -> io::Result<()> {
        self.path
            .map_or(Ok(()), |path| system::rename(&partial(&path), &path))
    }

    /// Removes a file that holds no evidence yet.
    pub fn discard(self) -> io::Result<()> {
        self.path
            .map_or(Ok(()), |path| fs::remove_file(partial(&path)))
    }

    fn standard() -> io::Result<Output> {
        if io::stdout().is_terminal() {
            let why = "a bundle is not written to a terminal; redirect it, or name a file with -o";
            return Err(io::Error::other(why));
        }
        system::standard_output().map(Output::streaming)
    }

    fn streaming(file: File) -> Output {
        Output {
            file,
            path: None,
            room: None,
        }
    }

    fn create(path: PathBuf) -> io::Result<Output> {
        let kind = fs::metadata(&path).map(|metadata| metadata.file_type());
        if kind.is_ok_and(system::is_stream) {
            return Ok(Output::streaming(
                OpenOptions::new().write(true).open(path)?,
            ));
        }
        let partial = partial(&path);
        for (taken, why) in [(&path, "it exists"), (&partial, "its .partial file exists")] {
            if fs::symlink_metadata(taken).is_ok() {
                return Err(io::Error::new(ErrorKind::AlreadyExists, why));
            }
        }
        let free = system::free(folder_of(&path))?;
        if free < LEAST_FREE {
            let why = format!("its disk is full ({} KB free)", free >> 10);
            return Err(io::Error::new(ErrorKind::StorageFull, why));
        }
        Ok(Output {
            file: system::create_private(&partial)?,
            path: Some(path),
            room: Some(free / 2),
        })
    }
}

fn partial(path: &Path) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(".partial");
    name.into()
}

fn folder_of(path: &Path) -> &Path {
    let parent = path.parent().filter(|it| !it.as_os_str().is_empty());
    parent.unwrap_or(Path::new("."))
}

fn advice(path: &Path) -> String {
    const STREAM: &str =
        "stream it with -o -, as in: ssh NODE sudo inquest collect -o - > bundle.tar.zst";
    let roomy = system::OTHER_PLACES.iter().find_map(|&place| {
        let place = Path::new(place);
        let look = move || {
            let free = system::free(place).ok()?;
            (system::is_writable(place) && free >= 2 * LEAST_FREE).then_some(free)
        };
        let free = Deadline::after(Duration::from_millis(300))
            .run(look)
            .ok()??;
        Some((place, free))
    });
    match roomy {
        Some((place, free)) => {
            let name = path.file_name().unwrap_or("bundle.tar.zst".as_ref());
            let there = place.join(name);
            format!(
                "-o {} has {} MB free, or {STREAM}",
                there.display(),
                free >> 20
            )
        }
        None => STREAM.to_owned(),
    }
}
