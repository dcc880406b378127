//! Moves a script between its user's tabs.

use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::target::CloseTargetParams;

use super::{BrowserError, Deadline, Page, Result, Visit};

impl Visit {
    /// Goes to the first popup that the script has not been in, or else to the last that is open.
    pub async fn go_to_popup(&mut self, timeout: Duration) -> Result<()> {
        let opener = self.page().await?;
        let deadline = Deadline::after(timeout);
        let trail = self.user().map_or(&[][..], |user| &user.trail);
        let is_new = |page: &Page| {
            page.is_popup
                && page.context == opener.context
                && trail.iter().all(|been| been.id != page.id)
        };
        let is_coming = !self.shared.journal.borrow().opening.is_empty()
            || self.shared.tabs.borrow().iter().any(is_new);
        let earlier =
            trail.iter().rfind(|page| page.is_popup && !page.is_closed() && page.id != opener.id);
        let popup = match earlier.filter(|_| !is_coming) {
            Some(popup) => Some(popup.clone()),
            None => deadline.limit(self.tab_where(is_new)).await,
        };
        let popup = popup.ok_or_else(|| {
            BrowserError::No(format!("timed out after {deadline}: no popup has opened"))
        })?;
        self.switch_to(popup.clone());
        popup.unless_it_closes(popup.follow_navigation(deadline).await)
    }

    pub async fn go_to_main_tab(&mut self) -> Result<()> {
        self.page().await?;
        self.user()
            .map(|user| user.trail[0].clone())
            .into_iter()
            .for_each(|main| self.switch_to(main));
        Ok(())
    }

    /// Closes the current tab, and goes back to the one before.
    pub async fn close_tab(&mut self, deadline: Deadline) -> Result<()> {
        let page = self.page().await?;
        if self.user().is_some_and(|user| user.trail[0].id == page.id) {
            return Err(BrowserError::Misuse("the main tab cannot be closed".to_owned()));
        }
        if let Some(collector) = &self.shared.coverage {
            collector.take_all(deadline).await;
        }
        page.close(deadline).await;
        self.open_page().cloned().into_iter().for_each(|previous| self.switch_to(previous));
        Ok(())
    }
}

impl Page {
    pub(super) async fn close(&self, deadline: Deadline) {
        self.browser().post(CloseTargetParams::new(self.id.clone()));
        deadline.with_grace().limit(self.until(|_| false)).await;
        self.session.end(BrowserError::TabClosed);
    }
}
