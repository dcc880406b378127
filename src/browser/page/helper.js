// The calls that helper.rs makes. Each gets the time at which it must give up.

const MOUSE_EVENTS = ["pointerdown", "mousedown", "pointerup", "mouseup", "click"];
const KEY_EVENTS = ["keydown", "keypress", "beforeinput", "keyup"];
const PICKERS = ["color", "date", "datetime-local", "month", "range", "time", "week"];
const BUTTONS = ["button", "checkbox", "image", "radio", "reset", "submit"];

/**
 * Waits for the document to change. Values, styles and shadow roots change without notice, so
 * it also returns after a short while.
 */
async function nextChange() {
  await new Promise((resolve) => {
    const wake = () => {
      observer.disconnect();
      resolve(clearTimeout(timer));
    };
    const observer = new MutationObserver(wake);
    const timer = setTimeout(wake, 40);
    observer.observe(document, {
      subtree: true,
      childList: true,
      attributes: true,
      characterData: true,
    });
  });
  // An observer is called in the middle of the page's update.
  await nextTask();
}

/**
 * Repeats an attempt until it is no longer stuck, or the time is up.
 * @template T
 * @param {number} end
 * @param {() => T | Promise<T>} attempt
 * @returns {Promise<T>}
 */
async function persist(end, attempt) {
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof Setback) || error.kind !== "stuck" || performance.now() >= end)
        throw error;
    }
    await nextChange();
  }
}

/** @type {Record<string, (selector: string) => string>} */
const readers = {
  text: (selector) => renderedText(existing(selector)),
  html: (selector) => existing(selector).innerHTML,
  count: (selector) => String(countAll(selector)),
  title: () => document.title,
  url: () => location.href,
  value(selector) {
    const element = existing(selector);
    if (
      isTextField(element) ||
      element instanceof HTMLSelectElement ||
      element instanceof HTMLOutputElement
    )
      return element.value;
    if (element instanceof HTMLElement && element.isContentEditable) return renderedText(element);
    throw new Setback("misuse", `${describe(element)} has no value; read it with \`text\``);
  },
};

/**
 * Sets a field that a person would use a picker for.
 * @param {HTMLInputElement} input
 * @param {string} text
 */
function pick(input, text) {
  const before = input.value;
  input.value = text;
  if (input.value.toLowerCase() !== text.toLowerCase()) {
    input.value = before;
    throw new Setback("refused", `a field of type ${input.type} does not take \`${text}\``);
  }
  input.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  input.dispatchEvent(new Event("change", { bubbles: true }));
}

/**
 * Focuses an element, with its text selected or the caret at its end.
 * @param {Element} element
 * @param {boolean} selectAll
 * @returns {Element} what has the focus: for part of an editable text, the whole
 */
function focusFor(element, selectAll) {
  const editable = ancestry(element).findLast(
    (each) => each instanceof HTMLElement && each.isContentEditable,
  );
  const focused = isTextField(element) ? element : (editable ?? element);
  const hadFocus = focused.matches(":focus");
  if (focused instanceof HTMLElement || focused instanceof SVGElement)
    focused.focus({ preventScroll: true });
  if (!focused.matches(":focus") || (hadFocus && !selectAll && !isTextField(element)))
    return focused;
  if (isTextField(element)) element.select();
  else if (editable) getSelection()?.selectAllChildren(element);
  // Email and number fields have no selection range to set, but their caret can be moved.
  if (!selectAll && (editable || isTextField(element)))
    getSelection()?.modify("move", "forward", "documentboundary");
  return focused;
}

/**
 * Makes each match a plain grey box, whatever it holds.
 * @param {string[]} selectors
 * @returns {() => void} undoes it
 */
function cover(selectors) {
  selectors.forEach(requireValid);
  const sheet = new CSSStyleSheet();
  // An important rule in a layer wins over the page's important ones, however specific.
  const matches = `:is(${selectors.join(",")})`;
  sheet.replaceSync(`@layer {
    ${matches} {
      filter: contrast(0) !important; background: gray !important; color: transparent !important;
      clip-path: inset(0) !important; border-radius: 0 !important; transition: none !important;
    }
    ${matches} * { visibility: hidden !important; transition: none !important; }
  }`);
  const covered = [...roots()];
  for (const root of covered) root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];
  return () => {
    for (const root of covered)
      root.adoptedStyleSheets = root.adoptedStyleSheets.filter((each) => each !== sheet);
  };
}

/** @type {string | undefined} */
let lastReading;
/** @type {() => Landing} */
let endGuard = () => "landed";
let uncover = () => {};

/** @type {Record<string, (end: number, ...args: any[]) => unknown>} */
const calls = {
  turn: () => nextTask(),
  frame: () => nextTask().then(nextFrame).then(nextTask),

  read: (
    end,
    /** @type {string} */ kind,
    /** @type {string} */ selector,
    /** @type {boolean} */ awaitChange,
  ) =>
    persist(end, () => {
      const previous = lastReading;
      lastReading = readers[kind](selector);
      if (awaitChange && lastReading === previous && performance.now() < end)
        throw new Setback("stuck", "");
      return lastReading;
    }),

  visibility: (end, /** @type {string} */ selector, /** @type {boolean} */ wanted) =>
    persist(end, () => {
      const element = wanted ? visible(selector) : findFirst(selector);
      if (!wanted && element && isVisible(element))
        throw new Setback("stuck", `\`${selector}\` is still visible`);
    }),

  async prepareClick(end, /** @type {string} */ selector) {
    const { element, point } = await persist(end, () => actionable(selector, false));
    const isForElement = (/** @type {EventTarget[]} */ path) =>
      path.includes(element.isConnected ? element : (findFirst(selector) ?? element));
    endGuard = guard(
      isForElement,
      MOUSE_EVENTS,
      topmostAt(point)?.matches("iframe, frame, object, embed") ?? false,
    );
    return point;
  },

  prepareTyping: (
    end,
    /** @type {string} */ selector,
    /** @type {string} */ text,
    /** @type {"replace" | "append"} */ typing,
  ) =>
    persist(end, async () => {
      const typeOf = (/** @type {Element} */ element) =>
        element instanceof HTMLInputElement ? element.type : "";
      // Pages hide their file inputs behind buttons of their own.
      helper.prepared = existing(selector);
      if (typeOf(helper.prepared) === "file" && typing === "append") return "file";

      const { element } = await actionable(selector, true);
      const type = typeOf(element);
      if (isTextField(element) && element.readOnly)
        throw new Setback("stuck", `\`${selector}\` is read-only`);
      if (typing === "replace") {
        const takesText = isTextField(element)
          ? type !== "file" && !BUTTONS.includes(type)
          : element instanceof HTMLElement && element.isContentEditable;
        if (!takesText)
          throw new Setback("misuse", `${describe(element)} is not a field that takes text`);
        if (type === "number" && Number.isNaN(Number(text)))
          throw new Setback("refused", `a number field does not take \`${text}\``);
        if (element instanceof HTMLInputElement && PICKERS.includes(type)) {
          element.focus();
          pick(element, text);
          return "picker";
        }
      }
      const focused = focusFor(element, typing === "replace");
      if (!focused.matches("body, :focus, iframe"))
        throw new Setback("stuck", `\`${selector}\` does not keep the focus`);
      endGuard = guard((path) => path.includes(focused), KEY_EVENTS, focused.matches("iframe"));
      return type === "password" ? "password" : "text";
    }),

  async landing() {
    const landing = endGuard();
    await nextTask();
    return landing;
  },

  async measure(
    end,
    /** @type {string | null} */ selector,
    /** @type {number} */ padding,
    /** @type {string[]} */ covered,
  ) {
    const page = document.scrollingElement ?? document.documentElement;
    let area = {
      x: 0,
      y: 0,
      width: Math.max(page?.scrollWidth ?? 0, innerWidth),
      height: Math.max(page?.scrollHeight ?? 0, innerHeight),
    };
    if (selector !== null) {
      const element = await persist(end, () => visible(selector));
      element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
      const box = element.getBoundingClientRect();
      const [left, top] = [Math.round(box.left + scrollX), Math.round(box.top + scrollY)];
      const [x, y] = [Math.max(left - padding, 0), Math.max(top - padding, 0)];
      const size = (/** @type {number} */ length) => Math.max(Math.round(length) + padding, 1);
      area = { x, y, width: size(left - x + box.width), height: size(top - y + box.height) };
    }
    if (covered.length > 0) uncover = cover(covered);
    return { area, viewport: { x: scrollX, y: scrollY, width: innerWidth, height: innerHeight } };
  },

  uncover: () => uncover(),
};

const helper = {
  /** @type {Element | null} */
  prepared: null,

  /**
   * @param {string} name
   * @param {number} budget in milliseconds
   * @param {unknown[]} args
   */
  async run(name, budget, args) {
    try {
      return { value: (await calls[name](performance.now() + budget, ...args)) ?? null };
    } catch (error) {
      if (error instanceof Setback) return { [error.kind]: error.reason };
      throw error;
    }
  },
};
