//! What an output needs of Windows. That is never a node, so its disk gets no special care.

use std::fs::{self, File, FileType};
use std::io::{self, ErrorKind};
use std::os::windows::io::AsHandle;
use std::path::Path;

pub const OTHER_PLACES: &[&str] = &[];

pub fn standard_output() -> io::Result<File> {
    Ok(io::stdout().as_handle().try_clone_to_owned()?.into())
}

pub fn is_stream(_: FileType) -> bool {
    false
}

pub fn is_writable(_: &Path) -> bool {
    false
}

/// The file is as private as its folder.
pub fn create_private(path: &Path) -> io::Result<File> {
    File::create_new(path)
}

/// Fails if `to` exists.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    match to.try_exists()? {
        true => Err(ErrorKind::AlreadyExists.into()),
        false => fs::rename(from, to),
    }
}

pub fn free(_: &Path) -> io::Result<u64> {
    Ok(u64::MAX)
}
