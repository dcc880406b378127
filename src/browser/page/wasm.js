/**
 * Runs in the page's own world, and counts the WebAssembly that it is compiling or instantiating.
 * @param {string} binding the global function that reports to cdptest
 */
function watchWebAssembly(binding) {
  const report = Reflect.get(globalThis, binding);
  if (!Reflect.deleteProperty(globalThis, binding) || !report || !globalThis.WebAssembly) return;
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
