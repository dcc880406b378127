// Stops for a moment before the document goes, so that its coverage can be taken. A frame of the
// same origin shares the counts of its parent, and need not.
if (!frameElement) {
  addEventListener("beforeunload", () => {
    // biome-ignore lint/suspicious/noDebugger: coverage.rs takes the counts, and goes on
    debugger;
  });
}
