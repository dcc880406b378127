//! `screenrecord`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::film::{Film, Format};
use super::keeper::Late;
use super::shot::off_thread;
use super::{FILE, given_name};
use crate::browser::{Camera, Filming};
use crate::command::signature::{Flag, LOCATOR, Param, parses};
use crate::command::{Args, Command, Fault, Result, Run, State};
use crate::picture::Rectangle;
use crate::redact::Redactor;

const MOST_FRAMES: u32 = 300;

pub const COMMANDS: &[Command] = &[
    Command::new("screenrecord start", &[FILE], Run::Later(|state, args| Box::pin(start(state, args))))
        .passive()
        .aliases(&["screen-record start", "video start"])
        .flags(&[
            Flag::with("--format", Param::new("gif|png|webm|frames").checked(parses::<Format>)),
            Flag::with("--selector", LOCATOR),
            Flag::with("--quality", Param::new("N").checked(|text| up_to(100, text).map(drop))),
            Flag::with("--every-nth-frame", Param::new("N").checked(|text| up_to(u32::MAX, text).map(drop))),
            Flag::with("--max-frames", Param::new("N").checked(|text| up_to(MOST_FRAMES, text).map(drop))),
        ])
        .about(
            "Starts to [record](pictures.md#recordings) the current tab, and prints the file's path. The format follows FILE's \
             extension, and is `gif` without one. `--selector` crops to where an element is now. The JPEG quality of the \
             frames is 80, and 300 are kept at most.",
        )
        .example("screenrecord start --selector h1 heading.gif"),
    Command::new("screenrecord stop", &[], Run::Later(|state, _| Box::pin(stop(state))))
        .passive()
        .aliases(&["screen-record stop", "video stop"])
        .about("Writes the recording, and prints its path, format, frames and duration. One that is not stopped is written when the script ends, even if it fails.")
        .example("screenrecord start\nclick button=Apply\nscreenrecord stop\nstdout 'format: gif'"),
];

pub struct Recording {
    camera: Camera,
    file: String,
    format: Format,
    /// As written, and the part of the viewport that it stood for.
    crop: Option<(String, Rectangle)>,
    ffmpeg: Option<PathBuf>,
    started: Instant,
}

/// 0 stands for the default.
fn up_to(most: u32, text: &str) -> std::result::Result<Option<u32>, String> {
    let number = text.parse().ok().filter(|number| *number <= most);
    let number = number.ok_or_else(|| format!("`{text}` is not a number from 0 to {most}"))?;
    Ok((number > 0).then_some(number))
}

async fn start(state: &mut State, args: &Args) -> Result {
    if state.recording.is_some() {
        return Err(Fault::no("a recording is already running"));
    }
    let (name, format) =
        name_and_format(given_name(state, args), args.parsed("--format", str::parse)?)?;
    let ffmpeg = (format == Format::Webm)
        .then(|| which::which_in("ffmpeg", state.variables.read("PATH"), &state.folder))
        .transpose()
        .map_err(|_| Fault::no("`webm` needs ffmpeg, which is not on PATH"))?;
    let number = |flag, default| {
        Result::Ok(args.parsed(flag, |text| up_to(u32::MAX, text))?.flatten().unwrap_or(default))
    };
    let filming = Filming {
        quality: number("--quality", 80)?,
        every_nth: number("--every-nth-frame", 1)?,
        most_frames: number("--max-frames", MOST_FRAMES)? as usize,
    };
    let (page, deadline) = state.page().await?;
    let mut crop = None;
    if let Some(locator) = args.parsed("--selector", str::parse)? {
        crop = Some((args.text("--selector").to_owned(), page.part_of_viewport(&locator).await?));
    }
    let camera = page.film(filming, deadline).await?;
    let file = state.keeper.reserve(&name);
    state.print(format!("{}\n", state.keeper.path(&file).display()));
    state.recording =
        Some(Recording { camera, file, format, crop, ffmpeg, started: Instant::now() });
    Ok(())
}

fn name_and_format(name: Option<String>, format: Option<Format>) -> Result<(String, Format)> {
    let name = name.unwrap_or_else(|| "screenrecord".to_owned());
    let Some(extension) =
        Path::new(&name).extension().map(|it| it.to_string_lossy().to_lowercase())
    else {
        let format = format.unwrap_or(Format::Gif);
        return Ok((
            if format == Format::Frames { name } else { format!("{name}.{format}") },
            format,
        ));
    };
    match extension.parse().ok().filter(|own| *own != Format::Frames) {
        Some(own) if format.is_none_or(|format| format == own) => Ok((name, own)),
        _ => Err(Fault::usage(format!(
            "the extension of {name} does not fit the format `{}`",
            format.unwrap_or(Format::Gif)
        ))),
    }
}

async fn stop(state: &mut State) -> Result {
    let recording = state.recording.take().ok_or_else(|| Fault::no("no recording is running"))?;
    let film = write(state, recording).await?;
    let mut printed = format!(
        "{}\nformat: {}\nframes: {}\nduration: {}\n",
        state.keeper.path(&film.file).display(),
        film.format,
        film.reel.frames.len(),
        film.duration_text()
    );
    printed.extend(film.crop.iter().map(|(selector, _)| format!("selector: {selector}\n")));
    printed.extend(film.reel.is_truncated.then_some("truncated: true\n"));
    state.print(printed);
    Ok(())
}

/// Writes a recording that the script has left running.
pub async fn finish_recording(state: &mut State) {
    let Some(recording) = state.recording.take() else { return };
    let note = match write(state, recording).await {
        Ok(film) => format!(
            "{}\nframes: {}",
            state.keeper.path(&film.file).display(),
            film.reel.frames.len()
        ),
        Err(fault) => format!("[the recording is lost: {}]", fault.message),
    };
    state.log.notes.push(note);
}

async fn write(state: &mut State, recording: Recording) -> Result<Arc<Film>> {
    let Recording { camera, file, format, crop, ffmpeg, started } = recording;
    let duration = Duration::from_millis((started.elapsed().as_secs_f64() * 1000.0).round() as u64);
    let reel = camera.stop().await;
    if reel.frames.is_empty() {
        return Err(Fault::no("no frame has arrived"));
    }
    let film = Arc::new(Film { reel, file, format, crop, ffmpeg, duration });
    let (redactor, folder, own) = (state.redactor().await, state.keeper.folder(), film.clone());
    let (covers, files) = off_thread(move || {
        let covers = own.covers(redactor);
        let files = own.write(&covers, &folder)?;
        Result::Ok((covers, files))
    })
    .await?;
    let withheld: Vec<_> = covers.iter().filter_map(|each| each.as_ref().err()).collect();
    state.log.notes.extend(
        withheld.first().map(|why| format!("[{} frames are withheld: {why}]", withheld.len())),
    );
    let shown = if matches!(format, Format::Gif | Format::Png) {
        &mut state.log.pictures
    } else {
        &mut state.log.files
    };
    shown.extend(files.last().cloned());

    let (folder, own) = (state.keeper.folder(), film.clone());
    state.keeper.look_again(state.step, files, move |redactor: &Redactor| {
        match own.covers(redactor.clone()) {
            now if now == covers => Ok(Late::Unchanged),
            now => own.write(&now, &folder).map(|_| Late::Covered),
        }
    });
    Ok(film)
}
