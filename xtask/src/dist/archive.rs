//! The tarball, and the tar that a `.deb` is made of. Nothing of this machine gets in.

use std::io;
use std::path::Path;

use anyhow::Result;
use tar::{EntryType, Header};

use super::contents::{Contents, Entry};
use super::{Artifact, Release, VERSION, gzip};

/// A gzipped tar whose entries all belong to root, and have one time.
pub struct Tar {
    builder: tar::Builder<Vec<u8>>,
    time: u32,
    /// On Windows, only an administrator may make a symbolic link.
    hard_links: bool,
}

/// It lists no folders, so that unpacking it over `/usr/local` leaves their modes alone.
pub fn tarball(release: &Release<'_>) -> Result<Artifact> {
    let top = format!("inquest-{VERSION}-{}", release.target.triple);
    let contents = release.contents.under("/usr/local", release.target)?;
    let mut tar = Tar::new(release);
    tar.files(&contents.moved(|path| format!("{top}/{path}")))?;
    Ok((format!("{top}.tar.gz"), tar.finish()?))
}

impl Tar {
    pub fn new(release: &Release<'_>) -> Tar {
        Tar {
            builder: tar::Builder::new(Vec::new()),
            time: release.time,
            hard_links: release.target.is_windows(),
        }
    }

    pub fn folder(&mut self, path: &str) -> io::Result<()> {
        self.append(EntryType::Directory, 0o755, &format!("{path}/"), &[])
    }

    /// Links come last, after the files that they name.
    pub fn files(&mut self, contents: &Contents) -> io::Result<()> {
        let mut entries = Vec::from_iter(&contents.0);
        entries.sort_by_key(|(_, entry)| matches!(entry, Entry::Link(_)));
        entries
            .into_iter()
            .try_for_each(|(path, entry)| match entry {
                Entry::Data(bytes) => self.append(EntryType::Regular, 0o644, path, bytes),
                Entry::Program(bytes) => self.append(EntryType::Regular, 0o755, path, bytes),
                Entry::Link(name) => self.link(path, name),
            })
    }

    pub fn finish(self) -> io::Result<Vec<u8>> {
        gzip(&self.builder.into_inner()?)
    }

    fn append(&mut self, kind: EntryType, mode: u32, path: &str, bytes: &[u8]) -> io::Result<()> {
        let mut header = self.header(kind, mode, bytes.len())?;
        self.builder.append_data(&mut header, path, bytes)
    }

    fn link(&mut self, path: &str, name: &str) -> io::Result<()> {
        let (kind, target) = match self.hard_links {
            true => (EntryType::Link, Path::new(path).with_file_name(name)),
            false => (EntryType::Symlink, name.into()),
        };
        let mut header = self.header(kind, 0o777, 0)?;
        self.builder.append_link(&mut header, path, target)
    }

    fn header(&self, kind: EntryType, mode: u32, size: usize) -> io::Result<Header> {
        let mut header = Header::new_gnu();
        header.set_entry_type(kind);
        header.set_mode(mode);
        header.set_size(size as u64);
        header.set_mtime(self.time.into());
        header.set_uid(0);
        header.set_gid(0);
        header.set_username("root")?;
        header.set_groupname("root")?;
        Ok(header)
    }
}
