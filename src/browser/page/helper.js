// What helper.rs calls.

/** @typedef {Record<string, (end: number, ...args: any[]) => unknown>} Calls each gets the time at which it must give up */

/** @type {Calls} */
const calls = {
  ...settlingCalls,
  ...actionCalls,
  ...readCalls,
  ...roleCalls,
  ...pictureCalls,
  ...outlineCalls,
  ...steadyCalls,
  ...vicinityCalls,
};

const helper = {
  /** @type {Element | null} The element that was last aimed at, or the frame that was led into. */
  prepared: null,
  listForRoles,

  /**
   * @param {string} name
   * @param {number} budget in milliseconds
   * @param {unknown[]} args
   */
  async run(name, budget, args) {
    // Only a call about a locator can be repeated.
    if (Object(args[0]).parts)
      Object.assign(told, { areUsed: false, renewableUntil: performance.now() + budget });
    try {
      return { value: (await calls[name](performance.now() + budget, ...args)) ?? null };
    } catch (error) {
      if (error instanceof StaleRoles) return "stale";
      if (error instanceof IntoFrame) {
        helper.prepared = error.frame;
        // A lazy frame would read as empty.
        if (error.frame.matches("[loading=lazy]")) error.frame.setAttribute("loading", "eager");
        // A frame that is off screen gets no animation frames. Inside another, that cannot be told.
        if (name === "aim" && (window !== top || !aimPoint(error.frame))) {
          scrollToShow(error.frame, "nearest");
        }
        return { frame: error.used };
      }
      if (!(error instanceof Setback)) throw error;
      const { kind, reason, missing } = error;
      return {
        [kind]:
          kind === "stuck"
            ? { reason, wanted: missing?.wanted, offered: missing?.offered() ?? [] }
            : reason,
      };
    } finally {
      if (Object(args[0]).parts) told.renewableUntil = 0;
    }
  },
};
