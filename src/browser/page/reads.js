// The calls behind reads and waits.

/** @type {Record<string, (locator: Locator, name: string) => string>} */
const readers = {
  text: (locator) => renderedText(existing(locator)),
  html: (locator) => existing(locator).innerHTML,
  outerhtml: (locator) => existing(locator).outerHTML,
  innertext(locator) {
    const element = existing(locator);
    const isSimple = element instanceof HTMLElement && !element.shadowRoot && isRendered(element);
    // biome-ignore lint/performance/useDomNodeTextContent: the rendered text is what is asked for
    return isSimple ? element.innerText : renderedText(element);
  },
  appearance(locator) {
    const [element] = findAll(locator, false);
    if (!element) return "absent";
    if (!isVisible(element)) return whyHidden(element).slice(2);
    return getComputedStyle(element).opacity === "0" ? "of opacity 0" : "visible";
  },
  count: (locator) => String(findAll(locator, false).length),
  snapshot: (locator) => snapshot(existing(locator)),
  title: () => document.title,
  url: () => location.href,
  attr(locator, name) {
    const value = existing(locator).getAttribute(name);
    if (value === null)
      throw new Setback("stuck", `\`${locator.text}\` has no attribute \`${name}\``);
    return value;
  },
  value(locator) {
    const element = controlOf(existing(locator), "input, textarea, select, output");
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

/** @type {string | undefined} */
let lastReading;

/** @type {Calls} */
const readCalls = {
  read: (
    end,
    /** @type {Locator} */ locator,
    /** @type {string} */ kind,
    /** @type {string} */ name,
    /** @type {boolean} */ awaitChange,
  ) =>
    persist(end, () => {
      const previous = lastReading;
      lastReading = readers[kind](locator, name);
      if (awaitChange && lastReading === previous && performance.now() < end)
        throw new Setback("stuck", "");
      return lastReading;
    }),

  visibility: (end, /** @type {Locator} */ locator, /** @type {boolean} */ wanted) =>
    persist(end, () => {
      try {
        visible(locator);
      } catch (error) {
        // Nothing is visible in a frame that is not.
        const isHiddenFrame = error instanceof IntoFrame && !isVisible(error.frame);
        if (!wanted && (isHiddenFrame || (error instanceof Setback && error.kind === "stuck")))
          return;
        throw isHiddenFrame
          ? new Setback("stuck", `the frame of \`${locator.text}\` is not visible`)
          : error;
      }
      if (!wanted) throw new Setback("stuck", `\`${locator.text}\` is still visible`);
    }),

  /**
   * Writing the document anew takes away its frames, and all listeners of it and its window.
   * False if Chrome may be fetching pages ahead for it.
   */
  silence() {
    const fetchesAhead = document.querySelector("script[type=speculationrules]") !== null;
    document.open();
    document.close();
    return !fetchesAhead;
  },

  storage(_, /** @type {Record<string, string>} */ items) {
    for (const [key, value] of Object.entries(items)) localStorage.setItem(key, value);
    const keys = Array.from(
      { length: localStorage.length },
      (_, index) => localStorage.key(index) ?? "",
    );
    return Object.fromEntries(keys.map((key) => [key, localStorage.getItem(key)]));
  },
};
