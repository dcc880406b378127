/**
 * Runs in the page's own world. The first call replaces `Date` and the timers; each sets them.
 * @param {number} offset how far `Date` is ahead of the real time
 * @param {number | null} frozen where `Date` stands still, if it does
 * @param {number} advance how far to move the timers that are waiting
 */
function setClock(offset, frozen, advance) {
  const key = Symbol.for("cdptest.clock");
  if (!(key in globalThis)) Object.defineProperty(globalThis, key, { value: install() });
  const set = Reflect.get(globalThis, key);
  // emulation.rs waits for this.
  set.done = set(offset, frozen, advance);

  function install() {
    const real = {
      Date,
      setTimeout: setTimeout.bind(window),
      clearTimeout: clearTimeout.bind(window),
      elapsed: performance.now.bind(performance),
    };
    /** @type {{offset: number, frozen: number | null, skipped: number}} */
    const clock = { offset: 0, frozen: null, skipped: 0 };
    const now = () => clock.frozen ?? Math.round(real.Date.now() + clock.offset);
    const elapsed = () => real.elapsed() + clock.skipped;
    performance.now = elapsed;
    globalThis.Date = new Proxy(Date, {
      apply: () => new real.Date(now()).toString(),
      construct: (target, args, kind) =>
        Reflect.construct(target, args.length > 0 ? args : [now()], kind),
      get: (target, name) => (name === "now" ? now : Reflect.get(target, name)),
    });

    for (const name of ["format", "formatToParts"]) {
      const { get, value } =
        Object.getOwnPropertyDescriptor(Intl.DateTimeFormat.prototype, name) ?? {};
      Object.defineProperty(Intl.DateTimeFormat.prototype, name, {
        get() {
          return (date = now()) => (get?.call(this) ?? value).call(this, date);
        },
      });
    }
    const temporal = Reflect.get(globalThis, "Temporal");
    if (temporal) {
      const instant = () => temporal.Instant.fromEpochMilliseconds(now());
      const zoned = (zone = temporal.Now.timeZoneId()) => instant().toZonedDateTimeISO(zone);
      Object.assign(temporal.Now, { instant, zonedDateTimeISO: zoned });
      for (const kind of ["Date", "DateTime", "Time"]) {
        temporal.Now[`plain${kind}ISO`] = (/** @type {string} */ zone) =>
          zoned(zone)[`toPlain${kind}`]();
      }
    }

    /** @typedef {{due: number, period: number | null, run: () => void, handle: number}} Timer */
    /** @type {Map<number, Timer>} */
    const timers = new Map();
    const arm = (/** @type {number} */ id, /** @type {Timer} */ timer) => {
      real.clearTimeout(timer.handle);
      timer.handle = real.setTimeout(fire, timer.due - elapsed(), id, timer);
    };
    const fire = (/** @type {number} */ id, /** @type {Timer} */ timer) => {
      real.clearTimeout(timer.handle);
      if (timer.period === null) timers.delete(id);
      else arm(id, Object.assign(timer, { due: timer.due + timer.period }));
      try {
        timer.run();
      } catch (error) {
        reportError(error);
      }
    };
    for (const [name, repeats] of /** @type {const} */ ([
      ["setTimeout", false],
      ["setInterval", true],
    ])) {
      Reflect.set(
        window,
        name,
        (/** @type {TimerHandler} */ handler, delay = 0, /** @type {unknown[]} */ ...args) => {
          // With no delay at all, a timer that sets itself again would never let the time pass.
          const wait = Math.max(Number(delay) || 0, 1);
          const run = () =>
            typeof handler === "string" ? real.setTimeout(handler) : handler.apply(window, args);
          // A real timer's id is one that no other timer has.
          const id = real.setTimeout(() => {});
          const timer = { due: elapsed() + wait, period: repeats ? wait : null, run, handle: id };
          timers.set(id, timer);
          arm(id, timer);
          return id;
        },
      );
    }
    for (const name of ["clearTimeout", "clearInterval"]) {
      Reflect.set(window, name, (/** @type {number} */ id) => {
        real.clearTimeout(timers.get(id)?.handle ?? id);
        timers.delete(id);
      });
    }

    const turn = () =>
      new Promise((resolve) => {
        const { port1, port2 } = new MessageChannel();
        port1.onmessage = resolve;
        port2.postMessage(null);
      });
    return async (
      /** @type {number} */ offset,
      /** @type {number | null} */ frozen,
      /** @type {number} */ advance,
    ) => {
      const [start, skipped] = [elapsed(), clock.skipped];
      const moveTo = (/** @type {number} */ part) =>
        Object.assign(clock, {
          offset: offset - advance + part,
          frozen: frozen === null ? null : Math.round(frozen - advance + part),
          skipped: skipped + part,
        });
      // Each timer runs at its own time, in order, with those that it sets in turn.
      while (advance > 0) {
        const [next] = [...timers].sort(([, a], [, b]) => a.due - b.due);
        if (!next || next[1].due > start + advance) break;
        moveTo(Math.max(next[1].due - start, clock.skipped - skipped));
        fire(...next);
        // Lets the promises that it has resolved go on, and set their own timers.
        await turn();
      }
      moveTo(advance);
      // A document that is only starting has had no time to skip.
      if (!document.documentElement) clock.skipped = skipped;
      for (const [id, timer] of timers) arm(id, timer);
    };
  }
}
