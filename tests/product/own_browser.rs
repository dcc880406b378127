//! A browser that a test starts by itself, with a debugging port.

mod choice;
#[path = "../../src/browser/find.rs"]
mod find;

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::support::*;

pub fn program() -> std::path::PathBuf {
    let named = std::env::var_os("CDPTEST_BROWSER").map(Into::into);
    named.or_else(|| find::find(false).next()).expect("a browser")
}

pub struct OwnBrowser {
    child: std::process::Child,
    pub port: u16,
    pub socket: String,
}

impl OwnBrowser {
    pub fn start(project: &Project, url: &str, flags: &[&str]) -> OwnBrowser {
        let profile = tempfile::tempdir_in(&project.temp).unwrap().keep();
        let child = Command::new(program())
            .args(flags)
            .args(["--headless", "--no-sandbox", "--remote-debugging-port=0"])
            .args([&format!("--user-data-dir={}", profile.display()), url])
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .unwrap();
        let written = || fs::read_to_string(profile.join("DevToolsActivePort")).unwrap_or_default();
        eventually("the port is open", || written().contains('\n'));
        let port = written().lines().next().unwrap().parse().unwrap();
        let socket = format!("ws://127.0.0.1:{}", written().replace('\n', ""));
        let browser = OwnBrowser { child, port, socket };
        eventually("a tab is open", || !browser.tabs().is_empty());
        browser
    }

    pub fn tabs(&self) -> Vec<String> {
        let list = async {
            let client = reqwest::Client::builder().no_proxy().build()?;
            client
                .get(format!("http://127.0.0.1:{}/json/list", self.port))
                .send()
                .await?
                .bytes()
                .await
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let list: Vec<Value> = serde_json::from_slice(&runtime.block_on(list).unwrap()).unwrap();
        let pages = list.iter().filter(|target| target["type"] == "page");
        pages.map(|page| page["id"].as_str().unwrap().to_owned()).collect()
    }
}

impl Drop for OwnBrowser {
    fn drop(&mut self) {
        let group = rustix::process::Pid::from_child(&self.child);
        let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
        let _ = self.child.wait();
    }
}
