//! Installs a browser if there is none.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::find;
use crate::shell::{Run, command};

const VERSIONS: &str = "https://googlechromelabs.github.io/chrome-for-testing/last-known-good-versions-with-downloads.json";

/// The browser that cdptest will use.
pub fn ensure() -> Result<PathBuf> {
    let named = std::env::var_os("CDPTEST_BROWSER").filter(|path| !path.is_empty());
    if let Some(browser) = named.map(PathBuf::from).or_else(find::find) {
        return Ok(browser);
    }
    if fs::read_to_string("/etc/os-release")
        .is_ok_and(|release| release.lines().any(|line| line == "ID=debian"))
    {
        println!("No browser was found. Installing Debian's chromium-headless-shell with apt-get.");
        install_debian_package()?;
    } else {
        let folder =
            find::download_folder().context("there is no home folder to keep a browser in")?;
        println!("No browser was found. Downloading Chrome for Testing into {}.", folder.display());
        download(VERSIONS, platform()?, &folder)?;
    }
    find::find().context("the browser was installed, but cannot be found")
}

fn install_debian_package() -> Result<()> {
    let is_root = command("id", &["-u"]).read()?.trim() == "0";
    let apt_get = |arguments: &[&str]| {
        let prefix = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "--yes", "--quiet=2"];
        command(if is_root { "env" } else { "sudo" }, &prefix).args(arguments).read()
    };
    apt_get(&["update"])?;
    // Without a font, text has no size and nothing that holds it is visible.
    apt_get(&["install", "--no-install-recommends", "chromium-headless-shell", "fonts-liberation"])
        .map(drop)
}

fn platform() -> Result<&'static str> {
    Ok(match (OS, ARCH) {
        ("linux", "x86_64") => "linux64",
        ("linux", "aarch64") => "linux-arm64",
        ("macos", "x86_64") => "mac-x64",
        ("macos", "aarch64") => "mac-arm64",
        _ => bail!("there is no Chrome for Testing for {OS} on {ARCH}; install Chromium"),
    })
}

/// Unpacks the stable headless shell into `folder`, which appears whole or not at all.
fn download(versions_url: &str, platform: &str, folder: &Path) -> Result<()> {
    let curl = |url: &str| {
        command("curl", &["--fail", "--location", "--silent", "--show-error", "--url", url])
    };
    let versions: serde_json::Value = serde_json::from_str(&curl(versions_url).read()?)?;
    let builds = versions["channels"]["Stable"]["downloads"]["chrome-headless-shell"].as_array();
    let build = builds.into_iter().flatten().find(|build| build["platform"] == platform);
    let url = build.and_then(|build| build["url"].as_str()).with_context(|| {
        format!("there is no Chrome for Testing for {platform}; install Chromium")
    })?;

    let parent = folder.parent().context("the browser's folder has no parent")?;
    fs::create_dir_all(parent)?;
    let staging = tempfile::tempdir_in(parent)?;
    let archive = staging.path().join("browser.zip");
    curl(url).arg("--output").arg(&archive).run()?;
    zip::ZipArchive::new(fs::File::open(&archive)?)?.extract(staging.path())?;
    let unpacked = staging.path().join(format!("chrome-headless-shell-{platform}"));
    fs::rename(unpacked, folder)
        .with_context(|| format!("cannot move the browser to {}", folder.display()))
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
                    .map_while(Result::ok)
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
        assert_eq!(command("sh", &[]).arg(program).read().unwrap(), "unpacked\n");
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
