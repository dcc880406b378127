// Tells what is around the element that a failing script was after. vicinity.rs calls it.

/**
 * The CSS selectors that name an element by itself.
 * @param {Element} element
 */
function selectorsOf(element) {
  const id = element.getAttribute("id");
  const testId = element.getAttribute("data-testid");
  const classes = [...element.classList].map((name) => `.${name}`);
  return [id && `#${id}`, testId && `testid=${testId}`, ...classes].filter((each) => each !== null);
}

/**
 * The names and value of each field that is filled in. A password goes by that name.
 * @param {Element[]} elements
 */
function filledFields(elements) {
  const filled = elements.filter(isTextField).filter((field) => field.value);
  return filled
    .filter((field) => !NOT_TEXT.includes(field.type))
    .map((field) => [
      [
        holdsPassword(field) ? "password" : "",
        field.name,
        field.id,
        field.autocomplete,
        ...labelTextsOf(field),
      ],
      field.value,
    ]);
}

/**
 * @param {Node} node
 * @returns {string[]}
 */
function textsIn(node) {
  if (node instanceof Text) return node.data.trim() ? [node.data] : [];
  const isText = node instanceof Element && !node.matches("script, style");
  return isText ? drawnChildren(node).flatMap(textsIn) : [];
}

/**
 * The matches of as many of a locator's parts as match anything.
 * @param {Locator} locator
 * @returns {{found: Element[], used: number}}
 */
function longestMatch({ text, parts }) {
  for (let used = parts.length; used > 0; used--) {
    try {
      const found = findAll({ text, parts: parts.slice(0, used) }, false);
      if (found.length > 0) return { found, used };
    } catch (error) {
      if (!(error instanceof Setback)) throw error;
    }
  }
  return { found: [], used: 0 };
}

/**
 * A field that has kept its form from being sent, which nothing else would show.
 * @param {Element} element
 */
function refusalOf(element) {
  if (!isTextField(element) || !element.matches(":user-invalid")) return "";
  const reasons = /** @type {(keyof ValidityState)[]} */ (Object.keys(ValidityState.prototype));
  return ` [invalid: ${reasons.filter((reason) => element.validity[reason]).join(", ")}]`;
}

/** @type {Calls} */
const vicinityCalls = {
  locators() {
    const named = treeNodes(document.documentElement).map((node) => node.locator);
    const all = new Set([...named, ...inside([document]).flatMap(selectorsOf)]);
    return [...all].filter((each) => each && each.length < 120);
  },

  vicinity(_, /** @type {Locator} */ locator) {
    const { found, used } = longestMatch(locator);
    const nodes = treeNodes(document.documentElement);
    const lines = new Map(nodes.map(({ element }, line) => /** @type {const} */ ([element, line])));
    const elements = inside([document]);
    // An element that has no line stands where the one before it does.
    let last = 0;
    for (const element of elements) {
      last = lines.get(element) ?? last;
      lines.set(element, last);
    }
    const [first] = found;
    const part = locator.parts[used];
    /** @type {Map<string, number>} */
    const offered = new Map();
    if (part) {
      for (const element of elements.toReversed())
        for (const each of selectorsOf(element)) offered.set(each, lines.get(element) ?? 0);
      for (const [line, node] of nodes.entries()) offered.set(node.locator, line);
    }
    const count = found.length > 1 ? `${found.length} elements, first ` : "";
    const path = first && ancestry(first).slice(0, 3).map(describe).join(" in ");
    const hidden = first && !isVisible(first) ? `, ${whyHidden(first)}` : "";
    const outcome = part ? "matches nothing" : `is ${count}${path}${hidden}`;
    return {
      tree: nodes.map((node) => treeLine(node) + refusalOf(node.element)),
      focus: first && nodes.length > 0 ? lines.get(first) : null,
      target: locator.parts.length > 0 ? `\`${locator.text}\` ${outcome}` : null,
      fields: filledFields(elements),
      texts: textsIn(document.documentElement),
      missing: part && [
        part.kind === "css" ? part.value : `${part.role ?? part.kind}=${part.value ?? ""}`,
        [...offered].filter(([each]) => each && each.length < 120),
      ],
    };
  },
};
