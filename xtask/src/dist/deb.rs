//! The `.deb`. It has no scripts, so installing it starts and enables nothing.

use anyhow::Result;
use jiff::Timestamp;

use super::archive::Tar;
use super::contents::{Contents, DOCS, Entry, ZSH_COMPLETIONS};
use super::gzip;
use super::{Artifact, DESCRIPTION, Release, SUMMARY, VERSION};

const COPYRIGHT: &str = "\
inquest is licensed under the Apache License, Version 2.0, which is in
/usr/share/common-licenses/Apache-2.0.

The program holds the work of others too: see THIRD-PARTY-NOTICES in this
folder. That includes the GNU C Library, whose licence is also in
/usr/share/common-licenses/LGPL-2.1.
";

const OVERRIDES: &str = "\
# The same file is sent to nodes of any distribution, so it can depend on no library.
inquest: statically-linked-binary
inquest: shared-library-lacks-prerequisites
# Only the unit runs it.
inquest: no-manual-page [usr/libexec/inquest-watch]
# The package is not part of Debian.
inquest: initial-upload-closes-no-bugs
";

pub fn package(release: &Release<'_>, architecture: &str) -> Result<Artifact> {
    // To dpkg and rpm, it is a tilde that makes a pre-release sort before its release.
    let version = format!("{}-1", VERSION.replace('-', "~"));
    let contents = contents(release, &version)?;
    let mut data = Tar::new(release);
    for folder in contents.folders() {
        data.folder(folder)?;
    }
    data.files(&contents)?;

    let kibibytes = contents.0.values().map(|entry| match entry {
        Entry::Data(bytes) | Entry::Program(bytes) => bytes.len().div_ceil(1024),
        Entry::Link(_) => 1,
    });
    let fields = format!(
        "Package: inquest\n\
         Version: {version}\n\
         Architecture: {architecture}\n\
         Maintainer: {}\n\
         Installed-Size: {}\n\
         Suggests: openssh-client\n\
         Section: admin\n\
         Priority: optional\n\
         Description: {SUMMARY}\n {}\n",
        release.maintainer,
        kibibytes.sum::<usize>(),
        DESCRIPTION.replace('\n', "\n ")
    );
    let mut control = Tar::new(release);
    control.files(&Contents(
        [("control".into(), Entry::Data(fields.into()))].into(),
    ))?;

    let mut deb = ar::Builder::new(Vec::new());
    for (name, bytes) in [
        ("debian-binary", b"2.0\n".to_vec()),
        ("control.tar.gz", control.finish()?),
        ("data.tar.gz", data.finish()?),
    ] {
        let mut header = ar::Header::new(name.into(), bytes.len() as u64);
        header.set_mode(0o100644);
        header.set_mtime(release.time.into());
        deb.append(&header, &bytes[..])?;
    }
    let name = format!("inquest_{version}_{architecture}.deb");
    Ok((name, deb.into_inner()?))
}

/// The files, where and as Debian's policy wants them.
fn contents(release: &Release<'_>, version: &str) -> Result<Contents> {
    let mut contents = release.contents.under("/usr", release.target)?;
    let time = Timestamp::from_second(release.time.into())?;
    let date = time.strftime("%a, %d %b %Y %T +0000");
    let year = time.strftime("%Y");
    let copyright = format!("Copyright {year} The inquest developers\n\n{COPYRIGHT}");
    let changelog = format!(
        "inquest ({version}) unstable; urgency=medium\n\n  * Release {VERSION}.\n\n -- {}  {date}\n",
        release.maintainer
    );
    contents.0.remove(&format!("{DOCS}/LICENSE"));
    for (path, bytes) in [
        (format!("{DOCS}/copyright"), copyright.into()),
        (
            format!("{DOCS}/changelog.Debian.gz"),
            gzip(changelog.as_bytes())?,
        ),
        ("share/lintian/overrides/inquest".into(), OVERRIDES.into()),
    ] {
        contents.add(path, Entry::Data(bytes));
    }
    Ok(contents.moved(|path| match path {
        ZSH_COMPLETIONS => "usr/share/zsh/vendor-completions/_inquest".into(),
        _ => format!("usr/{path}"),
    }))
}
