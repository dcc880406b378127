//! A read and the checks after it form one step, which is repeated until all hold on one reading.
//!
//! The checks are only rehearsed here. They then run as ordinary lines on the last reading, which
//! is what the log shows.

use std::collections::VecDeque;

use crate::browser::Reading;
use crate::command::{Args, FaultKind, Instruction, Result, Run, State};
use crate::script::Expectation;

/// Leaves the last reading in the stdout buffer, and in `tested` whether each check's conditions
/// hold.
pub async fn read_until_checks_hold(
    state: &mut State,
    reading: Reading,
    args: &Args,
    checks: &[Instruction],
    tested: &mut VecDeque<bool>,
) -> Result {
    let selector = args.text("SEL");
    let (page, deadline) = state.page().await?;
    let mut text = page.read(reading, selector, false, deadline).await?;
    state.print(format!("{text}\n"));

    let mut binding = Vec::new();
    for check in checks {
        // A condition that fails is left to its own line, to be reported there.
        let Ok(holds) = check.conditions_hold(state).await else { break };
        tested.push_back(holds);
        binding.extend((holds && check.line.expectation != Expectation::Either).then_some(check));
    }
    if binding.is_empty() {
        return Ok(());
    }
    let all_negative = binding.iter().all(|check| check.line.expectation == Expectation::Failure);

    let mut has_settled = false;
    loop {
        let must_read_again = rehearse(state, &binding);
        let proves_absence = all_negative || (reading == Reading::Count && text == "0");
        let (page, _) = state.page().await?;
        if must_read_again && deadline.has_passed() {
            state.log.notes.push(format!("[read again for {deadline}]"));
            return Ok(());
        } else if must_read_again {
            has_settled = false;
        } else if proves_absence && !has_settled {
            page.settle(deadline).await?;
            has_settled = true;
        } else {
            return Ok(());
        }
        text = page.read(reading, selector, must_read_again, deadline).await?;
        state.print(format!("{text}\n"));
    }
}

/// Whether a check fails in a way that another reading could mend.
fn rehearse(state: &mut State, checks: &[&Instruction]) -> bool {
    let notes = state.log.notes.len();
    let fault = checks.iter().find_map(|check| {
        let Run::Now(run) = check.command.run else { return None };
        check.args(state).and_then(|args| args.expectation.judge(run(state, &args))).err()
    });
    state.log.notes.truncate(notes);
    fault.is_some_and(|fault| matches!(fault.kind, FaultKind::No | FaultKind::UnexpectedSuccess))
}
