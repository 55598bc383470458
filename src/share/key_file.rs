//! Where the key to the stand-ins is kept.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Context, ensure};
use inquest_bundles::anonymize::Key;

use super::files::{self, Outputs};

pub struct KeyFile {
    pub path: PathBuf,
}

impl KeyFile {
    pub fn choose(
        wanted: Option<&Path>,
        inputs: &[PathBuf],
        outputs: &Outputs,
    ) -> anyhow::Result<KeyFile> {
        let default = || Some(state_folder()?.join("inquest").join("anonymize.key"));
        let path = wanted.map(Path::to_owned).or_else(default);
        let path =
            path.context("there is no state folder for the key; name a file with --key-file")?;
        files::refuse_inside_input(&path, inputs, "--key-file")?;
        let has_folder = path
            .parent()
            .is_some_and(|it| it.as_os_str().is_empty() || it.exists());
        ensure!(
            !has_folder || files::folder_of(&path) != files::folder_of(&outputs.bundle),
            "--key-file {}: the key must not lie beside the bundle; name a file in another folder",
            path.display()
        );
        Ok(KeyFile { path })
    }

    /// The key that is there, or else a new one.
    pub fn load(&self) -> anyhow::Result<Key> {
        let key = match fs::read(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Key::generate(),
            Ok(json) if json.is_empty() => Key::generate(),
            json => json.and_then(|json| Key::from_json(&json)),
        };
        key.with_context(|| self.path.display().to_string())
    }

    pub fn save(&self, key: &Key) -> anyhow::Result<()> {
        self.replace(&key.to_json())
            .with_context(|| self.path.display().to_string())
    }

    /// In one step, so that a full disk cannot cost the key to earlier bundles.
    fn replace(&self, json: &str) -> io::Result<()> {
        let path = self
            .path
            .canonicalize()
            .unwrap_or_else(|_| self.path.clone());
        let folder = path.parent().unwrap_or(Path::new(""));
        fs::create_dir_all(folder)?;
        // Only its owner can read such a file.
        let mut new = tempfile::NamedTempFile::new_in(folder)?;
        new.write_all(json.as_bytes())?;
        Ok(new.into_temp_path().persist(path)?)
    }
}

fn state_folder() -> Option<PathBuf> {
    let named = |variable| {
        env::var_os(variable)
            .map(PathBuf::from)
            .filter(|it| it.is_absolute())
    };
    named("XDG_STATE_HOME")
        .or_else(|| named("LOCALAPPDATA"))
        .or_else(|| Some(named("HOME")?.join(".local").join("state")))
}
