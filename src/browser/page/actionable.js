// Decides when a person could act on an element, and guards the input that follows.

/** @typedef {{x: number, y: number}} Point */

/**
 * A wrapped link has several boxes, and perhaps nothing at the middle of them all.
 * @param {Element} element
 */
function firstBox(element) {
  const boxes = [...extent(element).getClientRects()];
  return boxes.find((box) => box.width > 0 && box.height > 0) ?? boundsOf(element);
}

/**
 * What the screen shows of the viewport. A phone shows only a part of a page that is too wide.
 * @returns {Edges}
 */
function screenEdges() {
  if (window !== top || !visualViewport)
    return { left: 0, top: 0, right: innerWidth, bottom: innerHeight };
  const { offsetLeft, offsetTop, width, height } = visualViewport;
  return {
    left: offsetLeft,
    top: offsetTop,
    right: offsetLeft + width,
    bottom: offsetTop + height,
  };
}

/**
 * Where input must go for a point of the viewport.
 * @param {Point} point
 */
function onScreen({ x, y }) {
  const { left, top } = screenEdges();
  return { x: x - left, y: y - top };
}

/**
 * The part of an element's first box that is on the screen.
 * @param {Element} element
 */
function shownPart(element) {
  const [box, screen] = [clip(drawnAs(element), firstBox(element), false), screenEdges()];
  const [left, right] = [Math.max(box.left, screen.left), Math.min(box.right, screen.right)];
  const [top, bottom] = [Math.max(box.top, screen.top), Math.min(box.bottom, screen.bottom)];
  const isShown = !box.by && left < right && top < bottom;
  return isShown ? new DOMRect(left, top, right - left, bottom - top) : null;
}

/**
 * The middle of the part that is on the screen.
 * @param {Element} element
 * @returns {Point | null}
 */
function aimPoint(element) {
  const part = shownPart(element);
  return part && { x: part.x + part.width / 2, y: part.y + part.height / 2 };
}

/**
 * A point of a shape that may have nothing at its middle: a ring, a curve, an area of an image map.
 * @param {Element} element
 * @param {(top: Element) => boolean} isAccepted
 */
function pointOnShape(element, isAccepted) {
  const [middle, part] = [aimPoint(element), shownPart(element)];
  const hits = (/** @type {Point} */ point) => {
    const top = topmostAt(point);
    return top !== null && isAccepted(top);
  };
  const isShaped =
    element instanceof SVGElement ||
    element instanceof HTMLAreaElement ||
    getComputedStyle(element).clipPath !== "none";
  if (!middle || !part || !isShaped || hits(middle)) return middle;
  const shares = [4, 3, 5, 2, 6, 1, 7, 0, 8].map((step) => (step + 0.5) / 9);
  const grid = shares.flatMap((across) =>
    shares.map((down) => ({ x: part.x + part.width * across, y: part.y + part.height * down })),
  );
  const shapes = [element, ...inside([element])].filter((it) => it instanceof SVGGeometryElement);
  const outlines = shapes
    .filter(hasBox)
    .slice(0, 10)
    .flatMap((shape) =>
      shares.map((share) => {
        const point = shape.getPointAtLength(shape.getTotalLength() * share);
        const { x, y } = point.matrixTransform(shape.getScreenCTM() ?? undefined);
        return { x, y };
      }),
    );
  return [...grid, ...outlines].find(hits) ?? middle;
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
 * Tries the wheel on a box that cuts an element off. Returns what is wrong until that has helped.
 * @param {Element} element
 * @param {Element} box
 */
function reachBehind(element, box) {
  turnWheelTowards(drawnAs(element), boundsOf(element), box);
  return `is cut off by ${describe(box)}, which a person cannot scroll`;
}

/**
 * Scrolls until the element is on top at a point, if some position allows that.
 * @param {Element} element
 * @param {() => Point | null} aim
 * @param {(top: Element) => boolean} isAccepted
 * @returns {{point: Point, scrolled: boolean} | string} or else what is wrong
 */
function expose(element, aim, isAccepted) {
  let problem = "";
  const shown = drawnAs(element);
  const { by } = clip(shown, boundsOf(element), true);
  if (by) return reachBehind(element, by);
  for (const block of /** @type {const} */ ([null, "center", "end", "start", "nearest", "point"])) {
    // A part of a tall frame or picture is reached by none of the usual positions.
    if (block === "point") {
      const { x, y } = aim() ?? boundsOf(element);
      const way = { left: x - innerWidth / 2, top: y - innerHeight / 2 };
      keepingLocked(shown, () => scrollBy({ ...way, behavior: "instant" }));
    } else if (block) scrollToShow(shown, block);
    const point = aim();
    const top = point && topmostAt(point);
    if (!point || !top) continue;
    if (isAccepted(top)) return { point, scrolled: block !== null };
    if (block === "center" || !problem) problem = `is covered by ${describe(top)}`;
  }
  return problem || "is outside the viewport, and no scrolling brings it in";
}

/**
 * An element, and what passes a click on to it.
 * @param {Element} element
 */
function withLabels(element) {
  return [element, ...labelsOf(element)];
}

/**
 * A caption that lets the mouse through to a shape beside it in the tree stands for that shape.
 * @param {Element} element
 */
function shapeUnder(element) {
  const group = element.closest("text")?.parentElement;
  const letsThrough = (/** @type {Element} */ it) => getComputedStyle(it).pointerEvents === "none";
  return group && letsThrough(element) && !letsThrough(group) && group.matches("g, a")
    ? group
    : null;
}

/**
 * The element and the point to act at, if it is visible, enabled, still and on top.
 * @param {Locator} locator
 * @param {Intent} intent
 */
async function actionable(locator, intent) {
  const stuck = (/** @type {string} */ reason) =>
    new Setback("stuck", `\`${locator.text}\` ${reason}`);
  const look = () => {
    const found = existing(locator);
    const element = shapeUnder(found) ?? found;
    const faces = facesOf(element).filter(hasBox);
    if (faces.length === 0) throw stuck("is not visible");
    if (intent !== "hover" && intent !== "drop" && !isEnabled(element)) throw stuck("is disabled");
    const isAccepted = (/** @type {Element} */ top) =>
      ancestry(top).some((each) => withLabels(element).includes(each)) ||
      (intent === "drop" && isDragged(top));
    let problem = "";
    for (const face of faces) {
      const exposed = expose(face, () => pointOnShape(face, isAccepted), isAccepted);
      if (typeof exposed !== "string") return { element, face, ...exposed };
      problem ||= exposed;
    }
    throw stuck(problem);
  };
  const before = look();
  await reactionTime(before.element);
  const still = await staysInPlace(before.face);
  const after = look();
  // An equal node in the same place is as good: some pages draw themselves anew in each frame.
  const isSamePlace = after.point.x === before.point.x && after.point.y === before.point.y;
  if (after.scrolled || !(after.face === before.face ? still : isSamePlace))
    throw stuck("is still moving");
  return after;
}

/** @type {Element | undefined} The element that the mouse was last pressed on. */
let pressed;

/** @param {Element} element */
function isDragged(element) {
  return pressed !== undefined && ancestry(element).includes(pressed);
}

/**
 * Maps a point of a frame's viewport to this document's.
 * @param {Element} frame
 * @param {Point} point
 */
function fromFrame(frame, { x, y }) {
  const box = frame.getBoundingClientRect();
  const style = getComputedStyle(frame);
  const scale =
    frame instanceof HTMLElement && frame.offsetWidth ? box.width / frame.offsetWidth : 1;
  return {
    x: box.x + scale * (frame.clientLeft + Number.parseFloat(style.paddingLeft) + x),
    y: box.y + scale * (frame.clientTop + Number.parseFloat(style.paddingTop) + y),
  };
}

/** @typedef {"landed" | "refused" | "unseen" | {swallowed: string} | {cut: number}} Landing */

/**
 * Whether a control has moved from under the mouse between press and release, and so gets no
 * click. The press does that when the field that it leaves shows a message.
 * @param {Event} event
 */
function hasDodged(event) {
  if (!(event instanceof PointerEvent) || event.type !== "pointerup") return false;
  if (!pressed?.closest("a[href], button, input, label, summary") || !hasBox(pressed)) return false;
  const { left, right, top, bottom } = pressed.getBoundingClientRect();
  return event.x < left || event.x > right || event.y < top || event.y > bottom;
}

/** @type {() => Landing} With no guard yet, this is the document that the input has led to. */
let endGuard = () => "landed";

/**
 * Lets the coming input through if its first event is for the element, and swallows all of it
 * otherwise, until `endGuard` is called.
 * @param {string[]} types
 * @param {(path: EventTarget[]) => boolean} isForElement
 * @param {boolean} goesIntoFrame whether the element is a frame, whose events are not seen here
 */
function guard(types, isForElement, goesIntoFrame) {
  endGuard();
  let hasClicked = false;
  /** @type {Landing} */
  let landing = "unseen";
  const stop = new AbortController();
  const inspect = (/** @type {Event} */ event) => {
    if (!event.isTrusted) return;
    const path = event.composedPath();
    hasClicked ||= event.type === "click";
    if (landing === "unseen") {
      // A release alone means that the press went to another frame.
      const isStart = !/^(pointerup|touchend|mouseup|click)$/.test(event.type);
      landing = isStart && isForElement(path) ? "landed" : { swallowed: describe(path[0]) };
    } else if (landing === "landed" && !isForElement(path) && !hasClicked && hasDodged(event)) {
      landing = { swallowed: describe(path[0]) };
    }
    if (landing === "landed") return;
    if (event.cancelable) event.preventDefault();
    event.stopImmediatePropagation();
  };
  for (const type of types) addEventListener(type, inspect, { capture: true, signal: stop.signal });
  endGuard = () => {
    stop.abort();
    return landing === "unseen" && goesIntoFrame ? "landed" : landing;
  };
}
