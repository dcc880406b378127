// Decides when a person could act on an element, and guards the input that follows.

/** @typedef {{x: number, y: number}} Point */

/** @returns {Promise<void>} */
function nextTask() {
  return new Promise((resolve) => setTimeout(resolve));
}

/** @returns {Promise<void>} */
function nextFrame() {
  return new Promise((resolve) => {
    // A page that is not being drawn gets no frames.
    const fallback = setTimeout(resolve, 1000);
    requestAnimationFrame(() => resolve(clearTimeout(fallback)));
  });
}

/**
 * A wrapped link has several boxes, and perhaps nothing at the middle of them all.
 * @param {Element} element
 */
function firstBox(element) {
  const boxes = [...element.getClientRects()];
  return boxes.find((box) => box.width > 0 && box.height > 0) ?? element.getBoundingClientRect();
}

/**
 * The middle of the part that lies in the viewport.
 * @param {Element} element
 * @returns {Point | null}
 */
function aimPoint(element) {
  const box = firstBox(element);
  const [left, right] = [Math.max(box.left, 0), Math.min(box.right, innerWidth)];
  const [top, bottom] = [Math.max(box.top, 0), Math.min(box.bottom, innerHeight)];
  return left < right && top < bottom ? { x: (left + right) / 2, y: (top + bottom) / 2 } : null;
}

/** @param {Point} point */
function topmostAt({ x, y }) {
  let element = document.elementFromPoint(x, y);
  while (element?.shadowRoot) {
    // Over slotted text, the first of these is the host itself.
    const host = element;
    const root = element.shadowRoot;
    const top = root.elementFromPoint(x, y);
    const inner =
      top === host ? root.elementsFromPoint(x, y).find((each) => root.contains(each)) : top;
    if (!inner || !root.contains(inner)) break;
    element = inner;
  }
  return element;
}

/** @param {Element} element */
function isEnabled(element) {
  const disabled = ":is(button, input, select, textarea, option):disabled, [aria-disabled=true]";
  return !ancestry(element).some((each) => each.matches(disabled));
}

/**
 * Whether the element's middle stays where it is. One that only pulses does.
 * @param {Element} element
 */
async function staysInPlace(element) {
  const middle = () => {
    const box = firstBox(element);
    return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
  };
  // An animation does not move anything in the frame in which it starts, or in the next.
  const isAnimated = () =>
    ancestry(element).some((each) =>
      each.getAnimations().some((animation) => animation.playState === "running"),
    );
  const start = middle();
  for (let frames = isAnimated() ? 3 : 1; frames > 0; frames--) {
    await nextFrame();
    const now = middle();
    if (Math.hypot(now.x - start.x, now.y - start.y) > 0.05) return false;
  }
  return true;
}

/**
 * Scrolls until the element is on top at its aim point, if some position allows that.
 * @param {Element} element
 * @param {Element[]} accepted what may be on top: the element, and perhaps its labels
 * @returns {{point: Point, scrolled: boolean} | string} or else what is wrong
 */
function expose(element, accepted) {
  let problem = "is outside the viewport";
  for (const block of /** @type {const} */ ([null, "center", "end", "start"])) {
    if (block) element.scrollIntoView({ block, inline: block, behavior: "instant" });
    const point = aimPoint(element);
    const top = point && topmostAt(point);
    if (!point || !top) continue;
    if (ancestry(top).some((each) => accepted.includes(each)))
      return { point, scrolled: block !== null };
    if (block === "center") problem = `is covered by ${describe(top)}`;
  }
  element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  return problem;
}

/**
 * The element and the point to act at, if it is visible, enabled, still and on top.
 * @param {string} selector
 * @param {boolean} throughLabels whether its own label may lie over it
 */
async function actionable(selector, throughLabels) {
  const stuck = (/** @type {string} */ reason) => new Setback("stuck", `\`${selector}\` ${reason}`);
  const look = () => {
    const element = visible(selector);
    if (!isEnabled(element)) throw stuck("is disabled");
    const labels = throughLabels && isTextField(element) ? (element.labels ?? []) : [];
    const exposed = expose(element, [element, ...labels]);
    if (typeof exposed === "string") throw stuck(exposed);
    return { element, ...exposed };
  };
  const before = look();
  const still = await staysInPlace(before.element);
  const after = look();
  // An equal node in the same place is as good: some pages draw themselves anew in each frame.
  const replacedInPlace =
    after.element !== before.element &&
    after.point.x === before.point.x &&
    after.point.y === before.point.y;
  if (after.scrolled || !(replacedInPlace || (still && after.element === before.element)))
    throw stuck("is still moving");
  return after;
}

/**
 * @param {Element} element
 * @returns {element is HTMLInputElement | HTMLTextAreaElement}
 */
function isTextField(element) {
  return element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
}

/** @typedef {"landed" | "unseen" | {swallowed: string}} Landing */

/**
 * Lets the coming input through if its first event is for the element, and swallows all of it
 * otherwise.
 * @param {(path: EventTarget[]) => boolean} isForElement
 * @param {string[]} types
 * @param {boolean} goesIntoFrame whether the input is for a frame, whose events are not seen here
 * @returns {() => Landing} ends the guard
 */
function guard(isForElement, types, goesIntoFrame) {
  /** @type {Landing} */
  let landing = "unseen";
  const stop = new AbortController();
  const inspect = (/** @type {Event} */ event) => {
    if (!event.isTrusted) return;
    if (landing === "unseen") {
      const path = event.composedPath();
      landing = isForElement(path) ? "landed" : { swallowed: describe(path[0]) };
    }
    if (landing === "landed") return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  for (const type of types) addEventListener(type, inspect, { capture: true, signal: stop.signal });
  return () => {
    stop.abort();
    return landing === "unseen" && goesIntoFrame ? "landed" : landing;
  };
}
