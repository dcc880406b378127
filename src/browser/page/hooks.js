// Runs in the page's own world, at the start of each document. hooks.rs joins it with the files
// whose functions it calls.

/**
 * @param {string} binding the global function that reports to cdptest
 * @param {boolean} hasOwnClipboard
 */
function hook(binding, hasOwnClipboard) {
  const report = Reflect.get(globalThis, binding);
  if (!Reflect.deleteProperty(globalThis, binding) || !report) return;
  prepareVeil();
  watchTimers();
  if (hasOwnClipboard) replaceClipboard(report);
  // Chrome does not tell of such a request, which goes out when its page leaves.
  intercept(globalThis, "fetchLater", (proceed) => {
    report("fetchLater");
    return proceed();
  });
  const later = setTimeout;
  for (const name of ["compile", "compileStreaming", "instantiate", "instantiateStreaming"]) {
    intercept(globalThis.WebAssembly, name, (proceed) => {
      report("1");
      // The page's own continuation, which starts the app, runs before the timer.
      return proceed().finally(() => later(report, 0, "-1"));
    });
  }
}

/**
 * Has `around` called in place of a built-in function, if there is one. It still looks built in.
 * @param {object | undefined} owner
 * @param {string} name
 * @param {(proceed: () => any, args: any[], self: any) => unknown} around
 */
function intercept(owner, name, around) {
  const { apply } = Reflect;
  if (!owner || !(name in owner)) return;
  const watched = new Proxy(Reflect.get(owner, name), {
    apply: (original, self, args) => around(() => apply(original, self, args), args, self),
  });
  Reflect.set(owner, name, watched);
}
