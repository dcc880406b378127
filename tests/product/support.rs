//! A throwaway project in which the real binary runs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

use crate::server::{NOBODY, SERVER};

pub const REPORT: &str = "target/cdptest";

pub fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn fixture(path: &str) -> PathBuf {
    source("fixtures").join(path)
}

pub struct Project {
    folder: TempDir,
    /// The runs' `TMPDIR`. Chrome's command line holds it, which tells its processes from others.
    pub temp: TempDir,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Project {
        let project = Project { folder: TempDir::new().unwrap(), temp: TempDir::new().unwrap() };
        files.iter().for_each(|(name, content)| project.write(name, content));
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// Copies the files below `from` into one of the project's folders.
    pub fn copy(&self, from: &Path, folder: &str) {
        let entries = walkdir::WalkDir::new(from).into_iter().map(Result::unwrap);
        for file in entries.filter(|entry| entry.path().is_file()) {
            let name = Path::new(folder).join(file.path().strip_prefix(from).unwrap());
            self.write(name.to_str().unwrap(), fs::read(file.path()).unwrap());
        }
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn write_program(&self, name: &str, shell_code: &str) {
        // Written by a child, so that no other test's fork holds the file open while it is run.
        let script = format!("#!/bin/sh\n{shell_code}\n");
        let write = ["-c", r#"printf %s "$1" > "$2" && chmod +x "$2""#, "sh", &script];
        assert!(Command::new("sh").args(write).arg(self.path(name)).status().unwrap().success());
    }

    /// cdptest with these words as arguments, in an environment that holds only what it needs.
    pub fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cdptest"));
        let inherited = ["PATH", "HOME", "CDPTEST_BROWSER", "CDPTEST_BROWSER_ARG"];
        command
            .args(words.split_whitespace())
            .current_dir(&self.folder)
            .stdin(Stdio::null())
            .env_clear();
        command.envs(inherited.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command.env("TMPDIR", self.temp.path()).env("SERVER", &*SERVER).env("NOBODY", &*NOBODY);
        command
            .env("SERVER_JSON", format!("{:?}", *SERVER))
            .env("CDPTEST_ALLOW_ENV", "SERVER*,NOBODY");
        command
    }

    pub fn run(&self, words: &str) -> Ran {
        self.command(words).ran()
    }

    pub fn start(&self, words: &str) -> Child {
        self.command(words).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    pub fn report_path(&self, name: &str) -> PathBuf {
        self.path(REPORT).join(name)
    }

    /// A file of the report.
    pub fn read(&self, name: &str) -> String {
        self.text(&format!("{REPORT}/{name}"))
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// `name:status` for each script of the run.
    pub fn statuses(&self) -> String {
        statuses(&self.json("report.json")["scripts"])
    }

    pub fn wait_for_statuses(&self, expected: &str) {
        eventually(expected, || {
            self.report_path("report.json").exists() && self.statuses() == expected
        });
    }

    /// Every file below the report folder, by relative path.
    pub fn report_files(&self) -> Vec<(String, Vec<u8>)> {
        let files = walkdir::WalkDir::new(self.path(REPORT))
            .sort_by_file_name()
            .into_iter()
            .map(Result::unwrap);
        let read = |file: walkdir::DirEntry| {
            (
                file.path().strip_prefix(self.path(REPORT)).unwrap().display().to_string(),
                fs::read(file.path()).unwrap(),
            )
        };
        files.filter(|file| file.file_type().is_file()).map(read).collect()
    }
}

/// A PNG file of the report.
pub struct Picture {
    pub size: (u32, u32),
    samples: usize,
    pub bytes: Vec<u8>,
}

impl Picture {
    pub fn read(project: &Project, name: &str) -> Picture {
        Picture::open(&project.report_path(name))
    }

    pub fn open(path: &Path) -> Picture {
        let file = std::io::BufReader::new(fs::File::open(path).unwrap());
        let mut reader = png::Decoder::new(file).read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        let frame = reader.next_frame(&mut bytes).unwrap();
        Picture { size: (frame.width, frame.height), samples: frame.color_type.samples(), bytes }
    }

    /// How many of its pixels are clearly red.
    pub fn red(&self) -> usize {
        count_red(&self.bytes, self.samples)
    }

    pub fn at(&self, x: usize, y: usize) -> &[u8] {
        &self.bytes[(y * self.size.0 as usize + x) * self.samples..][..3]
    }
}

pub fn count_red(bytes: &[u8], samples: usize) -> usize {
    bytes
        .chunks(samples)
        .filter(|pixel| pixel[0].saturating_sub(pixel[1].max(pixel[2])) > 40)
        .count()
}

/// Each frame's delay in hundredths of a second, size and RGBA pixels.
pub fn gif_frames(path: &Path) -> Vec<gif::Frame<'static>> {
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    options
        .read_info(fs::File::open(path).unwrap())
        .unwrap()
        .into_iter()
        .map(Result::unwrap)
        .collect()
}

/// `name:element` for each test case, as a strict parser reads them.
pub fn junit_cases(xml: &str) -> String {
    let document = roxmltree::Document::parse(xml).unwrap();
    let cases = document.descendants().filter(|node| node.has_tag_name("testcase")).map(|case| {
        let outcome = case.first_element_child().map_or("", |child| child.tag_name().name());
        format!("{}:{}", case.attribute("name").unwrap(), outcome.replace("system-out", ""))
    });
    cases.collect::<Vec<_>>().join(" ")
}

/// The command log of one script of fixtures/scripts, which must pass.
pub fn log_of_fixture(folder: &str, name: &str) -> String {
    let project = Project::new(&[]);
    let mut run = project.command(&format!("run {name}.txt --report-dir"));
    run.arg(project.path(REPORT)).current_dir(fixture("scripts").join(folder)).ran().exits(0);
    project.read(&format!("{name}/commands.log"))
}

pub fn statuses(entries: &Value) -> String {
    let pair = |entry: &Value| {
        format!("{}:{}", entry["name"].as_str().unwrap(), entry["status"].as_str().unwrap())
    };
    entries.as_array().unwrap().iter().map(pair).collect::<Vec<_>>().join(" ")
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(60), "never happened: {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// How a run ended, and its stdout and stderr together.
pub struct Ran {
    pub code: Option<i32>,
    pub printed: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Ran {
        Ran {
            code: output.status.code(),
            printed: String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Ran {
        assert_eq!(self.code, Some(code), "it printed:\n{}", self.printed);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Ran {
        assert_has(&self.printed, text);
        self
    }
}

pub trait Runs {
    fn ran(&mut self) -> Ran;
}

impl Runs for Command {
    fn ran(&mut self) -> Ran {
        self.output().unwrap().into()
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is missing from:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "`{part}` is in:\n{text}");
}
