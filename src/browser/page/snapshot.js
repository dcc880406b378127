// Prints the role tree. Each line starts with a locator, quoted as a script needs it.

const WITHOUT_MEANING = ["", "generic", "none", "rowgroup"];

/** @param {string} locator */
function asWord(locator) {
  return /[\s'$]/.test(locator) ? `'${locator.replaceAll("'", "''")}'` : locator;
}

/** @param {Element} element */
function statesOf(element) {
  const level = element.getAttribute("aria-level") ?? element.localName.match(/^h(\d)$/)?.[1];
  const isTyped =
    isTextField(element) && !NOT_TEXT.includes(element.type) && element.type !== "password";
  const states = [
    level && `level=${level}`,
    element.matches(":disabled, [aria-disabled=true]") && "disabled",
    element.matches("input:checked, [aria-checked=true]") && "checked",
    element.matches("option:checked, [aria-selected=true]") && "selected",
    element.matches("[aria-expanded=true], details[open]") && "expanded",
    element.matches("[aria-expanded=false]") && "collapsed",
    isTyped && element.value && `value=${collapse(element.value)}`,
  ];
  return states.map((state) => (state ? ` [${state}]` : "")).join("");
}

/**
 * The locator that names an element in the tree, if it has a place there.
 * @param {Element} element
 */
function locatorOf(element) {
  if (element.matches("iframe")) return element.id ? `iframe#${CSS.escape(element.id)}` : "iframe";
  const { computedRole } = accessible(element);
  if (WITHOUT_MEANING.includes(computedRole) || inputType(element) === "file") {
    const label = labelTextsOf(element).find(Boolean);
    return label && `label=${label}`;
  }
  const name = collapse(accessible(element).computedName);
  return name ? `${computedRole}=${name}` : `role=${computedRole}`;
}

/** @typedef {{element: Element, depth: number, locator: string, states: string}} TreeNode */

/** @param {Element} root */
function treeNodes(root) {
  const modal = openModal();
  /** @type {TreeNode[]} */
  const lines = [];
  const visit = (
    /** @type {Element} */ element,
    /** @type {number} */ depth,
    /** @type {string} */ said,
  ) => {
    if (!isRendered(element) || element.matches("[aria-hidden=true]")) return;
    const isShown = isExposed(element, modal);
    const locator = isShown && locatorOf(element);
    if (locator) lines.push({ element, depth, locator, states: statesOf(element) });
    const innerDepth = locator ? depth + 1 : depth;
    let innerSaid = locator ? locator.replace(/^role=.*|^[^=]*=/, "") : said;
    const children = element.matches("textarea, iframe") ? [] : drawnChildren(element);
    const firstText = children.find((node) => node instanceof Text && node.data.trim());
    const text = collapse((firstText?.parentElement ?? firstText)?.textContent ?? "");
    // Text that is part of a name or a text above it is not said twice.
    if (isShown && !innerSaid.includes(text) && !element.matches("label")) {
      lines.push({ element, depth: innerDepth, locator: `text=${text}`, states: "" });
      innerSaid = text;
    }
    for (const child of children) if (child instanceof Element) visit(child, innerDepth, innerSaid);
  };
  visit(root, 0, "");

  const alike = Map.groupBy(lines, (line) => line.locator);
  for (const [locator, equals] of alike) {
    if (equals.length === 1 || locator.startsWith("role=")) continue;
    for (const [index, line] of equals.entries()) line.locator += ` >> nth=${index}`;
  }
  return lines;
}

/** @param {TreeNode} node */
function treeLine({ depth, locator, states }) {
  return `${"  ".repeat(depth)}- ${asWord(locator)}${states}`;
}

/** @param {Element} root */
function snapshot(root) {
  return treeNodes(root).map(treeLine).join("\n") || "(empty)";
}
