// Waits inside the page.

/**
 * @param {number} delay in milliseconds
 * @returns {Promise<void>}
 */
function nextTask(delay = 0) {
  // A page that may run no scripts, such as a sandboxed one, has no timers.
  if (matchMedia("(scripting: none)").matches) return scheduler.postTask(() => {}, { delay });
  return new Promise((resolve) => setTimeout(resolve, delay));
}

/** @returns {Promise<void>} */
function nextFrame() {
  return new Promise((resolve) => {
    requestAnimationFrame(() => resolve());
    // A page that is not being drawn gets no frames.
    nextTask(1000).then(resolve);
  });
}

/**
 * Waits for the document to change. Values, styles and shadow roots change without notice, so
 * it also returns after a short while.
 */
async function nextChange() {
  await new Promise((resolve) => {
    const wake = () => {
      observer.disconnect();
      resolve(undefined);
    };
    const observer = new MutationObserver(wake);
    nextTask(40).then(wake);
    observer.observe(document, {
      subtree: true,
      childList: true,
      attributes: true,
      characterData: true,
    });
  });
  // An observer is called in the middle of the page's update.
  await nextTask();
  renewRoles();
}

/**
 * Repeats an attempt until it is no longer stuck, or the time is up.
 * @template T
 * @param {number} end
 * @param {() => T | Promise<T>} attempt
 * @returns {Promise<T>}
 */
async function persist(end, attempt) {
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof Setback) || error.kind !== "stuck" || performance.now() >= end)
        throw error;
    }
    await nextChange();
  }
}
