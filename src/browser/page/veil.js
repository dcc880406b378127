// Keeps from the page what taking a picture does to it, in the page's own world. To draw what lies
// outside the viewport, it must be scrolled, or Chrome shrinks it to one pixel for a moment.
// steady.js draws the veil before that, and lifts it when all is as it was.

function prepareVeil() {
  let isVeiled = false;
  /** @type {Set<() => void>} Each tells an observer what has really changed meanwhile. */
  const catchUps = new Set();
  /** @type {WeakMap<Element, Set<string>>} The properties whose last transition began veiled. */
  const stirred = new WeakMap();

  const swallow = (/** @type {Event} */ event) => {
    if (isVeiled && event.isTrusted) event.stopImmediatePropagation();
  };
  const crossings = ["over", "out", "enter", "leave", "move"];
  const types = [
    ...["resize", "scroll", "scrollend", "focus", "blur", "focusin", "focusout"],
    ...["transitionrun", "transitionstart", "transitioncancel"],
    ...crossings.flatMap((each) => [`mouse${each}`, `pointer${each}`]),
  ];
  listen("transitionrun", ({ target, propertyName }) => {
    if (isVeiled) stirred.set(target, (stirred.get(target) ?? new Set()).add(propertyName));
    else stirred.get(target)?.delete(propertyName);
  });
  // A page may be waiting for the end of any transition but one that has only run back a little.
  listen("transitionend", (event) => {
    if (!stirred.get(event.target)?.has(event.propertyName)) return;
    const durations = getComputedStyle(event.target, event.pseudoElement).transitionDuration;
    const shortest = Math.min(...durations.split(",").map(Number.parseFloat));
    if (event.elapsedTime < shortest - 0.001) event.stopImmediatePropagation();
  });
  for (const type of types) listen(type, swallow);
  for (const type of ["resize", "scroll", "scrollend"])
    visualViewport?.addEventListener(type, swallow);
  intercept(globalThis, "matchMedia", (proceed) => {
    const query = proceed();
    query.addEventListener("change", swallow);
    return query;
  });

  /**
   * @param {string} name of a kind of observer
   * @param {(entry: any, observer: any) => string} stateOf what it has been told, by an entry
   */
  function holdBack(name, stateOf) {
    const original = Reflect.get(globalThis, name);
    const held = new Proxy(original, {
      construct(_, [callback, ...rest], newTarget) {
        /** @type {WeakMap<Element, string>} */
        const told = new WeakMap();
        /** @type {Map<Element, {target: Element}>} */
        const latest = new Map();
        const tell = (/** @type {{target: Element}[]} */ entries) => {
          for (const entry of entries) {
            if (isVeiled) latest.set(entry.target, entry);
            else told.set(entry.target, stateOf(entry, observer));
          }
          if (isVeiled) catchUps.add(catchUp);
          else if (entries.length > 0) callback.call(observer, entries, observer);
        };
        const catchUp = () => {
          const entries = [...latest.values()];
          latest.clear();
          tell(entries.filter((entry) => told.get(entry.target) !== stateOf(entry, observer)));
        };
        const first = typeof callback === "function" ? tell : callback;
        /** @type {object} */
        const observer = Reflect.construct(original, [first, ...rest], newTarget);
        return observer;
      },
    });
    original.prototype.constructor = held;
    Reflect.set(globalThis, name, held);
  }
  holdBack("ResizeObserver", ({ contentRect, borderBoxSize: [box] }) =>
    [contentRect.width, contentRect.height, box?.inlineSize, box?.blockSize].join(),
  );
  holdBack("IntersectionObserver", ({ isIntersecting, intersectionRatio }, { thresholds }) => {
    const passed = thresholds.filter((/** @type {number} */ each) => each <= intersectionRatio);
    return `${isIntersecting} ${passed.length}`;
  });

  listen("cdptest-veil", (event) => {
    isVeiled = /** @type {CustomEvent<boolean>} */ (event).detail;
    if (isVeiled) return;
    for (const catchUp of catchUps) queueMicrotask(catchUp);
    catchUps.clear();
  });
}
