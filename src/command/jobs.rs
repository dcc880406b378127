//! Runs other programs, in the foreground and the background.

use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::sync::watch;
use tokio::time::{Instant, timeout};

use super::signature::{LOCATOR, Param, TIMEOUT};
use super::{Args, Command, Fault, Result, Run, State};
use crate::process::ProcessGroup;
use crate::script::Expectation;

/// The most that a program may print to one stream.
const OUTPUT_LIMIT: usize = 64 << 20;
/// How long an interrupted program has before it is killed.
const INTERRUPT_GRACE: Duration = Duration::from_millis(100);
/// How long to read on after a program's exit, if a child of its own holds the stream open.
const DRAIN_LIMIT: Duration = Duration::from_millis(500);

pub const COMMANDS: &[Command] = &[
    Command::new("exec", &[Param::new("PROGRAM"), Param::new("ARG").any()], Run::Later(|state, args| Box::pin(exec(state, args))))
        .background()
        .about(
            "Runs a program from the script's `PATH`, and fills both buffers. It gets the script's folder and all its \
             variables, and fails on a non-zero exit. A background program that is still running when the script ends \
             is interrupted and its outcome checked, so a server needs `? exec ... &`.",
        )
        .example("exec sh -c 'echo $WORK'"),
    Command::new("wait", &[LOCATOR.optional()], Run::Later(|state, args| Box::pin(wait(state, args))))
        .checks()
        .flags(&[TIMEOUT])
        .about("Waits for the background programs, and prints their outputs. With LOC it is `wait-visible`.")
        .example("exec echo ready &\nwait\nstdout ready"),
];

#[derive(Default)]
pub struct Jobs {
    /// Kept here while it runs, so that it can be interrupted when the script is cut short.
    foreground: Vec<Job>,
    background: Vec<Job>,
    /// Whatever these left running ends with the script.
    exited: Vec<ProcessGroup>,
    sleeping_until: Option<Instant>,
}

impl Jobs {
    pub fn sleep_until(&mut self, end: Instant) {
        self.sleeping_until = self.sleeping_until.max(Some(end));
    }
}

struct Job {
    program: String,
    /// The step that started it.
    step: usize,
    expectation: Expectation,
    process: ProcessGroup,
    streams: [watch::Receiver<Vec<u8>>; 2],
}

impl Job {
    fn start(state: &mut State, args: &Args) -> Result<Job> {
        let program = args.text("PROGRAM");
        // A program that has not run has not said no.
        let fault =
            if args.expectation == Expectation::Failure { Fault::failed } else { Fault::no };
        let cannot_run = |cause: String| fault(format!("cannot run {program}: {cause}"));
        let path = which::which_in(program, state.variables.read("PATH"), &state.folder);
        let mut command =
            std::process::Command::new(path.map_err(|_| cannot_run("no such program".to_owned()))?);
        crate::system::call_it(&mut command, program);
        command.args(args.all("ARG")).current_dir(&state.folder).envs(state.variables.changed());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process =
            ProcessGroup::spawn(command).map_err(|error| cannot_run(error.to_string()))?;
        state.variables.hand_over();
        let streams = [collect(process.child.stdout.take()), collect(process.child.stderr.take())];
        Ok(Job {
            program: program.to_owned(),
            step: state.step,
            expectation: args.expectation,
            process,
            streams,
        })
    }

    async fn interrupt(&mut self) {
        self.process.interrupt();
        if timeout(INTERRUPT_GRACE, self.process.child.wait()).await.is_err() {
            self.process.kill().await;
        }
    }

    /// Waits for the exit, and adds what the program printed to `output`.
    async fn outcome(&mut self, output: &mut [Vec<u8>; 2]) -> Result {
        let status =
            self.process.child.wait().await.map_err(|error| Fault::failed(error.to_string()))?;
        let drained = Instant::now() + DRAIN_LIMIT;
        for (stream, output) in self.streams.iter_mut().zip(output.iter_mut()) {
            let _ =
                tokio::time::timeout_at(drained, async { while stream.changed().await.is_ok() {} })
                    .await;
            if stream.borrow().len() > OUTPUT_LIMIT {
                return Err(Fault::failed(format!(
                    "{} printed more than the limit of {} MiB",
                    self.program,
                    OUTPUT_LIMIT >> 20
                )));
            }
            output.extend_from_slice(&stream.borrow());
        }
        if status.success() {
            return Ok(());
        }
        let printed = if output[1].is_empty() { &output[0] } else { &output[1] };
        Err(Fault::no(format!("{} ended with {status}", self.program))
            .comparing("exit status 0", printed))
    }
}

/// Reads a stream until it ends or passes the limit.
fn collect(stream: Option<impl AsyncRead + Send + Unpin + 'static>) -> watch::Receiver<Vec<u8>> {
    let (content, receiver) = watch::channel(Vec::new());
    tokio::spawn(async move {
        let Some(mut stream) = stream.map(|stream| stream.take(OUTPUT_LIMIT as u64 + 1)) else {
            return;
        };
        let mut chunk = vec![0; 1 << 16];
        while let Ok(len @ 1..) = stream.read(&mut chunk).await {
            content.send_modify(|content| content.extend_from_slice(&chunk[..len]));
        }
    });
    receiver
}

async fn exec(state: &mut State, args: &Args) -> Result {
    let job = Job::start(state, args)?;
    if args.background {
        state.jobs.background.push(job);
        return Ok(());
    }
    // The engine applies the line's prefix.
    state.jobs.foreground.push(Job { expectation: Expectation::Success, ..job });
    collect_outcomes(state, |jobs| &mut jobs.foreground).await.map_err(|(_, fault)| fault)
}

async fn wait(state: &mut State, args: &Args) -> Result {
    if args.get("LOC").is_some() {
        return super::read::wait_until(state, args, true).await;
    }
    if let Some(end) = state.jobs.sleeping_until.take() {
        tokio::time::sleep_until(end).await;
    }
    let outcome = collect_outcomes(state, |jobs| &mut jobs.background).await;
    outcome.map_err(|(_, fault)| fault)
}

/// Interrupts the programs that are still running. An error names the step that started one.
pub async fn finish_jobs(state: &mut State) -> std::result::Result<(), (usize, Fault)> {
    let jobs = &mut state.jobs;
    jobs.background.append(&mut jobs.foreground);
    if jobs.background.is_empty() {
        return Ok(());
    }
    futures_util::future::join_all(jobs.background.iter_mut().map(Job::interrupt)).await;
    collect_outcomes(state, |jobs| &mut jobs.background).await
}

async fn collect_outcomes(
    state: &mut State,
    list: fn(&mut Jobs) -> &mut Vec<Job>,
) -> std::result::Result<(), (usize, Fault)> {
    let mut output = [Vec::new(), Vec::new()];
    let mut first_fault = None;
    for job in list(&mut state.jobs) {
        let fault = job.expectation.judge(job.outcome(&mut output).await).err();
        first_fault = first_fault.or(fault.map(|fault| (job.step, fault)));
    }
    let exited = std::mem::take(list(&mut state.jobs));
    state.jobs.exited.extend(exited.into_iter().map(|job| job.process));
    let [stdout, stderr] = output;
    state.print_both(stdout, stderr);
    first_fault.map_or(Ok(()), Err)
}
