// Says which part of an element the boxes around it cut off, and scrolls as a person can.

/** @typedef {{left: number, right: number, top: number, bottom: number}} Edges */

const AXES = /** @type {const} */ ([
  { start: "left", end: "right", overflow: "overflowX", offset: "scrollLeft", size: "scrollWidth" },
  { start: "top", end: "bottom", overflow: "overflowY", offset: "scrollTop", size: "scrollHeight" },
]);
const TOP_LAYER = ":modal, :popover-open, :fullscreen";

/**
 * An element and those around it, as far as they can cut it off or make it transparent.
 * @param {Element} element
 */
function paintAncestry(element) {
  const around = ancestry(element);
  const raised = around.findIndex((each) => each.matches(TOP_LAYER));
  return raised < 0 ? around : around.slice(0, raised + 1);
}

/** @param {CSSStyleDeclaration} style */
function containsPaint(style) {
  return /paint|content|strict/.test(style.contain);
}

/** @param {CSSStyleDeclaration} style */
function holdsFixed(style) {
  const { transform, translate, rotate, scale, perspective, filter, backdropFilter } = style;
  const effects = [transform, translate, rotate, scale, perspective, filter, backdropFilter];
  return (
    effects.some((each) => each !== "none") ||
    containsPaint(style) ||
    /layout|transform|filter/.test(style.contain + style.willChange)
  );
}

/** The element whose `overflow` is the viewport's. */
function viewportOwner() {
  const root = document.documentElement;
  return getComputedStyle(root).overflow === "visible" ? (document.body ?? root) : root;
}

/**
 * The boxes that may cut off an element, innermost first, and whether it is fixed in the viewport.
 * A positioned element escapes those that are not its containing block.
 * @param {Element} element
 */
function clippersOf(element) {
  const notBoxes = /** @type {Element[]} */ ([document.documentElement, viewportOwner()]);
  const clippers = [];
  let { position } = getComputedStyle(element);
  for (const box of paintAncestry(element).slice(1)) {
    const style = getComputedStyle(box);
    const escapes =
      position === "fixed" || (position === "absolute" && style.position === "static");
    if (style.display === "contents" || (escapes && !holdsFixed(style))) continue;
    position = style.position;
    const canClip =
      box instanceof SVGElement
        ? box.matches("svg:not(svg svg)")
        : !/^(inline$|table-(row|header|footer))/.test(style.display);
    if (
      canClip &&
      !notBoxes.includes(box) &&
      (style.overflow !== "visible" || containsPaint(style))
    )
      clippers.push({ box, style });
  }
  return { clippers, isFixed: position === "fixed" };
}

/** @param {string} overflow */
function isScrollable(overflow) {
  return overflow === "auto" || overflow === "scroll";
}

/**
 * A box without its border.
 * @param {Element} box
 * @returns {Edges}
 */
function paddingEdges(box) {
  const { x, y, width, height } = box.getBoundingClientRect();
  const { offsetWidth, offsetHeight } = /** @type {HTMLElement} */ (box);
  if (!offsetWidth || !offsetHeight)
    return { left: x, right: x + width, top: y, bottom: y + height };
  const [across, down] = [width / offsetWidth, height / offsetHeight];
  const [left, top] = [x + box.clientLeft * across, y + box.clientTop * down];
  return {
    left,
    top,
    right: left + box.clientWidth * across,
    bottom: top + box.clientHeight * down,
  };
}

/**
 * Cuts `edges` down to what the boxes around an element leave of it.
 * @param {Element} element
 * @param {Edges} edges
 * @param {boolean} mayScroll whether to leave what a person could scroll to
 * @returns {Edges & {by?: Element, isFixed: boolean}} `by` is the box that leaves nothing
 */
function clip(element, { left, right, top, bottom }, mayScroll) {
  const { clippers, isFixed } = clippersOf(element);
  const part = { left, right, top, bottom, isFixed };
  for (const { box, style } of clippers) {
    const limit = paddingEdges(box);
    for (const { start, end, overflow, size } of AXES) {
      if (style[overflow] === "visible" && !containsPaint(style)) continue;
      // What lies before the start of the content cannot be scrolled to.
      const isInRange = part[end] > limit[end] - box[size] - 1;
      const isFree = mayScroll && isScrollable(style[overflow]) && isInRange;
      part[start] = isFree ? limit[start] : Math.max(part[start], limit[start]);
      part[end] = isFree ? limit[end] : Math.min(part[end], limit[end]);
      if (part[end] - part[start] < 0.01) return { ...part, by: box };
    }
  }
  return part;
}

/**
 * Scrolls an element into view, but moves no box that a person cannot scroll.
 * @param {Element} element
 * @param {ScrollLogicalPosition} block
 */
function scrollToShow(element, block) {
  keepingLocked(element, () =>
    element.scrollIntoView({ block, inline: block, behavior: "instant" }),
  );
}

/**
 * Scrolls, and then puts back the boxes around an element that have no scroll bar.
 * @param {Element} element
 * @param {() => void} scroll
 */
function keepingLocked(element, scroll) {
  const page = { box: document.scrollingElement, style: getComputedStyle(viewportOwner()) };
  const locked = [...clippersOf(element).clippers, page].flatMap(({ box, style }) =>
    AXES.filter(({ overflow }) => /hidden|clip/.test(style[overflow])).map(({ start, offset }) => ({
      box,
      place: { [start]: box?.[offset] },
    })),
  );
  scroll();
  for (const { box, place } of locked) box?.scrollTo({ ...place, behavior: "instant" });
}

/**
 * Some pages scroll a box themselves, when the wheel turns over it. This turns it towards an
 * element that the box cuts off, for as long as that moves the element.
 * @param {Element} element
 * @param {Edges} edges the element's
 * @param {Element} box
 */
function turnWheelTowards(element, edges, box) {
  const limit = paddingEdges(box);
  const [deltaX, deltaY] = AXES.map(({ start, end }) =>
    edges[start] < limit[end] && edges[end] > limit[start]
      ? 0
      : (edges[start] + edges[end] - limit[start] - limit[end]) / 2,
  );
  const place = `${deltaX} ${deltaY}`;
  if (limit.bottom <= limit.top || limit.right <= limit.left || wheeled.get(element) === place)
    return;
  wheeled.set(element, place);
  const [clientX, clientY] = [(limit.left + limit.right) / 2, (limit.top + limit.bottom) / 2];
  const turn = {
    deltaX,
    deltaY,
    clientX,
    clientY,
    bubbles: true,
    cancelable: true,
    composed: true,
  };
  const inner = ancestry(element).find((each) => ancestry(each)[1] === box) ?? box;
  inner.dispatchEvent(new WheelEvent("wheel", turn));
}

/** @type {WeakMap<Element, string>} How far off each was when the wheel last turned for it. */
const wheeled = new WeakMap();
