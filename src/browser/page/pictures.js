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

/**
 * The part of an element's box that no scrolling or clipping parent cuts off.
 * @param {Element} element
 * @param {DOMRect} whole
 * @returns {Promise<DOMRectReadOnly>}
 */
async function unclipped(element, whole) {
  const mayCut = (/** @type {Element} */ parent) => {
    if (parent === document.documentElement || getComputedStyle(parent).overflow === "visible")
      return false;
    const { left, top, right, bottom } = parent.getBoundingClientRect();
    return whole.left < left || whole.top < top || whole.right > right || whole.bottom > bottom;
  };
  if (!ancestry(element).some((each) => each !== element && mayCut(each))) return whole;
  // Only Chrome knows which parents a positioned element escapes from.
  return new Promise((resolve) => {
    const options = { root: document, rootMargin: "100000px" };
    const observer = new IntersectionObserver(([{ intersectionRect: part }]) => {
      observer.disconnect();
      resolve(part.width && part.height ? part : whole);
    }, options);
    observer.observe(element);
  });
}

/** Gathers the text that comes into view: a secret may show for a moment between two looks. */
function watcher() {
  /** @type {Set<string>} */
  const texts = new Set();
  const observer = new MutationObserver((changes) => {
    const nodes = changes.flatMap(({ type, target, addedNodes }) =>
      type === "childList" ? [...addedNodes] : [target],
    );
    for (const node of new Set(nodes)) {
      const parent =
        node.parentNode instanceof ShadowRoot ? node.parentNode.host : node.parentElement;
      const element = node instanceof Element ? node : parent;
      if (!element || !isRendered(element)) continue;
      texts.add(node instanceof Element ? renderedText(node) : (node.textContent ?? ""));
    }
  });
  return { texts, observer };
}

const watchers = [watcher(), watcher()];

/** @type {Calls} */
const pictureCalls = {
  async box(end, /** @type {Locator} */ locator) {
    const element = await persist(end, () => visible(locator));
    element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
    const whole = extent(element).getBoundingClientRect();
    return [whole.toJSON(), (await unclipped(element, whole)).toJSON()];
  },

  async boxThroughFrame(_, /** @type {DOMRect} */ { x, y, width, height }) {
    // A cross-site frame's wish to be scrolled to arrives a little later.
    const frame = helper.prepared ?? document.documentElement;
    await staysInPlace(frame);
    const [start, end] = [
      fromFrame(frame, { x, y }),
      fromFrame(frame, { x: x + width, y: y + height }),
    ];
    const box = { ...start, width: end.x - start.x, height: end.y - start.y };
    return [box, (await unclipped(frame, frame.getBoundingClientRect())).toJSON()];
  },

  measure(_, /** @type {Locator[]} */ covered) {
    const page = document.scrollingElement ?? document.documentElement;
    const width = Math.max(page?.scrollWidth ?? 0, innerWidth);
    const height = Math.max(page?.scrollHeight ?? 0, innerHeight);
    // Where text runs from the right or upwards, the page overflows into negative places.
    const { direction, writingMode } = getComputedStyle(document.body ?? document.documentElement);
    const isVertical = writingMode !== "horizontal-tb";
    const fromRight = isVertical ? writingMode.endsWith("-rl") : direction === "rtl";
    const fromBottom = isVertical && (direction === "rtl") !== (writingMode === "sideways-lr");
    const [x, y] = [fromRight ? innerWidth - width : 0, fromBottom ? innerHeight - height : 0];
    releases.push(cover(covered));
    return {
      page: { x, y, width, height },
      viewport: { x: scrollX, y: scrollY, width: innerWidth, height: innerHeight },
      density: devicePixelRatio,
    };
  },

  partOfViewport(_, /** @type {Locator} */ locator) {
    const { x, y, width, height } = extent(visible(locator)).getBoundingClientRect();
    return {
      x: Math.round(x) / innerWidth,
      y: Math.round(y) / innerHeight,
      width: Math.round(width) / innerWidth,
      height: Math.round(height) / innerHeight,
    };
  },

  /** What Chrome draws over the page for the focused field: its open list, or why it is invalid. */
  overlay() {
    const field = /** @type {HTMLSelectElement?} */ (focusedElement());
    const isOpen = field?.localName === "select" && field.matches(":open");
    const labels = isOpen ? field.querySelectorAll("option, optgroup") : [];
    const texts = [...labels].map((each) => /** @type {HTMLOptionElement} */ (each).label);
    const text = isOpen ? texts.join("\n") : field?.validationMessage;
    if (typeof text !== "string" || !text || !document.activeElement) return null;
    const { top, height } = document.activeElement.getBoundingClientRect();
    const reach = isOpen ? 100_000 : 120 + text.length + 20 * text.split("\n").length;
    const y = scrollY + top - reach;
    return { text, around: { x: scrollX, y, width: innerWidth, height: height + 2 * reach } };
  },

  passingText(_, /** @type {number} */ which, /** @type {boolean} */ goesOn) {
    const { texts, observer } = watchers[which];
    const text = [...texts].join("\n");
    texts.clear();
    const attributeFilter = ["class", "style", "hidden", "open"];
    const changes = { subtree: true, childList: true, characterData: true, attributeFilter };
    if (goesOn) for (const root of allRoots()) observer.observe(root, changes);
    else observer.disconnect();
    return text;
  },
};
