//! A run's Markdown summary, added to a file that other programs also write to.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use crate::record::RunRecord;
use crate::report::index::Index;
use crate::report::links::Files;
use crate::report::{ScriptFolder, failure, findings, markdown, names};

/// GitHub drops a larger `$GITHUB_STEP_SUMMARY` whole.
const LIMIT: usize = 1 << 20;

/// What this run has added before is replaced, so its many writes and processes leave one summary.
pub fn write(record: &RunRecord, root: &Path, path: &Path) -> io::Result<()> {
    let mut file =
        File::options().read(true).write(true).create(true).truncate(false).open(path)?;
    file.lock()?;
    let mut old = Vec::new();
    file.read_to_end(&mut old)?;

    let folder = root.canonicalize()?;
    let id = names::digest(&format!("{}{}", record.run.id, folder.display()));
    let (opening, closing) =
        (format!("\n<!-- cdptest {id} -->\n"), format!("\n<!-- end {id} -->\n"));
    let find = |mark: &str| old.windows(mark.len()).position(|bytes| bytes == mark.as_bytes());
    let ours = find(&opening).zip(find(&closing)).filter(|(start, end)| start < end);
    let (start, after) =
        ours.map_or((old.len(), &[][..]), |(start, end)| (start, &old[end + closing.len()..]));

    let room = LIMIT.saturating_sub(start + after.len() + opening.len() + closing.len());
    let text = render(record, root, room).map(|text| opening + &text + &closing);
    let tail = [text.unwrap_or_default().as_bytes(), after].concat();
    file.seek(SeekFrom::Start(start as u64))?;
    file.write_all(&tail)?;
    file.set_len((start + tail.len()) as u64)
}

/// The fullest form that fits: with each cause's first failure, without, or the verdict alone.
fn render(record: &RunRecord, root: &Path, room: usize) -> Option<String> {
    let index = Index::alone(record);
    let first = |cause: &findings::List| {
        let script = ScriptFolder::result_of(root, cause.items.first()?.entry?)?;
        Some(failure::page(&script, &Files::NONE, "####"))
    };
    let failures: Vec<_> = findings::causes(record).iter().filter_map(first).collect();
    [(&failures[..], true), (&[], true), (&[], false)]
        .into_iter()
        .map(|(failures, has_lists)| markdown::summary(&index, failures, has_lists))
        .find(|text| text.len() <= room)
}
