/**
 * Runs in the page's own world, and tells what the protocol does not: how much WebAssembly it is
 * compiling or instantiating, and that it has left a request for later.
 * @param {string} binding the global function that reports to cdptest
 */
function hook(binding) {
  const report = Reflect.get(globalThis, binding);
  if (!Reflect.deleteProperty(globalThis, binding) || !report) return;
  if ("fetchLater" in globalThis) {
    const watched = new Proxy(Reflect.get(globalThis, "fetchLater"), {
      apply(original, self, args) {
        report("fetchLater");
        return Reflect.apply(original, self, args);
      },
    });
    Reflect.set(globalThis, "fetchLater", watched);
  }
  if (!globalThis.WebAssembly) return;
  const later = setTimeout;
  for (const name of ["compile", "compileStreaming", "instantiate", "instantiateStreaming"]) {
    const watched = new Proxy(Reflect.get(WebAssembly, name), {
      apply(original, self, args) {
        report("1");
        // The page's own continuation, which starts the app, runs before the timer.
        return Reflect.apply(original, self, args).finally(() => later(report, 0, "-1"));
      },
    });
    Reflect.set(WebAssembly, name, watched);
  }
}
