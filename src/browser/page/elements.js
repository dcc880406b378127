// Says what an element is. The files that world.rs names are joined into one scope.

/** Ends a call with something other than a value. */
class Setback {
  /**
   * @param {"stuck" | "refused" | "ambiguous" | "misuse"} kind only "stuck" is worth waiting out
   * @param {string} reason
   * @param {{wanted: string, offered: () => string[]}} [missing] for suggesting other locators
   */
  constructor(kind, reason, missing) {
    this.kind = kind;
    this.reason = reason;
    this.missing = missing;
  }
}

/**
 * The elements inside some scopes: their descendants, open shadow roots and slotted content.
 * @param {ParentNode[]} scopes
 */
function inside(scopes) {
  /** @type {Set<Element>} */
  const found = new Set();
  const add = (/** @type {Element} */ element) => {
    if (found.has(element)) return;
    found.add(element);
    addContent(element);
  };
  const addContent = (/** @type {ParentNode} */ parent) => {
    if (parent instanceof Element && parent.shadowRoot) addContent(parent.shadowRoot);
    if (parent instanceof HTMLSlotElement) parent.assignedElements().forEach(add);
    for (let child = parent.firstElementChild; child; child = child.nextElementSibling) add(child);
  };
  scopes.forEach(addContent);
  return [...found];
}

/** The document, and its open shadow roots. */
function allRoots() {
  return [document, ...inside([document]).flatMap((each) => each.shadowRoot ?? [])];
}

/**
 * Text as a person reads it: a no-break or thin space is a space, and a soft hyphen or a
 * zero-width space is nothing.
 * @param {string} text
 */
function asRead(text) {
  return text
    .replace(/[\u00a0\u2000-\u200a\u202f]/g, " ")
    .replace(/[\u00ad\u200b\u2060\ufeff]/g, "");
}

/** @param {string | null} text */
function collapse(text) {
  return asRead(text ?? "")
    .replace(/\s+/g, " ")
    .trim();
}

/**
 * What gives an element its place on the page. With `display: contents`, that is its content.
 * @param {Element} element
 */
function extent(element) {
  if (getComputedStyle(element).display !== "contents") return element;
  const content = new Range();
  content.selectNodeContents(element.shadowRoot ?? element);
  return content;
}

/**
 * The picture that an area of an image map lies on. Any other element stands for itself.
 * @param {Element} element
 */
function drawnAs(element) {
  const map = element instanceof HTMLAreaElement && element.closest("map");
  if (!map) return element;
  const root = /** @type {ParentNode} */ (element.getRootNode());
  return root.querySelector(`img[usemap="#${CSS.escape(map.name || map.id)}"]`) ?? element;
}

/**
 * An element's bounding box. Chrome leaves a shape's stroke out of it, and gives an area none.
 * @param {Element} element
 */
function boundsOf(element) {
  const box = extent(drawnAs(element)).getBoundingClientRect();
  if (element instanceof HTMLAreaElement) return boundsOfArea(element, box);
  const isThin = element instanceof SVGGraphicsElement && box.width > 0 !== box.height > 0;
  if (!isThin) return box;
  const isStroked = (/** @type {Element} */ each) => getComputedStyle(each).stroke !== "none";
  const edge = [element, ...inside([element])].some(isStroked) ? 0.5 : 0;
  return new DOMRect(box.x - edge, box.y - edge, box.width + 2 * edge, box.height + 2 * edge);
}

/**
 * @param {HTMLAreaElement} area
 * @param {DOMRect} picture
 */
function boundsOfArea({ shape, coords }, picture) {
  const numbers = coords.match(/-?[\d.]+/g)?.map(Number) ?? [];
  if (numbers.length < 3) return picture;
  const [x, y, radius] = numbers;
  const corners = /^circ/i.test(shape) ? [x - radius, y - radius, x + radius, y + radius] : numbers;
  const [xs, ys] = [0, 1].map((axis) => corners.filter((_, at) => at % 2 === axis));
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  const [width, height] = [Math.max(...xs) - left, Math.max(...ys) - top];
  return new DOMRect(picture.x + left, picture.y + top, width, height);
}

/**
 * Whether it takes up room on the page. visibility.js says whether a person sees it there.
 * @param {Element} element
 */
function hasBox(element) {
  const { width, height } = boundsOf(element);
  return (
    width > 0 &&
    height > 0 &&
    isRendered(element) &&
    getComputedStyle(element).visibility === "visible"
  );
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

/**
 * Whether it is displayed, be it through its children or as an option of a closed list.
 * @param {Element} element
 */
function isRendered(element) {
  const hasOwnBox = (/** @type {Element} */ each) =>
    getComputedStyle(each).display !== "contents" && !each.matches("select :not([hidden])");
  if (drawnAs(element).checkVisibility()) return true;
  return ancestry(element).find(hasOwnBox)?.checkVisibility() ?? false;
}

/**
 * Whether assistive technology is told of it, given the modal dialog that is open.
 * @param {Element} element
 * @param {Element | undefined} modal
 */
function isExposed(element, modal) {
  const around = ancestry(element);
  if (around.some((each) => each.matches("[aria-hidden=true], [inert]"))) return false;
  if (modal && !around.includes(modal)) return false;
  return isRendered(element) && getComputedStyle(element).visibility === "visible";
}

/** What has the focus, inside open shadow roots and frames of the same origin. */
function focusedElement() {
  let focused = document.activeElement;
  for (;;) {
    const inner =
      focused?.shadowRoot ?? /** @type {HTMLIFrameElement?} */ (focused)?.contentDocument;
    if (!inner?.activeElement) return focused;
    focused = inner.activeElement;
  }
}

function openModal() {
  const dialogs = inside([document]).filter(
    (each) => each.localName === "dialog" && each.matches(":modal"),
  );
  // The focus is always in the one on top.
  return dialogs.findLast((each) => each.matches(":focus-within")) ?? dialogs.at(-1);
}

/**
 * @param {Element} element
 * @returns {element is HTMLInputElement | HTMLTextAreaElement}
 */
function isTextField(element) {
  return element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
}

const BOXES = "input:is([type=checkbox], [type=radio])";

/** @param {Element} element */
function labelsOf(element) {
  const { labels } = /** @type {HTMLInputElement} */ (element);
  return labels instanceof NodeList ? [...labels] : [];
}

/**
 * @param {Element} element
 * @returns {Node[]}
 */
function drawnChildren(element) {
  const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  return assigned.length > 0 ? assigned : [...(element.shadowRoot ?? element).childNodes];
}

/**
 * `innerText`, which by itself sees neither into shadow roots nor through slots.
 * @param {Element} root
 * @param {(Element | Text)[]} leftOut
 */
function renderedText(root, leftOut = []) {
  const isComposed = (/** @type {Element} */ each) =>
    each.shadowRoot || each instanceof HTMLSlotElement;
  const holders = leftOut.map((each) =>
    each instanceof Text ? (each.parentElement ?? root) : each,
  );
  const composed = new Set(
    [...[root, ...inside([root])].filter(isComposed), ...holders].flatMap(ancestry),
  );
  const unread = new Set(leftOut);
  /** @returns {string} */
  const textOf = (/** @type {Element} */ element) => {
    if (!isRendered(element) || unread.has(element)) return "";
    if (!composed.has(element)) {
      // biome-ignore lint/performance/useDomNodeTextContent: the rendered text is what is asked for
      return element instanceof HTMLElement ? element.innerText : (element.textContent ?? "");
    }
    const isShown = getComputedStyle(element).visibility === "visible";
    const parts = drawnChildren(element).map((node) => {
      if (!(node instanceof Element))
        return node instanceof Text && isShown && !unread.has(node)
          ? node.data.replace(/\s+/g, " ")
          : "";
      const { display } = getComputedStyle(node);
      if (node.localName === "br") return "\n";
      if (display === "table-cell") return `${textOf(node).trim()}\t`;
      return /^(inline|contents|none)/.test(display) ? textOf(node) : `\n${textOf(node)}\n`;
    });
    return parts
      .join("")
      .replace(/\s*\n\s*/g, "\n")
      .replace(/ +/g, " ")
      .replace(/\t /g, "\t");
  };
  return asRead(textOf(root)).trim();
}

/** @param {Element} element */
function isTransformed(element) {
  return getComputedStyle(element).textTransform !== "none";
}

/**
 * The rendered text, with what `text-transform` has changed spelled as in the markup.
 * @param {Element} root
 * @param {(Element | Text)[]} leftOut
 */
function textAsWritten(root, leftOut) {
  const drawn = renderedText(root, leftOut);
  const all = [root, ...inside([root])].filter((each) => isTransformed(each) && isRendered(each));
  const nodes = all.flatMap(drawnChildren).filter((node) => node instanceof Text);
  return nodes.reduce((text, { data }) => {
    const written = collapse(data);
    const capitalized = written.replace(/(?<![\p{L}'’])\p{L}/gu, (first) => first.toUpperCase());
    const spellings = written ? [written.toUpperCase(), written.toLowerCase(), capitalized] : [];
    return spellings.reduce((text, each) => text.replaceAll(each, () => written), text);
  }, drawn);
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
