// Finds the elements that a locator stands for. locator.rs parses it.

/**
 * @typedef {object} Part
 * @property {"css" | "xpath" | "role" | "label" | "text" | "placeholder" | "testid" | "nth" | "ref"} kind
 * @property {string} value null for a role of any name
 * @property {string} role
 * @property {number} index
 * @typedef {{text: string, parts: Part[]}} Locator
 */

/** Ends a call whose locator goes on inside a frame. */
class IntoFrame {
  /**
   * @param {Element[]} found the frame, and the other matches
   * @param {number} used how many parts led to it
   */
  constructor([frame, ...others], used) {
    this.frame = frame;
    this.others = others;
    this.used = used;
  }
}

/** @param {Element} element */
function textsOf(element) {
  if (element.closest("head, script, style, noscript")) return [];
  if (element.matches("input:is([type=button], [type=submit], [type=reset])")) {
    return [collapse(element.getAttribute("value"))];
  }
  return [collapse(element.textContent)];
}

/**
 * A label's text, without that of a list or text area inside it.
 * @param {Node} node
 * @returns {string}
 */
function labelText(node) {
  if (node instanceof Text) return node.data;
  if (!(node instanceof Element) || node.matches("select, textarea, script, style")) return "";
  return drawnChildren(node).map(labelText).join("");
}

/** @param {Element} element */
function labelTextsOf(element) {
  const named = element.hasAttribute("aria-labelledby")
    ? (element.ariaLabelledByElements ?? [])
    : [];
  const texts = [
    named.map(labelText).join(" "),
    element.getAttribute("aria-label"),
    ...labelsOf(element).map(labelText),
  ];
  return texts.map(collapse);
}

/** @type {Partial<Record<Part["kind"], (element: Element) => string[]>>} The names that each kind knows an element by. */
const NAMES = {
  label: labelTextsOf,
  text: textsOf,
  placeholder: (element) => [collapse(element.getAttribute("placeholder"))],
  testid: (element) => [collapse(element.getAttribute("data-testid"))],
};

/**
 * @param {string} selector
 * @param {ParentNode[]} scopes
 * @returns {Element[]}
 */
function byCss(selector, scopes) {
  const direct = new Set(scopes.flatMap((scope) => [...scope.querySelectorAll(selector)]));
  const elements = inside(scopes);
  // In `my-card button`, the space may stand for a shadow boundary.
  const steps = selector.match(/(?:\[[^\]]*\]|\([^)]*\)|\s*[>+~,]\s*|[^\s[(])+/g) ?? [];
  const mayCross =
    steps.length > 1 && !selector.includes(",") && elements.some((each) => each.shadowRoot);
  let crossed = /** @type {Element[]} */ ([]);
  try {
    if (mayCross)
      crossed = steps
        .slice(1)
        .reduce((found, step) => byCss(step, found), byCss(steps[0] ?? "", scopes));
  } catch {
    // It was split where it should not be, inside quotes or nested brackets.
  }
  for (const element of crossed) direct.add(element);
  return elements.filter((each) => direct.has(each) || each.matches(selector));
}

/**
 * @param {string} path
 * @param {ParentNode} scope
 */
function byXpath(path, scope) {
  const relative = scope instanceof Element && path.startsWith("/") ? `.${path}` : path;
  const result = document.evaluate(relative, scope, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
  const nodes = Array.from({ length: result.snapshotLength }, (_, index) =>
    result.snapshotItem(index),
  );
  return nodes.filter((node) => node instanceof Element);
}

/**
 * The elements that have a name. Under `text-transform`, it may be spelled as drawn or as written.
 * @param {Element[]} elements
 * @param {(element: Element) => string[]} namesOf
 * @param {string} name
 * @param {boolean} wantsAll whether the other spelling counts beside an exact match
 */
function named(elements, namesOf, name, wantsAll) {
  const wanted = collapse(name);
  const capitals = wanted.toUpperCase();
  const isAlike = (/** @type {string} */ each) =>
    each.length <= capitals.length && each.toUpperCase() === capitals;
  const alike = elements.filter((each) => namesOf(each).some(isAlike));
  const exact = alike.filter((each) => namesOf(each).includes(wanted));
  const isRespelled = (/** @type {Element} */ each) => {
    const sources = [...withLabels(each), ...(each.ariaLabelledByElements ?? [])];
    return [...sources, ...inside(sources)].some(isTransformed);
  };
  if (exact.length > 0 && !wantsAll) return exact;
  return alike.filter((each) => exact.includes(each) || isRespelled(each));
}

/**
 * @param {Part} part
 * @param {ParentNode[]} scopes
 * @param {boolean} byEye
 */
function byRole({ role, value }, scopes, byEye) {
  const roleOf = (/** @type {Element} */ each) => {
    const { computedRole } = accessible(each);
    return byEye && (!computedRole || computedRole === "none") ? plainRole(each) : computedRole;
  };
  const found = inside(scopes).filter((each) => roleOf(each) === role);
  const modal = found.length > 0 ? openModal() : undefined;
  // Chrome names nothing that it keeps from screen readers.
  const namesOf = (/** @type {Element} */ each) =>
    byEye && !isExposed(each, modal)
      ? [collapse(accessible(each).computedName), plainName(each), ...shownNames(each)]
      : [collapse(accessible(each).computedName)];
  const matches = value === null ? found : named(found, namesOf, value, byEye);
  return matches.filter((each) => isExposed(each, modal) || (byEye && !isAbsent(each)));
}

/**
 * What a person might call an element.
 * @param {Element} element
 */
function shownNames(element) {
  const pictures = inside([element]).map((each) => each.getAttribute("alt") ?? each.ariaLabel);
  const texts = [renderedText(element), pictures.filter(Boolean).join(" ")];
  return [...texts.map(collapse), ...textsOf(element), ...labelTextsOf(element)];
}

/**
 * @param {Part} part
 * @param {ParentNode[]} scopes
 * @param {boolean} byEye
 * @returns {Element[]}
 */
function matchPart(part, scopes, byEye) {
  const { kind, value, role, index } = part;
  if (kind === "nth") return [scopes.at(index)].filter((each) => each instanceof Element);
  if (kind === "ref") return namesakes(role, value).slice(index, index + 1);
  if (kind === "css" || kind === "xpath") {
    try {
      // An empty fragment shows a mistake even where there is nothing to search.
      if (kind === "xpath") document.createExpression(value);
      else document.createDocumentFragment().querySelector(value);
      return kind === "css"
        ? byCss(value, scopes)
        : [...new Set(scopes.flatMap((scope) => byXpath(value, scope)))];
    } catch {
      throw new Setback(
        "misuse",
        `\`${value}\` is not a valid ${kind === "css" ? "CSS selector" : "XPath for elements"}`,
      );
    }
  }
  if (kind === "role") return byRole(part, scopes, byEye);
  const namesOf = NAMES[kind] ?? (() => []);
  if (kind === "testid") return inside(scopes).filter((each) => namesOf(each).includes(value));
  const found = named(inside(scopes), namesOf, value, byEye);
  // Of an element and a component or box around it, the inner one is meant.
  const outer = new Set(found.flatMap((each) => ancestry(each).slice(1)));
  return found.filter((each) => !outer.has(each));
}

/** @param {Part} part */
function isByName({ kind, value }) {
  return kind in NAMES || (kind === "role" && value !== null);
}

/**
 * The locators of a part's kind that the page does offer.
 * @param {Part} part
 * @param {ParentNode[]} scopes
 */
function offered({ kind, role }, scopes) {
  const modal = openModal();
  const withRole = (/** @type {Element} */ element) => {
    const { computedRole } = accessible(element);
    const isLikely =
      computedRole === role || element.matches("a, button, input, select, textarea, [role]");
    return isLikely && computedRole && isExposed(element, modal)
      ? [`${computedRole}=${collapse(accessible(element).computedName)}`]
      : [];
  };
  const all = inside(scopes).flatMap(
    (each) => NAMES[kind]?.(each).map((name) => `${kind}=${name}`) ?? withRole(each),
  );
  // Long names are left out whole, since a cut could leave half a secret.
  return [...new Set(all)]
    .filter((each) => !each.endsWith("=") && each.length < 120)
    .slice(0, 5000);
}

/**
 * @param {Locator} locator
 * @param {boolean} wantsOne whether a name must be unique, and a match must exist
 * @param {boolean} byEye whether a role also finds what is on screen but kept from screen readers
 * @returns {Element[]}
 */
function findAll({ text, parts }, wantsOne, byEye = false) {
  let found = /** @type {Element[]} */ ([]);
  parts.forEach((part, position) => {
    const scopes = position === 0 ? [document] : found;
    if (part.kind !== "nth" && found[0]?.matches("iframe, frame"))
      throw new IntoFrame(found, position);
    found = matchPart(part, scopes, byEye);
    if (wantsOne && found.length === 0) {
      const wanted = `${part.role ?? part.kind}=${part.value}`;
      const missing = isByName(part) ? { wanted, offered: () => offered(part, scopes) } : undefined;
      throw new Setback("stuck", `nothing matches \`${text}\``, missing);
    }
    if (wantsOne && found.length > 1 && isByName(part) && parts[position + 1]?.kind !== "nth") {
      const listed = found
        .slice(0, 10)
        .map(
          (each, index) => `nth=${index}: ${ancestry(each).slice(0, 3).map(describe).join(" in ")}`,
        );
      const advice = "put a scope before it, or ` >> nth=N` after it";
      throw new Setback(
        "ambiguous",
        `\`${text}\` matches ${found.length} elements; ${advice}\n${listed.join("\n")}`,
      );
    }
  });
  return found;
}

/**
 * The element that a locator stands for.
 * @param {Locator} locator
 * @returns {Element}
 */
function existing(locator) {
  if (locator.parts.length === 0) return document.documentElement;
  const [{ kind, value }, ...rest] = locator.parts;
  let first = null;
  try {
    // The common case needs no walk through the whole page.
    if (kind === "css" && rest.length === 0) first = document.querySelector(value);
  } catch {
    // `findAll` names the mistake.
  }
  return first ?? findAll(locator, true)[0];
}

/** @param {Locator} locator */
function visible(locator) {
  const element = existing(locator);
  if (!hasBox(element)) throw new Setback("stuck", `\`${locator.text}\` is not visible`);
  return element;
}
