// Listens on the window for the hooks, in the page's own world.

/** @type {[string, (event: any) => void][]} */
const listeners = [];

/**
 * Listens ahead of the page, also after `document.open()`, which removes all listeners. Editors
 * make their frames that way.
 * @param {string} type
 * @param {(event: any) => void} listener
 */
function listen(type, listener) {
  addEventListener(type, listener, true);
  if (listeners.push([type, listener]) > 1) return;
  for (const name of ["open", "write", "writeln"]) {
    intercept(Document.prototype, name, (proceed) => {
      const result = proceed();
      for (const [type, listener] of listeners) addEventListener(type, listener, true);
      return result;
    });
  }
}
