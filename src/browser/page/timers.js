// Keeps track of the page's short timers, in the page's own world. settling.js asks about them.

function watchTimers() {
  /** In milliseconds. It bounds one timer, and a series of like ones, which is then a loop. */
  const SHORT = 1000;
  const [later, now] = [setTimeout, performance.now.bind(performance)];
  const sourceOf = Function.prototype.call.bind(Function.prototype.toString);
  /** @type {Map<number, {due: number, isRepeat: boolean}>} By id. */
  const pending = new Map();
  /** @type {Map<string, {began: number, set: number, due: number}>} The last timer of each kind. */
  const series = new Map();
  const forget = (/** @type {number} */ id) => pending.delete(id);
  let lastInput = 0;

  /**
   * @param {number} id
   * @param {string} kind
   * @param {number} delay
   * @param {boolean} isInterval
   */
  function add(id, kind, delay, isInterval) {
    const set = now();
    const last = series.get(kind);
    // Input since the last one has fired, or since it was set if it has not, starts a new series.
    const isRepeat =
      last !== undefined &&
      set < last.due + SHORT &&
      lastInput < (last.due <= set + 1 ? last.due : last.set);
    const [began, due] = [isRepeat ? last.began : set, set + delay];
    if (series.size > 1000) series.clear();
    series.set(kind, { began, set, due });
    if (isRepeat && due > began + SHORT) return;
    const timer = { due, isRepeat };
    pending.set(id, timer);
    // These fire just after the page's own, which therefore needs no wrapper in its stack.
    if (isInterval) later(() => Object.assign(timer, { isRepeat: true }), delay);
    later(forget, isInterval ? Math.max(delay, began + SHORT - set) : delay, id);
  }

  for (const name of ["Timeout", "Interval"]) {
    intercept(globalThis, `set${name}`, (proceed, [handler, delay]) => {
      const id = proceed();
      if (delay >= 1 && delay <= SHORT) {
        const { length } = typeof handler === "function" ? sourceOf(handler) : "";
        add(id, `${length} ${Math.round(delay)}`, Number(delay), name === "Interval");
      }
      return id;
    });
    intercept(globalThis, `clear${name}`, (proceed, [id]) => {
      forget(id);
      return proceed();
    });
  }
  const noteInput = () => {
    lastInput = now();
  };
  for (const type of ["pointerover", "pointerdown", "keydown", "input"]) listen(type, noteInput);

  // The answer is yes if the event is cancelled.
  listen("cdptest-timers", (event) => {
    const within = /** @type {CustomEvent<number?>} */ (event).detail;
    for (const { due, isRepeat } of pending.values())
      if (within === null || (!isRepeat && due <= now() + within)) return event.preventDefault();
  });
}
