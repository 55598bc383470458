//! Walks the entries of a tar or a zip.

use std::cell::Cell;
use std::io::{self, Read, Seek};

use jiff::Timestamp;
use zip::ZipArchive;
use zip::read::{ZipFile, read_zipfile_from_stream};

use super::{Label, Walker};
use crate::input::limits::TAR_HEADERS;

impl Walker<'_> {
    pub(super) fn tar(&mut self, archive: &Label, reader: &mut dyn Read) -> io::Result<()> {
        let allowance = Cell::new(TAR_HEADERS);
        let mut tar = tar::Archive::new(TarBytes {
            inner: reader,
            allowance: &allowance,
        });
        for entry in tar.entries()? {
            let mut entry = entry.map_err(damaged)?;
            if !self.admit() {
                return Ok(());
            }
            allowance.set(u64::MAX);
            let seconds = entry.header().mtime().ok().and_then(|s| s.try_into().ok());
            let modified = seconds.and_then(|seconds| Timestamp::from_second(seconds).ok());
            let label = archive.child(&String::from_utf8_lossy(&entry.path_bytes()), modified);
            let kind = entry.header().entry_type();
            let mut content: Box<dyn Read> = if kind.is_gnu_sparse() {
                Box::new(self.meter.unpacked(&mut entry))
            } else {
                Box::new(&mut entry)
            };
            let mut result = Ok(());
            if kind.is_dir() {
                self.visitor.folder(&label.path);
            } else if kind.is_file() || kind.is_contiguous() || kind.is_gnu_sparse() {
                result = self.stream(&label, &mut content);
            } else if !kind.is_pax_global_extensions() {
                self.skip(&label);
            }
            self.report(&label.path, result);
            io::copy(&mut content, &mut io::sink())?;
            allowance.set(TAR_HEADERS);
        }
        // The compression's checksum comes after the last entry.
        io::copy(tar.into_inner().inner, &mut io::sink()).map(drop)
    }

    pub(super) fn zip(&mut self, archive: &Label, mut file: impl Read + Seek) -> io::Result<()> {
        if let Ok(mut zip) = ZipArchive::new(&mut file) {
            for index in 0..zip.len() {
                if !self.admit() {
                    break;
                }
                let name = zip.name_for_index(index).and_then(Result::ok);
                let label = archive.child(&name.unwrap_or_default().replace('\\', "/"), None);
                let entry = zip.by_index(index).map_err(io::Error::other);
                let result = entry.and_then(|entry| self.zip_entry(&label, entry));
                self.report(&label.path, result);
            }
            return Ok(());
        }
        // The list of entries comes last, so a cut zip has none. Each has a header of its own.
        file.rewind()?;
        while let Ok(Some(entry)) = read_zipfile_from_stream(&mut file) {
            if !self.admit() {
                break;
            }
            let name = String::from_utf8_lossy(entry.name_raw()).replace('\\', "/");
            let label = archive.child(&name, None);
            let result = self.zip_entry(&label, entry);
            self.report(&label.path, result);
        }
        Err(io::ErrorKind::UnexpectedEof.into())
    }

    fn zip_entry(&mut self, label: &Label, entry: ZipFile<'_, impl Read>) -> io::Result<()> {
        if entry.is_dir() {
            self.visitor.folder(&label.path);
        } else if entry.is_symlink() {
            self.skip(label);
        } else {
            self.stream(label, &mut self.meter.unpacked(entry))?;
        }
        Ok(())
    }
}

/// Wraps a tar's bytes, since the tar reader takes truncation for a normal end and would hold a
/// header of any size in memory.
struct TarBytes<'a> {
    inner: &'a mut dyn Read,
    allowance: &'a Cell<u64>,
}

impl Read for TarBytes<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.inner.read(buffer)?;
        if read == 0 && !buffer.is_empty() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let left = self
            .allowance
            .get()
            .checked_sub(read as u64)
            .ok_or_else(|| {
                io::Error::other(format!(
                    "an entry's headers pass the limit of {} KiB",
                    TAR_HEADERS >> 10
                ))
            })?;
        self.allowance.set(left);
        Ok(read)
    }
}

fn damaged(error: io::Error) -> io::Error {
    // The tar reader quotes the bytes that it took for a name.
    let text = error.to_string();
    let reason = text.split(" when getting").next().unwrap_or_default();
    let reason = reason.split(": ").next().unwrap_or_default();
    io::Error::new(error.kind(), format!("damaged: {reason}"))
}
