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
    let locator = args.parsed("LOC", str::parse)?;
    let (page, deadline) = state.page().await?;
    let read = async |last: Option<&str>| {
        page.read(reading, locator.as_ref(), args.text("NAME"), last, deadline).await
    };
    let mut text = read(None).await?;
    state.print(text.clone());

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
    let (negative, positive): (Vec<&Instruction>, Vec<_>) =
        binding.iter().partition(|check| check.line.expectation == Expectation::Failure);

    let mut has_settled = false;
    // The reading on which all checks held, before the page was let settle.
    let mut earlier: Option<String> = None;
    loop {
        // The checks were about a passing state, such as "Saving".
        if let Some(earlier) = earlier.take().filter(|_| !rehearse(state, &positive).is_empty()) {
            state.print(earlier);
            return Ok(());
        }
        let mut failing = rehearse(state, &binding);
        if failing.is_empty() && reading == Reading::Text && !negative.is_empty() {
            // A text that a style shows in capitals is not absent as it is written either.
            state.print(
                page.read(Reading::TextAsWritten, locator.as_ref(), "", None, deadline).await?,
            );
            failing = rehearse(state, &negative);
            if failing.is_empty() {
                state.print(text.clone());
            }
        }
        let is_nothing = text == if reading == Reading::Count { "0\n" } else { "\n" };
        let proves_absence = positive.is_empty() || is_nothing;
        match failing.as_slice() {
            [] if !has_settled && (proves_absence || !negative.is_empty()) => {
                earlier = (!proves_absence).then(|| text.clone());
                page.settle(deadline).await?
            }
            [] if proves_absence => return Ok(page.check_absence_is_proof()?),
            [] => return Ok(()),
            checks if reading.only_grows() && checks.iter().any(|check| check.forbids_match()) => {
                return Ok(());
            }
            _ if deadline.has_passed() => {
                state.log.notes.push(format!("[read again for {deadline}]"));
                return Ok(());
            }
            _ => {}
        }
        has_settled = failing.is_empty();
        text = read((!has_settled).then_some(&text)).await?;
        state.print(text.clone());
    }
}

/// The checks that fail on this reading. None, if one fails in a way that no reading could mend.
fn rehearse<'a>(state: &mut State, checks: &[&'a Instruction]) -> Vec<&'a Instruction> {
    let notes = state.log.notes.len();
    let mut fault_of = |check: &Instruction| {
        let Run::Now(run) = check.command.run else { return None };
        check.args(state).and_then(|args| args.expectation.judge(run(state, &args))).err()
    };
    let faults: Vec<_> =
        checks.iter().filter_map(|check| Some((*check, fault_of(check)?.kind))).collect();
    state.log.notes.truncate(notes);
    let can_mend =
        faults.iter().all(|(_, kind)| matches!(kind, FaultKind::No | FaultKind::UnexpectedSuccess));
    faults.into_iter().filter(|_| can_mend).map(|(check, _)| check).collect()
}
