// The calls behind reads and waits.

/** @type {Record<string, (locator: Locator, name: string) => string>} */
const readers = {
  text(locator) {
    const element = existing(locator);
    return isUnreadable(element) ? "" : renderedText(element);
  },
  textaswritten(locator) {
    const element = existing(locator);
    return isUnreadable(element) ? "" : textAsWritten(element);
  },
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
    if (all.some(isSeen)) return "visible";
    if (!all.every(isAbsent)) return "appearing";
    return all.length > 0 ? whyNotSeen(all[0]) : "absent";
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

/**
 * All that a person could take a locator to mean.
 * @param {Locator} locator
 */
function everyMatch(locator) {
  const byEye = locator.parts.some((part) => part.kind === "role" || isByName(part));
  return [...findAll(locator, false), ...(byEye ? findAll(locator, false, true) : [])];
}

/** @param {Element} element */
function whyNotSeen(element) {
  return isVisible(element) ? whyUnseen(element) : whyHidden(element).slice(2);
}

/** @param {Locator} locator */
function demandSeen(locator) {
  const found = findAll(locator, false);
  const first = found.findIndex(isSeen);
  if (first >= 0) {
    // This refuses a name that several visible elements have.
    if (locator.parts.some(isByName) && found.slice(first + 1).some(isSeen)) existing(locator);
  } else if (!everyMatch(locator).some(isSeen)) {
    const why = whyNotSeen(found[0] ?? existing(locator));
    throw new Setback("stuck", `\`${locator.text}\` is not visible: ${why}`);
  }
}

/** @param {Locator} locator */
function demandAbsent(locator) {
  const present = everyMatch(locator).find((each) => !isAbsent(each));
  if (!present) return;
  const state = isSeen(present)
    ? "is still visible"
    : "is appearing, or drawn by the box around it";
  throw new Setback("stuck", `\`${locator.text}\` ${state}`);
}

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
        (wanted ? demandSeen : demandAbsent)(locator);
      } catch (error) {
        // Nothing is visible in a frame that is not.
        if (
          !(error instanceof IntoFrame) ||
          (wanted ? isSeen(error.frame) : !isAbsent(error.frame))
        )
          throw error;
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
