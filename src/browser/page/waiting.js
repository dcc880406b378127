// Waits inside the page.

/** @returns {Promise<void>} */
function nextTask() {
  return new Promise((resolve) => setTimeout(resolve));
}

/** @returns {Promise<void>} */
function nextFrame() {
  return new Promise((resolve) => {
    // A page that is not being drawn gets no frames.
    const fallback = setTimeout(resolve, 1000);
    requestAnimationFrame(() => resolve(clearTimeout(fallback)));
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
      resolve(clearTimeout(timer));
    };
    const observer = new MutationObserver(wake);
    const timer = setTimeout(wake, 40);
    observer.observe(document, {
      subtree: true,
      childList: true,
      attributes: true,
      characterData: true,
    });
  });
  // An observer is called in the middle of the page's update.
  await nextTask();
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
