// The `snapshot` of the main.cdp dialect, whose roles and names follow simple rules of their own.

const TAG_ROLES = Object.fromEntries(
  `a:link button:button select:combobox textarea:textbox option:option img:img nav:navigation main:main
   article:article section:region aside:complementary header:banner footer:contentinfo form:form ul:list ol:list
   li:listitem table:table tr:row td:cell th:columnheader dialog:dialog h1:heading h2:heading h3:heading h4:heading
   h5:heading h6:heading`
    .split(/\s+/)
    .map((pair) => pair.split(":")),
);
/** @type {Record<string, string>} */
const INPUT_ROLES = {
  button: "button",
  submit: "button",
  reset: "button",
  checkbox: "checkbox",
  radio: "radio",
  range: "slider",
  number: "spinbutton",
  search: "searchbox",
};
const CONTROL =
  /^(button|link|textbox|searchbox|checkbox|radio|switch|combobox|listbox|option|slider|spinbutton|tab|treeitem|menuitem.*)$/;
const LANDMARK =
  /^(heading|cell|gridcell|columnheader|rowheader|listitem|article|region|main|navigation)$/;

/** @param {Element} element */
function plainRole(element) {
  const byTag =
    element instanceof HTMLInputElement
      ? (INPUT_ROLES[element.type] ?? "textbox")
      : TAG_ROLES[element.localName];
  return element.getAttribute("role") || byTag || "";
}

/** @param {Element} element */
function plainName(element) {
  const names = [
    element.getAttribute("aria-label"),
    element.ariaLabelledByElements?.map((each) => each.textContent).join(" "),
    labelsOf(element).find((label) => label.hasAttribute("for"))?.textContent,
    /^(button|link)$/.test(plainRole(element)) ? textsOf(element)[0] : "",
    ...["placeholder", "alt", "title"].map((name) => element.getAttribute(name)),
  ];
  return names.map((name) => collapse(name ?? "")).find(Boolean) ?? "";
}

/** @param {Element} element */
function isInOutline(element) {
  return (
    isRendered(element) &&
    getComputedStyle(element).visibility === "visible" &&
    !element.closest("[aria-hidden=true]")
  );
}

/**
 * What a ref chooses among.
 * @param {string} role
 * @param {string} name
 */
function namesakes(role, name) {
  return inside([document]).filter(
    (each) => plainRole(each) === role && plainName(each) === name && isInOutline(each),
  );
}

/** @param {Element} element */
function plainStates(element) {
  const aria = (/** @type {string} */ name) => element.getAttribute(`aria-${name}`);
  const isBox = element instanceof HTMLInputElement && /^(checkbox|radio)$/.test(element.type);
  const checked = isBox ? (element.indeterminate ? "mixed" : element.checked) : aria("checked");
  const level = aria("level") ?? element.localName.match(/^h(\d)$/)?.[1];
  return [
    level && `level=${level}`,
    element.matches(":disabled, [aria-disabled=true]") && "disabled",
    checked !== null && `checked=${checked}`,
    aria("expanded") && (aria("expanded") === "true" ? "expanded" : "collapsed"),
    element.matches("option:checked, [aria-selected=true]") && "selected",
  ];
}

/** @type {Calls} */
const outlineCalls = {
  outline(
    _,
    /** @type {{interactive: boolean, compact: boolean, depth: number, selector: string}} */ options,
  ) {
    const key = (/** @type {Element} */ each) => `${plainRole(each)} ${plainName(each)}`;
    const equals = Map.groupBy(
      inside([document]).filter((each) => plainRole(each) && isInOutline(each)),
      key,
    );
    /** @type {[string, string, number][]} */
    const refs = [];
    /** @returns {string[][]} the lines of each node at this level */
    const visit = (/** @type {Element} */ element, /** @type {number} */ depth) => {
      if (!isInOutline(element) || (options.depth > 0 && depth > options.depth)) return [];
      const [role, name] = [plainRole(element), plainName(element)];
      const isControl = CONTROL.test(role);
      const isShown = isControl || (role && !options.interactive && (name || !options.compact));
      let line = `- ${role}${name && ` "${name}"`}`;
      if (isShown && (isControl || (name && LANDMARK.test(role)))) {
        const all = equals.get(key(element)) ?? [];
        line += ` [ref=e${refs.push([role, name, all.indexOf(element)])}]`;
        if (all.length > 1) line += ` [nth=${all.indexOf(element)}]`;
      }
      const children = drawnChildren(element).flatMap((child) =>
        child instanceof Element ? visit(child, depth + (isShown ? 1 : 0)) : [],
      );
      if (!isShown && children.length < 2) return children;
      const states = plainStates(element).map((state) => (state ? ` [${state}]` : ""));
      return [
        [
          isShown ? line + states.join("") : "- group",
          ...children.flat().map((each) => `  ${each}`),
        ],
      ];
    };
    const root = (options.selector && byCss(options.selector, [document])[0]) || document.body;
    return [(root ? visit(root, 1) : []).flat().join("\n") || "(empty)", refs];
  },
};
