//! What the shell on a node is told. It reads these from its input, so no login shell sees them.
//!
//! Each command answers with one line that starts with [`MARK`], and the next is sent only then:
//! a shell may read ahead, and would swallow what is meant for the program that it starts.

use std::ffi::OsStr;
use std::time::Duration;

use inquest_model::When;

use crate::options::Options;

/// Tells an answer from whatever a login script prints.
pub const MARK: &str = "@inquest ";
/// Where the program may go, in order.
pub const FOLDERS: &str = "/tmp /var/tmp /run /dev/shm";

pub const IDENTIFY: &str = r#"echo "@inquest $(uname -s) $(uname -m) $(id -u)""#;
pub const TELL_TIME: &str = r#"echo "@inquest $(date +%s.%N)""#;
/// `inquest-collect` is only `$0`, so that sudo's log shows what the shell was for.
pub const BECOME_ROOT: &str =
    r#"LC_ALL=C exec sudo -n sh -c 'echo "@inquest root"; exec sh' inquest-collect"#;

/// Opens a file for the program as descriptors 3 and 4, and answers `ok` or why each folder failed.
///
/// The file loses its name while it is still empty, so no way of ending can leave it behind.
pub fn make_room(size: usize) -> String {
    let kilobytes = size / 1024 * 2;
    format!(
        r#"room() {{
    why=
    for folder in {FOLDERS}; do
        free=$(df -Pk $folder 2>/dev/null | {{ read -r _; read -r _ _ _ free _; echo "$free"; }})
        if [ "$free" -lt {kilobytes} ] 2>/dev/null; then why="$why, $folder is full"; continue; fi
        file=$(mktemp $folder/inquest.XXXXXX 2>/dev/null) ||
            {{ why="$why, $folder is not writable"; continue; }}
        exec 3>"$file" 4<"$file"
        rm -f "$file"
        chmod 700 /proc/self/fd/4
        if env test -x /proc/self/fd/4; then echo "@inquest ok"; return; fi
        why="$why, $folder is mounted noexec"
    done
    echo "@inquest ${{why#, }}"
}}; room"#
    )
}

/// Answers once before it reads the program, and again if that came whole and runs.
pub fn receive(size: usize) -> String {
    format!(
        r#"echo "@inquest send"; head -c {size} >&3 && exec 3>&- &&
    [ $(wc -c </proc/self/fd/4) -eq {size} ] &&
    /proc/self/fd/4 --version >/dev/null && echo "@inquest runs" || exit"#
    )
}

/// Writes the bundle after its answer. The end of the input, as of the connection, stops it.
pub fn collect(arguments: &[String]) -> String {
    let arguments = words(arguments);
    format!(
        r#"{{
    echo "@inquest bundle"
    exec 5<&0
    /proc/self/fd/4 {arguments} </dev/null 5<&- & collector=$!
    {{ read -r _ <&5; kill $collector; }} >/dev/null 2>&1 & watcher=$!
    wait $collector; status=$?
    kill $watcher 2>/dev/null
    exit $status
}}"#
    )
}

/// The command line that asks a node for what the user asked of us.
pub fn arguments(options: &Options) -> Vec<String> {
    let duration = |time: Duration| match time.subsec_millis() {
        0 => format!("{}s", time.as_secs()),
        _ => format!("{}ms", time.as_millis()),
    };
    let when = |when| match when {
        When::At(instant) => instant.to_string(),
        When::OfDay(time) => time.to_string(),
        When::BeforeEnd(time) => duration(time),
    };
    let size = options.max_size.map_or("none".into(), |it| it.to_string());
    let kubeconfig = options.kubeconfig.as_ref();
    let single = [
        ("root", Some(options.root.display().to_string())),
        ("timeout", Some(duration(options.timeout))),
        ("max-size", Some(size)),
        ("since", options.since.map(when)),
        ("until", options.until.map(when)),
        ("runtime-endpoint", options.runtime_endpoint.clone()),
        ("kubeconfig", kubeconfig.map(|it| it.display().to_string())),
    ];
    let switches = [
        ("--all-pods", options.all_pods),
        ("--no-probes", !options.probes),
        ("--probe-dependencies", options.probe_dependencies),
    ];

    let mut words = Vec::from(["collect", "--output=-", "--strict"].map(String::from));
    for (name, value) in single {
        words.extend(value.map(|value| format!("--{name}={value}")));
    }
    for (name, values) in [("unit", &options.units), ("namespace", &options.namespaces)] {
        words.extend(values.iter().map(|value| format!("--{name}={value}")));
    }
    let set = switches.into_iter().filter(|&(_, is_set)| is_set);
    words.extend(set.map(|(name, _)| name.to_owned()));
    words
}

/// Text that a shell splits into these words again.
pub fn words(words: &[impl AsRef<OsStr>]) -> String {
    let quoted = words.iter().map(|it| word(&it.as_ref().to_string_lossy()));
    quoted.collect::<Vec<_>>().join(" ")
}

pub fn word(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./=:@,".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        return text.to_owned();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}
