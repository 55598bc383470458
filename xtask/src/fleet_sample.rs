//! Makes a fleet of many clusters from a few bundles of the lab.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use jiff::ToSpan;
use jiff::civil::Date;
use regex::bytes::{Captures, Regex};
use twox_hash::XxHash3_64;

/// The scenario that a known number of the incidents are made from.
const PLANTED: &str = "held-port";
const HEALTHY: &str = "healthy";

pub const HELD: usize = 49;
pub const CORRUPT: usize = 5;

/// The incidents are spread over this many days.
const DAYS: usize = 45;

#[derive(clap::Args)]
pub struct Args {
    /// What `cargo xtask lab --out` wrote, with at least healthy and held-port
    pub captures: PathBuf,
    /// The folder to make
    pub out: PathBuf,
    /// How many incidents there are in all
    #[arg(long, default_value_t = 1030)]
    pub count: usize,
    /// How many of them have the held port
    #[arg(long, default_value_t = HELD)]
    pub held: usize,
    /// How many of them are corrupt
    #[arg(long, default_value_t = CORRUPT)]
    pub corrupt: usize,
}

/// One of our bundles, unpacked in memory.
pub struct Bundle {
    files: Vec<(String, Vec<u8>)>,
    varying: Regex,
}

/// Of the incidents that are neither planted nor corrupt, half are healthy.
pub fn run(args: &Args) -> Result<()> {
    ensure!(
        args.held + args.corrupt <= args.count,
        "--count is too small"
    );
    let (planted, healthy) = (args.captures.join(PLANTED), args.captures.join(HEALTHY));
    let mut others = listing(&args.captures)?;
    others.retain(|it| class_of(it).is_some_and(|class| Some(class) != class_of(&planted)));
    let others = others
        .iter()
        .map(|it| bundles_of(it))
        .collect::<Result<Vec<_>>>()?;
    let others = Vec::from_iter(others.into_iter().filter(|it| !it.is_empty()));
    let (planted, healthy) = (bundles_of(&planted)?, bundles_of(&healthy)?);
    let mut rest = others.iter().flat_map(|other| [&healthy, other]).cycle();

    fs::create_dir(&args.out).with_context(|| args.out.display().to_string())?;
    for number in 0..args.count {
        let name = args.out.join(format!("cluster-{number:04}"));
        let is_planted = number < args.held;
        let bundles = if is_planted {
            &planted
        } else {
            rest.next().unwrap_or(&healthy)
        };
        // The held port is a bug of the two oldest versions, and was fixed.
        let day = number * 7 % if is_planted { DAYS * 2 / 3 } else { DAYS };
        let variants = bundles.iter().map(|bundle| bundle.variant(number, day));
        match &mut variants.collect::<Result<Vec<_>>>()?[..] {
            [bytes, ..] if number >= args.count - args.corrupt => {
                spoil(bytes, number);
                fs::write(name.with_extension("tar.zst"), bytes)?;
            }
            [bytes] => fs::write(name.with_extension("tar.zst"), bytes)?,
            several => {
                fs::create_dir(&name)?;
                for (node, bytes) in several.iter().enumerate() {
                    fs::write(name.join(format!("{node}.tar.zst")), bytes)?;
                }
            }
        }
    }
    Ok(())
}

fn spoil(bytes: &mut Vec<u8>, number: usize) {
    match number % 3 {
        0 => bytes.clear(),
        1 => bytes.truncate(100),
        _ => bytes.iter_mut().skip(8).for_each(|byte| *byte = !*byte),
    }
}

fn listing(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).with_context(|| folder.display().to_string())?;
    let mut paths = entries
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn class_of(capture: &Path) -> Option<serde_json::Value> {
    let label = fs::read(capture.join("expected.json")).ok()?;
    serde_json::from_slice::<serde_json::Value>(&label)
        .ok()?
        .get("class")
        .cloned()
}

fn bundles_of(capture: &Path) -> Result<Vec<Bundle>> {
    let paths = listing(&capture.join("input"))?;
    let ours = paths
        .iter()
        .filter(|path| path.to_string_lossy().ends_with(".tar.zst"));
    ours.map(|path| Bundle::read(path)).collect()
}

impl Bundle {
    pub fn read(path: &Path) -> Result<Bundle> {
        let mut archive = tar::Archive::new(zstd::Decoder::new(File::open(path)?)?);
        let mut files = Vec::new();
        for entry in archive.entries()? {
            let (mut entry, mut content) = (entry?, Vec::new());
            entry.read_to_end(&mut content)?;
            files.push((entry.path()?.display().to_string(), content));
        }
        let varying = Regex::new(r"(?-u)cp1|198\.51\.100\.|v1\.34\.|20\d\d-\d\d-\d\d")?;
        Ok(Bundle { files, varying })
    }

    /// The bundle of another cluster, `day` days later: its own name, network and version.
    pub fn variant(&self, number: usize, day: usize) -> Result<Vec<u8>> {
        // Each stand-in is as long as the original, so that the sizes in the index hold.
        let sixteens = char::from_digit((number / 16 % 36) as u32, 36).unwrap_or('0');
        let name = format!("n{sixteens}{:x}", number % 16);
        let network = format!("10.{}.{}.", 100 + number / 100 % 100, 100 + number % 100);
        let version = format!("v1.{}.", 32 + (day + number % 10) * 3 / (DAYS + 15));
        let mut dates = std::collections::HashMap::new();
        let mut vary = |text: &[u8]| {
            let varied = self
                .varying
                .replace_all(text, |found: &Captures<'_>| match found[0][0] {
                    b'c' => name.clone(),
                    b'1' => network.clone(),
                    b'v' => version.clone(),
                    _ => dates
                        .entry(found[0].to_vec())
                        .or_insert_with(|| later(&found[0], day))
                        .clone(),
                });
            varied.into_owned()
        };
        let hash = |content: &[u8]| format!("{:016x}", XxHash3_64::oneshot(content));
        let mut archive = tar::Builder::new(zstd::Encoder::new(Vec::new(), 3)?);
        let mut hashes = Vec::<(String, String)>::new();
        for (path, original) in &self.files {
            let mut content = vary(original);
            if path.ends_with("/index.json") {
                let index = String::from_utf8(content)?;
                content = hashes
                    .iter()
                    .fold(index, |index, (old, new)| index.replace(old, new))
                    .into();
            } else if content != *original {
                hashes.push((hash(original), hash(&content)));
            }
            let mut header = tar::Header::new_gnu();
            header.set_size(content.len() as u64);
            header.set_mode(0o644);
            archive.append_data(
                &mut header,
                String::from_utf8(vary(path.as_bytes()))?,
                &content[..],
            )?;
        }
        Ok(archive.into_inner()?.finish()?)
    }
}

fn later(date: &[u8], days: usize) -> String {
    let date = String::from_utf8_lossy(date);
    let moved = date
        .parse::<Date>()
        .and_then(|it| it.checked_add((days as i64).days()));
    moved.map_or_else(|_| date.into_owned(), |it| it.to_string())
}
