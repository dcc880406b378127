// The calls behind reads and waits.

/**
 * The first match that is displayed, and the parts of it that cannot be read. It waits for those
 * that are fading in.
 * @param {Locator} locator
 * @param {number} end
 * @returns {[Element, (Element | Text)[]]}
 */
function readable(locator, end) {
  const first = existing(locator);
  const element = isRendered(first) ? first : (findAll(locator, false).find(isRendered) ?? first);
  const parts = unreadableParts(element);
  if (
    performance.now() < end &&
    parts.some((each) => each instanceof Element && mayBeAppearing(each))
  )
    throw new Setback("stuck", "");
  return [element, parts];
}

/** @type {Record<string, (locator: Locator, name: string, end: number) => string>} */
const readers = {
  text: (locator, _, end) => renderedText(...readable(locator, end)),
  textaswritten: (locator, _, end) => textAsWritten(...readable(locator, end)),
  html: (locator) => existing(locator).innerHTML,
  outerhtml: (locator) => existing(locator).outerHTML,
  innertext(locator) {
    const element = existing(locator);
    const isSimple = element instanceof HTMLElement && !element.shadowRoot && isRendered(element);
    // biome-ignore lint/performance/useDomNodeTextContent: the rendered text is what is asked for
    return isSimple ? asRead(element.innerText) : renderedText(element);
  },
  appearance(locator) {
    const all = everyMatch(locator);
    if (all.some(isVisible)) return "visible";
    if (!all.every(isAbsent)) return "appearing";
    return all.length > 0 ? whyHidden(all[0]) : "absent";
  },
  count: (locator) =>
    String(findAll(locator, false).length || findAll(locator, false, true).length),
  matches: (locator) => String(findAll(locator, false).length),
  snapshot: (locator) => snapshot(existing(locator)),
  title: () => asRead(document.title),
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
      lastReading = readers[kind](locator, name, end);
      if (awaitChange && lastReading === previous && performance.now() < end)
        throw new Setback("stuck", "");
      return lastReading;
    }),

  visibility: (end, /** @type {Locator} */ locator, /** @type {boolean} */ wanted) =>
    persist(end, () => {
      try {
        (wanted ? demandVisible : demandAbsent)(locator);
      } catch (error) {
        if (!(error instanceof IntoFrame)) throw error;
        if (!wanted && error.others.some((frame) => !isAbsent(frame))) {
          const advice = "put ` >> nth=N` after the part that finds them";
          throw new Setback(
            "ambiguous",
            `\`${locator.text}\` leads into several frames; ${advice}`,
          );
        }
        // Nothing is visible in a frame that is not.
        if (wanted ? isVisible(error.frame) : !isAbsent(error.frame)) throw error;
        if (wanted) throw new Setback("stuck", `the frame of \`${locator.text}\` is not visible`);
      }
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
