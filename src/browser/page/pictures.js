// Measures what is to be pictured, and covers what is not to be seen.

/** What makes an element a plain grey box, whatever it holds. */
const COVER = {
  filter: "contrast(0)",
  backgroundColor: "rgb(128, 128, 128)",
  backgroundClip: "border-box",
  clipPath: "inset(0px)",
  borderRadius: "0px",
};

/**
 * An animation changes the style without changing the document.
 * @param {Element} element
 * @param {Record<string, string>} style as it is computed
 * @returns {() => void} undoes it
 */
function restyle(element, style) {
  const animation = element.animate([style, style], { fill: "forwards" });
  const computed = getComputedStyle(element);
  // Only the element's own style outranks a rule that is `!important`.
  const outranked = Object.keys(style).filter(
    (name) => Reflect.get(computed, name) !== style[name],
  );
  const own = /** @type {HTMLElement} */ (element).style;
  if (outranked.length === 0 || !own) return () => animation.cancel();
  const before = element.hasAttribute("style") ? own.cssText : null;
  own.setProperty("transition", "none", "important");
  for (const name of outranked) {
    const property = name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
    own.setProperty(property, style[name], "important");
  }
  return () => {
    animation.cancel();
    own.cssText = before ?? "";
    // Reading it first makes Chrome write the attribute, which it would otherwise do later.
    if (before === null && element.getAttribute("style") !== null) element.removeAttribute("style");
  };
}

/**
 * @param {Locator[]} locators
 * @returns {(() => void)[]} what undoes it
 */
function cover(locators) {
  const covered = locators.flatMap((locator) => findAll(locator, false));
  // Unlike `visibility`, this leaves the focus and the pointer where they are.
  const hidden = inside(covered).map((element) => restyle(element, { opacity: "0" }));
  const grey = covered.map((element) => {
    // Without one box of its own, it may have letters that reach beyond its background.
    const isOneBox = element.getClientRects().length === 1;
    return restyle(element, isOneBox ? COVER : { ...COVER, color: "rgba(0, 0, 0, 0)" });
  });
  return [...hidden, ...grey];
}

/**
 * Whether a scrolling or clipping parent may cut off a part of an element's box.
 * @param {Element} element
 * @param {DOMRect} whole
 */
function mayBeCut(element, whole) {
  const root = document.documentElement;
  const clips = (/** @type {Element} */ each) => getComputedStyle(each).overflow !== "visible";
  return ancestry(element).some((parent) => {
    // The body's overflow is the viewport's, unless the root has one of its own.
    const isViewport = parent === root || (parent === document.body && !clips(root));
    if (parent === element || isViewport || !clips(parent)) return false;
    const { left, top, right, bottom } = parent.getBoundingClientRect();
    return whole.left < left || whole.top < top || whole.right > right || whole.bottom > bottom;
  });
}

/**
 * The part of an element's box that no scrolling or clipping parent cuts off.
 * @param {Element} element
 * @param {DOMRect} whole
 * @returns {Promise<DOMRectReadOnly>}
 */
async function unclipped(element, whole) {
  if (!mayBeCut(element, whole)) return whole;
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
  return { texts, observer, isOn: false, sawTransition: false };
}

const watchers = [watcher(), watcher()];

/** @param {AnimationEvent} event */
function noteTransition({ pseudoElement }) {
  if (!pseudoElement.startsWith("::view-transition")) return;
  for (const each of watchers) each.sawTransition ||= each.isOn;
}

/** @type {Calls} */
const pictureCalls = {
  /** The element's box, if nothing need be scrolled to show it. */
  async boxInView(end, /** @type {Locator} */ locator) {
    const element = await persist(end, () => visible(locator));
    const whole = extent(element).getBoundingClientRect();
    const fits =
      whole.left >= 0 && whole.top >= 0 && whole.right <= innerWidth && whole.bottom <= innerHeight;
    return fits && window === top && !mayBeCut(element, whole) ? whole.toJSON() : null;
  },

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
    releases = releases.concat(cover(covered));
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
    const { texts, observer, sawTransition } = watchers[which];
    Object.assign(watchers[which], { isOn: goesOn, sawTransition: false });
    addEventListener("animationstart", noteTransition, true);
    const text = [...texts].join("\n");
    texts.clear();
    const attributeFilter = ["class", "style", "hidden", "open"];
    const changes = { subtree: true, childList: true, characterData: true, attributeFilter };
    if (goesOn) for (const root of allRoots()) observer.observe(root, changes);
    else observer.disconnect();
    return [text, sawTransition || isInTransition()];
  },
};
