// The calls behind actions. `aim` finds an element, and the others then work on that one.

/** @typedef {"press" | "hover" | "type" | "operate" | "attach" | "drop"} Intent */

/** @type {Partial<Record<Intent, string[]>>} The events that each intent's input causes. */
const GUARDED = {
  press: [
    ...["pointerdown", "touchstart", "mousedown"],
    ...["pointerup", "touchend", "mouseup", "click", "dblclick"],
  ],
  hover: ["pointermove", "mousemove"],
  type: ["keydown", "keypress", "beforeinput", "keyup"],
};
const FRAMES = "iframe, frame, object, embed";
const PICKERS = ["color", "date", "datetime-local", "month", "range", "time", "week"];
const NOT_TEXT = ["button", "checkbox", "file", "image", "radio", "reset", "submit"];

/** @param {Element} element */
function inputType(element) {
  return element instanceof HTMLInputElement ? element.type : "";
}

let pendingChange = () => {};

/**
 * Has the next call change a field and tell its page. If a handler navigates, Chrome may drop the
 * reply, and the call that loses it must not be one that is repeated.
 * @param {Element} field
 * @param {() => void} change
 */
function changeLater(field, change) {
  pendingChange = () => {
    pendingChange = () => {};
    change();
    field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
    field.dispatchEvent(new Event("change", { bubbles: true }));
  };
}

/**
 * Sets a field that a person would use a picker for.
 * @param {HTMLInputElement} input
 * @param {string} text
 */
function pick(input, text) {
  const trial = /** @type {HTMLInputElement} */ (input.cloneNode());
  trial.value = text;
  if (trial.value.toLowerCase() !== text.toLowerCase()) {
    throw new Setback("refused", `a field of type ${input.type} does not take \`${text}\``);
  }
  changeLater(input, () => {
    input.value = text;
  });
}

/**
 * Gives an element the focus. The caret goes to the end of its text, unless the page puts it
 * elsewhere, or it has the focus already.
 * @param {Element} element
 * @returns {Element} what has the focus: for part of an editable text, the whole
 */
function focusAtEnd(element) {
  const editable = ancestry(element).findLast(
    (each) => each instanceof HTMLElement && each.isContentEditable,
  );
  const focused = isTextField(element) ? element : (editable ?? element);
  if (focused.matches(":focus")) return focused;
  // Email and number fields have no selection range to set, but their caret can be moved.
  const hasRange = isTextField(element) && element.selectionStart !== null;
  if (hasRange) element.setSelectionRange(element.value.length, element.value.length);
  if (focused instanceof HTMLElement || focused instanceof SVGElement)
    focused.focus({ preventScroll: true });
  if (hasRange || !focused.matches(":focus") || !(editable || isTextField(element))) return focused;
  if (!isTextField(element)) getSelection()?.selectAllChildren(element);
  getSelection()?.modify("move", "forward", "documentboundary");
  return focused;
}

/**
 * A label or a component stands for the one control that it holds.
 * @param {Element} element
 * @param {string} wanted a selector for the control
 */
function controlOf(element, wanted) {
  if (element.matches(wanted)) return element;
  const held =
    element instanceof HTMLLabelElement
      ? [element.control]
      : element.shadowRoot
        ? inside([element])
        : [];
  const controls = held.filter((each) => each?.matches(wanted));
  return (controls.length === 1 && controls[0]) || element;
}

/**
 * Runs the second half of an action on the element that was aimed at.
 * @template T
 * @param {string} control a selector for the kind of element that it works on
 * @param {(element: Element) => T} act may be stuck, to have the action aim again
 */
async function attempt(control, act) {
  try {
    if (!helper.prepared?.isConnected) throw new Setback("stuck", "keeps being replaced");
    helper.prepared = controlOf(helper.prepared, control);
    return { done: act(helper.prepared) ?? null };
  } catch (error) {
    if (!(error instanceof Setback) || error.kind !== "stuck") throw error;
    await nextChange();
    return { again: error.reason };
  }
}

/**
 * Has the guard also report a field that takes none of the text, or only its start. One that takes
 * it and then empties itself, as a tag field does, is fine.
 * @param {HTMLInputElement | HTMLTextAreaElement} field
 * @param {string} text
 */
function watchRefusal(field, text) {
  const [end, stop] = [endGuard, new AbortController()];
  const { maxLength } = field;
  const isTooLong = maxLength >= 0 && text.length > maxLength && field.type !== "number";
  addEventListener("input", () => stop.abort(), { capture: true, signal: stop.signal });
  endGuard = () => {
    const hasTaken = stop.signal.aborted;
    stop.abort();
    const landing = end();
    if (landing !== "landed") return landing;
    if (!hasTaken && field.value === "") return "refused";
    return hasTaken && isTooLong ? { cut: maxLength } : landing;
  };
}

/**
 * @param {Element} element
 * @param {string} text
 * @param {boolean} replaces
 * @returns {"text" | "password" | "file" | "picker" | "editor"}
 */
function focusField(element, text, replaces) {
  const type = inputType(element);
  if (type === "file" && !replaces) return "file";
  if (isTextField(element) && element.readOnly) throw new Setback("stuck", "is read-only");
  const isField = isTextField(element) || element.matches(":read-write");
  const takesOwnKeys = element.matches(`${FRAMES}, html, body, a[href], button, select`);
  const keepsKeys = !replaces && element.hasAttribute("tabindex") && !editContextOf(element);
  const input = isField || takesOwnKeys || keepsKeys ? undefined : inputBehind(element);
  if (input && isTextField(input) && !isHiddenInput(input))
    return focusField(input, text, replaces);
  if (replaces && !input) {
    if (!isField || NOT_TEXT.includes(type)) {
      throw new Setback("misuse", `${describe(element)} is not a field that takes text`);
    }
    if (type === "number" && Number.isNaN(Number(text))) {
      throw new Setback("refused", `a number field does not take \`${text}\``);
    }
    if (element instanceof HTMLInputElement && PICKERS.includes(type)) {
      element.focus();
      pick(element, text);
      return "picker";
    }
  }
  // An editor keeps its own caret.
  if (input instanceof HTMLElement && isHiddenInput(input)) input.focus({ preventScroll: true });
  const focused = focusAtEnd(input ?? element);
  if (!focused.matches("body, :focus, iframe"))
    throw new Setback("stuck", "does not keep the focus");
  guard(GUARDED.type ?? [], (path) => path.includes(focused), focused.matches(FRAMES));
  if (!replaces) return holdsPassword(element) ? "password" : "text";
  if (input) {
    const context = editContextOf(input);
    context?.updateSelection(0, context.text.length);
    return "editor";
  }
  if (isTextField(element)) element.select();
  else getSelection()?.selectAllChildren(element);
  if (text && isTextField(element)) watchRefusal(element, text);
  return holdsPassword(element) ? "password" : "text";
}

/**
 * @param {Element} element
 * @param {string} choice
 */
function choose(element, choice) {
  if (!(element instanceof HTMLSelectElement)) {
    throw new Setback(
      "misuse",
      `${describe(element)} is not a <select>; click it, and then its option`,
    );
  }
  const isOffered = (/** @type {HTMLOptionElement} */ each) =>
    each.selected || getComputedStyle(each).display !== "none";
  const options = [...element.options].filter(isOffered);
  const option = options.find(
    (each) => each.value === choice || collapse(each.label) === collapse(choice),
  );
  if (!option) {
    const labels = options.slice(0, 20).map((each) => `\`${each.label}\``);
    throw new Setback(
      "stuck",
      `has no option \`${choice}\`; it has ${labels.join(", ") || "none"}`,
    );
  }
  if (option.matches(":disabled"))
    throw new Setback("stuck", `has the option \`${choice}\` disabled`);
  element.focus();
  changeLater(element, () => {
    option.selected = true;
  });
  return option.value;
}

const CHECKABLE = `${BOXES}, [aria-checked]`;
/** @type {Element | undefined} The box that was last asked about before a click. */
let lastBox;
/** @type {DragEvent | undefined} */
let dragStart;

/** @type {Calls} */
const actionCalls = {
  aim: (end, /** @type {Locator} */ locator, /** @type {Intent} */ intent) =>
    persist(end, async () => {
      // Pages hide their file inputs behind buttons of their own.
      if (intent === "attach" || intent === "type") {
        helper.prepared = controlOf(existing(locator), "input[type=file]");
        if (inputType(helper.prepared) === "file" && !isEnabled(helper.prepared)) {
          throw new Setback("stuck", `\`${locator.text}\` is disabled`);
        }
        if (intent === "attach" || inputType(helper.prepared) === "file") return null;
      }
      const { element, point } = await actionable(locator, intent);
      helper.prepared = element;
      if (intent === "press") pressed = element;
      if (intent === "press" || intent === "hover") {
        const current = () =>
          element.isConnected ? [element] : findAll(locator, false).slice(0, 1);
        const isForElement = (/** @type {EventTarget[]} */ path) =>
          current()
            .flatMap(withLabels)
            .some((each) => path.includes(each));
        guard(GUARDED[intent] ?? [], isForElement, topmostAt(point)?.matches(FRAMES) ?? false);
      }
      const isBusy = document.querySelector(":is(html, body)[aria-busy=true]") !== null;
      return { point: onScreen(point), age: ageOf(element), isBusy };
    }),

  // Looks once: the point is only right for as long as nothing moves inside the frame.
  async aimThroughFrame(
    _,
    /** @type {Locator} */ locator,
    /** @type {Point} */ inner,
    /** @type {Intent} */ intent,
  ) {
    const frame = helper.prepared ?? document.documentElement;
    const look = () =>
      expose(
        frame,
        () => fromFrame(frame, inner),
        (top) => withLabels(frame).includes(top),
      );
    look();
    const exposed = (await staysInPlace(frame)) ? look() : "is in a frame that is still moving";
    if (typeof exposed === "string") throw new Setback("stuck", `\`${locator.text}\` ${exposed}`);
    guard(GUARDED[intent] ?? [], () => false, false);
    return onScreen(exposed.point);
  },

  async landing() {
    const landing = endGuard();
    pendingChange();
    await nextTask();
    return landing;
  },

  focusField: (_, /** @type {string} */ text, /** @type {string} */ typing) =>
    attempt("input, textarea, [contenteditable]", (element) =>
      focusField(element, text, typing === "replace"),
    ),

  isPassword: (_, /** @type {Locator} */ locator) =>
    holdsPassword(controlOf(existing(locator), "input")),

  async setRange(end, /** @type {Locator} */ locator, /** @type {string} */ value) {
    const slider = await persist(end, () => existing(locator));
    if (!(slider instanceof HTMLInputElement) || slider.type !== "range")
      throw new Setback("refused", `${describe(slider)} is no slider`);
    slider.value = value;
    for (const type of ["input", "change"])
      slider.dispatchEvent(new Event(type, { bubbles: true }));
  },

  focusedPassword() {
    const focused = focusedElement();
    return holdsPassword(focused) ? /** @type {HTMLInputElement} */ (focused).value : null;
  },

  choose: (_, /** @type {string} */ choice) =>
    attempt("select", (element) => choose(element, choice)),

  focus: () =>
    attempt(
      "input, textarea, select, button, a[href], [tabindex], [contenteditable]",
      (element) => {
        if (!focusAtEnd(element).matches(":focus, iframe"))
          throw new Setback("stuck", "does not keep the focus");
      },
    ),

  canReadFiles() {
    const input = /** @type {HTMLInputElement} */ (helper.prepared);
    const files = [...(input.files ?? [])];
    const read = (/** @type {File} */ file) => (file.size ? file.slice(0, 1) : file).text();
    return Promise.all(files.map(read)).then(
      () => true,
      () => false,
    );
  },

  acceptFiles: (_, /** @type {number} */ count) =>
    attempt("input[type=file]", (element) => {
      if (inputType(element) !== "file")
        throw new Setback("misuse", `${describe(element)} is not a file input`);
      if (count > 1 && !element.hasAttribute("multiple"))
        throw new Setback("refused", "the input takes only one file");
    }),

  isChecked: (
    end,
    /** @type {Locator} */ locator,
    /** @type {boolean} */ wanted,
    /** @type {boolean} */ afterClick,
  ) =>
    persist(end, () => {
      // Checking an item may move it out of its list, and the locator on to the next.
      if (afterClick && lastBox && !lastBox.isConnected) return true;
      const box = afterClick && lastBox ? lastBox : controlOf(existing(locator), CHECKABLE);
      lastBox = box;
      if (!box.matches(CHECKABLE))
        throw new Setback("misuse", `${describe(box)} is not a checkbox, radio button or switch`);
      const isAsWanted = box.matches("input:checked, :not(input)[aria-checked=true]") === wanted;
      if (!isAsWanted && !wanted && inputType(box) === "radio") {
        throw new Setback("misuse", "a radio button is unchecked by checking another");
      }
      if (afterClick && !isAsWanted)
        throw new Setback("stuck", `\`${locator.text}\` was clicked, and did not change`);
      return isAsWanted;
    }),

  center: (end, /** @type {Locator} */ locator) =>
    persist(end, () => {
      const element = existing(locator);
      if (!isRendered(element)) throw new Setback("stuck", `\`${locator.text}\` is not displayed`);
      const { by } = hasBox(element) ? clip(element, boundsOf(element), true) : {};
      if (by) throw new Setback("stuck", `\`${locator.text}\` ${reachBehind(element, by)}`);
      scrollToShow(element, "center");
    }),

  /** The point itself if it is on the screen, and otherwise the middle of the screen. */
  async pointOrMiddle(_, /** @type {Point?} */ point) {
    await nextFrame();
    const { left, right, top, bottom } = screenEdges();
    const [width, height] = [right - left, bottom - top];
    return point && point.x < width && point.y < height ? point : { x: width / 2, y: height / 2 };
  },

  // Scrolling is animated, and starts a frame or two after the wheel.
  async rest(end) {
    let quietFrames = 0;
    const stop = new AbortController();
    addEventListener(
      "scroll",
      () => {
        quietFrames = 0;
      },
      { capture: true, signal: stop.signal },
    );
    while (quietFrames++ < 4 && performance.now() < end) await nextFrame();
    stop.abort();
    return [visualViewport?.pageLeft, visualViewport?.pageTop];
  },

  /** Returns whether an HTML5 drag is to be expected. */
  watchDrag() {
    dragStart = undefined;
    addEventListener(
      "dragstart",
      (event) => {
        dragStart = event;
      },
      { capture: true, once: true },
    );
    const isDraggable = (/** @type {Element} */ each) =>
      each instanceof HTMLElement && each.draggable;
    return pressed?.isConnected === true && ancestry(pressed).some(isDraggable);
  },

  isDragging: () => dragStart !== undefined && !dragStart.defaultPrevented,
};
