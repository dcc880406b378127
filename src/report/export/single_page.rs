//! The whole report as one HTML file, which holds its style, script, pictures and record.

use std::collections::BTreeMap;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::record::{Entry, RunRecord, ScriptRecord, WholeRun};
use crate::report::index::{Index, Inline};
use crate::report::links::Files;
use crate::report::{ScriptFolder, files, html};

/// Small enough to be mailed, although mail makes a file a third larger.
const LIMIT: usize = 7 << 20;
/// For what is added around each script's report, and for the note of what was left out.
const SLACK: usize = 256 << 10;

pub fn render(record: &RunRecord, root: &Path) -> String {
    let mut index = Index::alone(record);
    let mut room = Room(LIMIT.saturating_sub(html::single_page(&index, "", &[]).len() + SLACK));
    let has_record = embeddable(record).len() <= room.0 / 2 && room.take(embeddable(record).len());

    // The failures' pictures come before the other scripts' text.
    let ended = index.first_scripts().into_iter().filter(|entry| entry.status.has_ended());
    let (problems, others): (Vec<_>, Vec<_>) = ended.partition(|entry| entry.status.is_problem());
    let (mut results, mut pictures_left_out) = (Vec::new(), 0);
    for entries in [problems, others] {
        let fitting = entries.into_iter().filter_map(|entry| {
            let script = ScriptFolder::result_of(root, entry)?;
            let size = html::script_body(&script, &Files::NONE).len() + embeddable(&script).len();
            room.take(size).then_some((entry, script))
        });
        for (entry, script) in fitting.collect::<Vec<_>>() {
            let pictures = room.pictures(root, entry, &script);
            pictures_left_out += script.pictures().count().saturating_sub(pictures.len());
            let html = html::script_body(&script, &Files::Embedded(&pictures));
            index.inline.insert(&entry.folder, Inline { html, ..Inline::default() }.into());
            results.push(script);
        }
    }

    let ended = record
        .scripts
        .iter()
        .filter(|entry| entry.status.has_ended() && !entry.is_unlisted)
        .count();
    let listed = index.rows(1).current.len() + index.rows(1).earlier.len();
    let left_out = [
        (ended - results.len(), "scripts' reports"),
        (pictures_left_out, "pictures"),
        (index.entries.len() - listed, "rows of the list of scripts"),
        (usize::from(!has_record), "JSON record"),
    ];
    let left_out = left_out.iter().filter(|(count, _)| *count > 0);
    let left_out: Vec<_> = left_out.map(|(count, what)| format!("{count} {what}")).collect();
    let json = has_record.then(|| embeddable(&WholeRun { run: record, results: &results }));
    html::single_page(&index, &json.unwrap_or_default(), &left_out)
}

/// JSON that cannot end the `<script>` element around it.
fn embeddable(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("a record is plain data").replace('<', r"\u003c")
}

/// The bytes that are left.
struct Room(usize);

impl Room {
    fn take(&mut self, size: usize) -> bool {
        self.0.checked_sub(size).map(|left| self.0 = left).is_some()
    }

    /// The script's pictures that fit, as `data:` URLs.
    fn pictures(
        &mut self,
        root: &Path,
        entry: &Entry,
        script: &ScriptRecord,
    ) -> BTreeMap<String, String> {
        let embed = |file: &String| {
            let path =
                root.join(&entry.folder).join(Some(file).filter(|it| files::stays_inside(it))?);
            let size = std::fs::symlink_metadata(&path).ok().filter(|it| it.is_file())?.len();
            self.take(base64::encoded_len(size as usize, true)? + 100).then_some(())?;
            let kind = mime_guess::from_path(&path).first_raw().unwrap_or("image/png");
            let data = STANDARD.encode(std::fs::read(&path).ok()?);
            Some((file.clone(), format!("data:{kind};base64,{data}")))
        };
        script.pictures().filter_map(embed).collect()
    }
}
