//! A browser that a test starts by itself, with a debugging port.

#[path = "../../src/browser/find.rs"]
mod find;

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::support::*;

pub struct OwnBrowser {
    child: std::process::Child,
    pub port: u16,
}

impl OwnBrowser {
    pub fn start(project: &Project, url: &str) -> OwnBrowser {
        let program = std::env::var_os("CDPTEST_BROWSER").map(Into::into).or_else(find::find);
        let profile = project.temp.path().join("own");
        let child = Command::new(program.expect("a browser"))
            .args(["--headless", "--no-sandbox", "--remote-debugging-port=0"])
            .args([&format!("--user-data-dir={}", profile.display()), url])
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .unwrap();
        let port = || {
            fs::read_to_string(profile.join("DevToolsActivePort"))
                .ok()?
                .split_once('\n')?
                .0
                .parse()
                .ok()
        };
        eventually("the port is open", || port().is_some());
        let browser = OwnBrowser { child, port: port().unwrap() };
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
