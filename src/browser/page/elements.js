// Finds elements and says what they are. This file, actionable.js and helper.js are joined
// into one scope.

/** Ends a call with something other than a value. */
class Setback {
  /**
   * @param {"stuck" | "refused" | "misuse"} kind only "stuck" is worth waiting out
   * @param {string} reason
   */
  constructor(kind, reason) {
    this.kind = kind;
    this.reason = reason;
  }
}

/**
 * A root, then the open shadow roots below it.
 * @param {Document | ShadowRoot} root
 * @returns {Generator<Document | ShadowRoot>}
 */
function* roots(root = document) {
  yield root;
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
  while (walker.nextNode()) {
    const { shadowRoot } = /** @type {Element} */ (walker.currentNode);
    if (shadowRoot) yield* roots(shadowRoot);
  }
}

/** @param {string} selector */
function requireValid(selector) {
  try {
    document.createDocumentFragment().querySelector(selector);
  } catch {
    throw new Setback("misuse", `\`${selector}\` is not a valid CSS selector`);
  }
}

/** @param {string} selector */
function findFirst(selector) {
  requireValid(selector);
  for (const root of roots()) {
    const element = root.querySelector(selector);
    if (element) return element;
  }
  return null;
}

/** @param {string} selector */
function countAll(selector) {
  requireValid(selector);
  return [...roots()].reduce((count, root) => count + root.querySelectorAll(selector).length, 0);
}

/** @param {string} selector */
function existing(selector) {
  const element = findFirst(selector);
  if (!element) throw new Setback("stuck", `nothing matches \`${selector}\``);
  return element;
}

/** @param {Element} element */
function isVisible(element) {
  const { width, height } = element.getBoundingClientRect();
  return width > 0 && height > 0 && element.checkVisibility({ visibilityProperty: true });
}

/** @param {string} selector */
function visible(selector) {
  const element = existing(selector);
  if (!isVisible(element)) throw new Setback("stuck", `\`${selector}\` is not visible`);
  return element;
}

/**
 * An element and those that it is drawn inside, through slots and shadow roots.
 * @param {Element} element
 * @returns {Element[]}
 */
function ancestry(element) {
  const parent = element.assignedSlot ?? element.parentNode;
  const outer = parent instanceof ShadowRoot ? parent.host : parent;
  return outer instanceof Element ? [element, ...ancestry(outer)] : [element];
}

/** @param {Element} element */
function renderedText(element) {
  const box = ancestry(element).find((each) => getComputedStyle(each).display !== "contents");
  if (!box?.checkVisibility()) return "";
  // biome-ignore lint/performance/useDomNodeTextContent: the rendered text is what is asked for
  return (element instanceof HTMLElement ? element.innerText : (element.textContent ?? "")).trim();
}

/**
 * Names an element without its text: a cut there could leave half a secret.
 * @param {EventTarget | null | undefined} element
 */
function describe(element) {
  if (!(element instanceof Element)) return "the page";
  const id = element.getAttribute("id");
  const classes = [...element.classList].slice(0, 3).map((name) => `.${name}`);
  return `<${element.localName}${id ? `#${id}` : ""}${classes.join("")}>`;
}
