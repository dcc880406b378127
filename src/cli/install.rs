//! `cdptest install`: Debian's package on Debian, and Chrome for Testing elsewhere.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use clap::ArgMatches;

use super::{probe, resolve};
use crate::browser::find;
use crate::record::Exit;
use crate::suite::{Host, Refusal};
use crate::{console, system};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const VERSIONS: &str = "https://googlechromelabs.github.io/chrome-for-testing/last-known-good-versions-with-downloads.json";

pub fn install(matches: &ArgMatches) -> std::result::Result<Exit, Refusal> {
    let refusal = |cause: String| Refusal {
        exit: Exit::CouldNotTest,
        message: format!("cannot install a browser: {cause}"),
    };
    let downloads = matches.get_flag("download");
    let browser = match if downloads { None } else { Some(working_browser(matches)?) } {
        Some(Ok(browser)) => browser,
        tried => {
            if let Some(Err(cause)) = tried.filter(|_| find::find(false).next().is_some()) {
                console::print(&format!("{cause}\n"));
            }
            fetch(downloads).map_err(|error| refusal(error.to_string()))?;
            working_browser(matches)?.map_err(refusal)?
        }
    };
    console::print(&format!("browser: {}\n", console::shown(&browser)));
    Ok(Exit::Success)
}

/// The installed browser that a run would choose, once it has shown a page; or why none has.
fn working_browser(
    matches: &ArgMatches,
) -> std::result::Result<std::result::Result<PathBuf, String>, Refusal> {
    let (mut settings, mut host) = (resolve(matches)?, None);
    (settings.app, settings.browser, settings.tab, settings.ready) = (None, None, None, None);
    (settings.connect, settings.repeat, settings.pause_on_failure) = (Vec::new(), None, false);
    let outcomes = probe::run(&[probe::BROWSER], settings, &mut host)?;
    if let Some(exit) = host.as_ref().and_then(Host::signalled) {
        return Err(Refusal { exit, message: "interrupted".to_owned() });
    }
    let proven = outcomes.into_iter().try_for_each(|(_, outcome)| outcome.map(drop));
    let program = host.as_ref().and_then(Host::program).map(Path::to_owned);
    Ok(proven.and_then(|()| program.ok_or_else(|| "it is not to be found".to_owned())))
}

fn fetch(downloads: bool) -> Result<()> {
    let release = fs::read_to_string("/etc/os-release").unwrap_or_default();
    if !downloads && release.lines().any(|line| line == "ID=debian") {
        console::print("Installing Debian's chromium-headless-shell with apt-get.\n");
        let apt_get = |arguments| {
            let mut command = Command::new(if system::is_root() { "env" } else { "sudo" });
            run(
                command.args([
                    "env",
                    "DEBIAN_FRONTEND=noninteractive",
                    "apt-get",
                    "--yes",
                    "--quiet=2",
                ]),
                arguments,
            )
        };
        apt_get(&["update"])?;
        // Without a font, text has no size and nothing that holds it is visible.
        return apt_get(&[
            "install",
            "--no-install-recommends",
            "chromium-headless-shell",
            "fonts-liberation",
        ])
        .map(drop);
    }
    let folder = find::download_folder().ok_or("there is no home folder to keep it in")?;
    console::print(&format!("Downloading Chrome for Testing into {}.\n", console::shown(&folder)));
    download(VERSIONS, platform(), &folder)
}

/// Returns its stdout.
fn run(command: &mut Command, arguments: &[&str]) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.args(arguments).stdin(Stdio::inherit()).stderr(Stdio::inherit()).output();
    let output = output.map_err(|error| format!("cannot run {program}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{program} ended with {}", output.status).into());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn platform() -> &'static str {
    match (OS, ARCH) {
        ("linux", "x86_64") => "linux64",
        ("linux", "aarch64") => "linux-arm64",
        ("macos", "x86_64") => "mac-x64",
        ("macos", "aarch64") => "mac-arm64",
        ("windows", _) => "win64",
        _ => OS,
    }
}

/// Unpacks the stable headless shell into `folder`, which appears whole or not at all.
fn download(versions_url: &str, platform: &str, folder: &Path) -> Result<()> {
    let curl = |arguments: &[&str]| {
        run(
            Command::new("curl").args(["--fail", "--location", "--silent", "--show-error"]),
            arguments,
        )
    };
    let versions: serde_json::Value = serde_json::from_str(&curl(&["--url", versions_url])?)?;
    let builds = versions["channels"]["Stable"]["downloads"]["chrome-headless-shell"].as_array();
    let build = builds.into_iter().flatten().find(|build| build["platform"] == platform);
    let url = build.and_then(|build| build["url"].as_str()).ok_or_else(|| {
        format!("there is no Chrome for Testing for {platform}; install Chromium")
    })?;

    let parent = folder.parent().unwrap_or(folder);
    fs::create_dir_all(parent)?;
    let staging = tempfile::tempdir_in(parent)?;
    let archive = staging.path().join("browser.zip");
    curl(&["--url", url, "--output", &archive.to_string_lossy()])?;
    zip::ZipArchive::new(fs::File::open(&archive)?)?.extract(staging.path())?;
    crate::paths::remove_tree(folder)?;
    Ok(fs::rename(staging.path().join(format!("chrome-headless-shell-{platform}")), folder)?)
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Cursor, Write};
    use std::net::TcpListener;

    use super::*;

    /// Serves a list of versions and `archive` on loopback, and returns the list's URL.
    fn serve(archive: Vec<u8>) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let versions = serde_json::json!({"channels": {"Stable": {"downloads": {"chrome-headless-shell": [
            {"platform": "mac-x64", "url": format!("{url}/mac.zip")},
            {"platform": "linux64", "url": format!("{url}/linux.zip")},
        ]}}}});
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let head: Vec<_> = BufReader::new(&stream)
                    .lines()
                    .map_while(std::io::Result::ok)
                    .take_while(|line| !line.is_empty())
                    .collect();
                let body = if head[0].contains("/linux.zip") {
                    archive.clone()
                } else {
                    versions.to_string().into_bytes()
                };
                write!(
                    stream,
                    "HTTP/1.1 200 OK\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
                    body.len()
                )
                .unwrap();
                stream.write_all(&body).unwrap();
            }
        });
        url
    }

    fn archive() -> Vec<u8> {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        let executable = zip::write::SimpleFileOptions::default().unix_permissions(0o755);
        zip.start_file("chrome-headless-shell-linux64/chrome-headless-shell", executable).unwrap();
        zip.write_all(b"#!/bin/sh\necho unpacked\n").unwrap();
        zip.finish().unwrap().into_inner()
    }

    #[test]
    fn the_build_for_this_platform_is_unpacked_ready_to_run() {
        let home = tempfile::tempdir().unwrap();
        let folder = home.path().join("cache/shell");
        download(&serve(archive()), "linux64", &folder).unwrap();
        let program = which::which(folder.join("chrome-headless-shell")).unwrap();
        assert_eq!(
            run(&mut Command::new("sh"), &[program.to_str().unwrap()]).unwrap(),
            "unpacked\n"
        );
    }

    #[test]
    fn a_failed_download_leaves_nothing() {
        let home = tempfile::tempdir().unwrap();
        let url = serve(archive()[..40].to_vec());
        assert!(download(&url, "linux64", &home.path().join("shell")).is_err());
        assert!(
            download(&url, "beos", &home.path().join("shell"))
                .unwrap_err()
                .to_string()
                .contains("install Chromium")
        );
        assert_eq!(fs::read_dir(home.path()).unwrap().count(), 0);
    }
}
