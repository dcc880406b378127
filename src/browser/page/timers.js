// Keeps track of the page's short timers, in the page's own world. settling.js asks about them.

function watchTimers() {
  /** In milliseconds. It bounds one timer, and a series of like ones, which is then a loop. */
  const SHORT = 1000;
  const FRAME = 17;
  const [later, now] = [setTimeout, performance.now.bind(performance)];
  const sourceOf = Function.prototype.call.bind(Function.prototype.toString);
  /** @type {Map<unknown, {due: number, holdsBack: boolean}>} By id. */
  const pending = new Map();
  /** @type {Map<string, {began: number, set: number, due: number}>} The last timer of each kind. */
  const series = new Map();
  const forget = (/** @type {unknown} */ id) => pending.delete(id);
  let lastInput = 0;

  /**
   * @param {unknown} id
   * @param {string} kind
   * @param {number} delay
   * @param {boolean} isInterval
   * @param {boolean} mayHoldBack whether an action may wait for it
   */
  function add(id, kind, delay, isInterval, mayHoldBack = true) {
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
    const timer = { due, holdsBack: mayHoldBack && !isRepeat };
    pending.set(id, timer);
    // These fire just after the page's own, which therefore needs no wrapper in its stack.
    if (isInterval) later(() => Object.assign(timer, { holdsBack: false }), delay);
    later(forget, isInterval ? Math.max(delay, began + SHORT - set) : delay, id);
  }

  /** Callbacks are told apart by their length, which costs nothing. */
  const kindOf = (/** @type {unknown} */ handler, /** @type {number} */ delay) =>
    `${typeof handler === "function" && sourceOf(handler).length} ${Math.round(delay)}`;
  for (const name of ["Timeout", "Interval"]) {
    intercept(globalThis, `set${name}`, (proceed, [handler, given]) => {
      const [id, delay] = [proceed(), Math.max(Number(given) || 0, 0)];
      if (delay <= SHORT) add(id, kindOf(handler, delay), delay, name === "Interval", delay >= 1);
      return id;
    });
    intercept(globalThis, `clear${name}`, (proceed, [id]) => {
      forget(id);
      return proceed();
    });
  }
  // The other ways of going on a little later count as timers.
  intercept(globalThis, "requestAnimationFrame", (proceed, [handler]) => {
    const id = proceed();
    add({}, kindOf(handler, -1), FRAME, false, false);
    return id;
  });
  intercept(globalThis.Scheduler?.prototype, "postTask", (proceed, [handler, options]) => {
    const [task, delay] = [proceed(), options?.delay];
    if (delay > 0 && delay <= SHORT) add({}, kindOf(handler, delay), delay, false);
    return task;
  });
  /** Counts as a timer until one of these events comes, which it may never do. */
  const expectEvent = (/** @type {EventTarget} */ target, /** @type {string[]} */ ...types) => {
    const id = {};
    add(id, types.join(), SHORT, false, false);
    if (pending.has(id))
      for (const type of types) target.addEventListener(type, () => forget(id), { once: true });
    return target;
  };
  intercept(globalThis.Worker?.prototype, "postMessage", (proceed, _, worker) => {
    proceed();
    expectEvent(worker, "message");
  });
  intercept(globalThis.IDBFactory?.prototype, "open", (proceed) =>
    expectEvent(proceed(), "success", "error"),
  );
  intercept(globalThis.IDBDatabase?.prototype, "transaction", (proceed) =>
    expectEvent(proceed(), "complete", "abort"),
  );
  const noteInput = () => {
    lastInput = now();
  };
  for (const type of ["pointerover", "pointerdown", "keydown", "input"]) listen(type, noteInput);

  // The answer is yes if the event is cancelled.
  listen("cdptest-timers", (event) => {
    const within = /** @type {CustomEvent<number?>} */ (event).detail;
    for (const { due, holdsBack } of pending.values())
      if (within === null || (holdsBack && due <= now() + within)) return event.preventDefault();
  });
}
