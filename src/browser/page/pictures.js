// Measures what is to be pictured, and covers what is not to be seen.

/** What makes an element a plain grey box, whatever it holds. */
const COVER = {
  filter: "contrast(0)",
  background: "gray",
  color: "transparent",
  "clip-path": "inset(0)",
  "border-radius": "0",
  transition: "none",
};

/**
 * @param {Locator[]} locators
 * @returns {() => void} undoes it
 */
function cover(locators) {
  /** @type {Map<Element, string | null>} */
  const before = new Map();
  const force = (/** @type {Element} */ element, /** @type {Record<string, string>} */ style) => {
    if (!(element instanceof HTMLElement || element instanceof SVGElement)) return;
    if (!before.has(element))
      before.set(element, element.hasAttribute("style") ? element.style.cssText : null);
    for (const [name, value] of Object.entries(style))
      element.style.setProperty(name, value, "important");
  };
  const covered = locators.flatMap((locator) => findAll(locator, false));
  for (const element of covered) force(element, COVER);
  for (const element of inside(covered))
    force(element, { visibility: "hidden", transition: "none" });
  return () => {
    for (const [element, style] of before) {
      /** @type {HTMLElement} */ (element).style.cssText = style ?? "";
      // Reading it first makes Chrome write the attribute, which it would otherwise do later.
      if (style === null && element.getAttribute("style") !== null)
        element.removeAttribute("style");
    }
  };
}

let uncover = () => {};

/** @type {Calls} */
const pictureCalls = {
  async box(end, /** @type {Locator} */ locator) {
    const element = await persist(end, () => visible(locator));
    element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
    return extent(element).getBoundingClientRect().toJSON();
  },

  async boxThroughFrame(_, /** @type {DOMRect} */ { x, y, width, height }) {
    // A cross-site frame's wish to be scrolled to arrives a little later.
    const frame = helper.prepared ?? document.documentElement;
    await staysInPlace(frame);
    const [start, end] = [
      fromFrame(frame, { x, y }),
      fromFrame(frame, { x: x + width, y: y + height }),
    ];
    return { ...start, width: end.x - start.x, height: end.y - start.y };
  },

  measure(_, /** @type {Locator[]} */ covered) {
    const page = document.scrollingElement ?? document.documentElement;
    const width = Math.max(page?.scrollWidth ?? 0, innerWidth);
    const height = Math.max(page?.scrollHeight ?? 0, innerHeight);
    uncover = cover(covered);
    return {
      page: { x: 0, y: 0, width, height },
      viewport: { x: scrollX, y: scrollY, width: innerWidth, height: innerHeight },
      density: devicePixelRatio,
    };
  },

  uncover: () => uncover(),
};
