// Says whether a person sees an element, for the checks.

/**
 * Whether its own `clip` or `clip-path` leaves nothing, as of a text for screen readers alone.
 * @param {Element} element
 */
function isMaskedOut(element) {
  const { clip, clipPath, position } = getComputedStyle(element);
  const [top, right, bottom, left] = clip.match(/-?[\d.]+|auto/g)?.map(Number) ?? [];
  if (/absolute|fixed/.test(position) && (bottom <= top || right <= left)) return true;
  const insets = clipPath.match(/^inset\(([^()]*?)( round .*)?\)$/)?.[1].split(" ") ?? [];
  const [above = 0, after = above, below = above, before = after] = insets.map((each) =>
    each.endsWith("%") ? Number.parseFloat(each) : 0,
  );
  return above + below >= 100 || before + after >= 100 || /^circle\(0(px|%)/.test(clipPath);
}

/**
 * Whether no scrolling brings these edges into the viewport.
 * @param {Edges & {isFixed: boolean}} edges
 */
function isOffPage({ left, right, top, bottom, isFixed }) {
  const { overflowX, direction, writingMode } = getComputedStyle(viewportOwner());
  if (isFixed && (bottom <= 0 || top >= innerHeight)) return true;
  if (isFixed || /hidden|clip/.test(overflowX)) {
    if (right <= 0 || left >= innerWidth) return true;
  }
  if (isFixed || writingMode !== "horizontal-tb") return false;
  const isBeforeStart = direction === "ltr" ? right + scrollX <= 0 : left + scrollX >= innerWidth;
  return isBeforeStart || bottom + scrollY <= 0;
}

/** @param {Element} element */
function transparentAround(element) {
  return paintAncestry(element).filter((each) => {
    const { opacity, filter } = getComputedStyle(each);
    return opacity === "0" || filter.includes("opacity(0)");
  });
}

/**
 * Whether its own box is closed over what it holds.
 * @param {Element} element
 */
function isCollapsed(element) {
  const hasOverflow = element.clientHeight === 0 && element.scrollHeight > 0;
  return (
    hasOverflow && element !== viewportOwner() && getComputedStyle(element).overflowY !== "visible"
  );
}

/**
 * Whether it lies above or below the viewport of a page that cannot be scrolled for now.
 * @param {Edges} edges
 */
function isLockedAway({ top, bottom }) {
  const isOutside = top >= innerHeight || bottom <= 0;
  return isOutside && /hidden|clip/.test(getComputedStyle(viewportOwner()).overflowY);
}

const LOCKED_AWAY = "outside the viewport of a page whose scrolling is locked";

/**
 * Why a person cannot see the element itself. Empty if they can.
 * @param {Element} element
 */
function whyHidden(element) {
  if (!hasBox(element)) {
    const outermost = (/** @type {(style: CSSStyleDeclaration) => boolean} */ holds) =>
      ancestry(element).findLast((each) => holds(getComputedStyle(each)));
    const undisplayed = outermost((style) => style.display === "none");
    if (undisplayed) return `hidden by \`display: none\` on ${describe(undisplayed)}`;
    const invisible = outermost((style) => style.visibility !== "visible");
    return invisible ? `hidden by \`visibility\` on ${describe(invisible)}` : "with no size";
  }
  const [transparent] = transparentAround(element);
  if (transparent) return `hidden by \`opacity: 0\` on ${describe(transparent)}`;
  const part = clip(element, boundsOf(element), true);
  const cutter = part.by ?? paintAncestry(element).find(isMaskedOut);
  if (cutter) return `cut off by ${describe(cutter)}`;
  if (isCollapsed(element)) return "with no height";
  if (isOffPage(part)) return "outside the page";
  return isLockedAway(part) ? LOCKED_AWAY : "";
}

/**
 * Whether an element that cannot be seen may be on its way in.
 * @param {Element} element
 */
function mayBeAppearing(element) {
  if (!isRendered(element)) return false;
  const running = (/** @type {Element} */ each) =>
    each
      .getAnimations()
      .filter((it) => it.playState === "running" && it.timeline instanceof DocumentTimeline)
      .map((it) => /** @type {KeyframeEffect} */ (it.effect));
  const fades = (/** @type {KeyframeEffect} */ effect) =>
    effect.getKeyframes().some((frame) => "opacity" in frame);
  const ends = (/** @type {KeyframeEffect} */ effect) =>
    Number.isFinite(effect.getComputedTiming().endTime);
  const transparent = transparentAround(element);
  // A script that fades something in starts a frame or two after it has added it.
  if (transparent.length > 0)
    return transparent.every((each) => running(each).some(fades) || ageOf(each) < REACTION);
  return ancestry(element).some((each) => running(each).some(ends));
}

/**
 * A checkbox or radio button is often transparent itself, and drawn by its label.
 * @param {Element} element
 */
function facesOf(element) {
  return element.matches(BOXES) ? withLabels(element) : [element];
}

/**
 * A dialog's own element often has no size, since all that it holds is positioned.
 * @param {Element} element
 */
function isVisible(element) {
  const held = isRendered(element) && !hasBox(element) ? inside([element]) : [];
  return [...facesOf(element), ...held].some((face) => hasBox(face) && !whyHidden(face));
}

/**
 * Between visible and absent lies what is fading in, what an open dialog keeps from being scrolled
 * to, and a transparent checkbox that has no label, which the box around it may be drawing.
 * @param {Element} element
 */
function isAbsent(element) {
  const isBare = element.matches(BOXES) && labelsOf(element).length === 0 && hasBox(element);
  const parent = isBare && transparentAround(element)[0] === element && ancestry(element)[1];
  if (isVisible(element) || mayBeAppearing(element) || (parent && isVisible(parent))) return false;
  return !hasBox(element) || whyHidden(element) !== LOCKED_AWAY;
}

/**
 * The element, or the nodes inside it, whose text nobody can read although Chrome renders it. A
 * text that is clipped for screen readers is read, and so is one that a box inside merely cuts off.
 * @param {Element} root
 * @returns {(Element | Text)[]}
 */
function unreadableParts(root) {
  const isCutOff = hasBox(root) && clip(root, boundsOf(root), true).by;
  if (isRendered(root) && (isCutOff || transparentAround(root).length > 0)) return [root];
  const isAway = (/** @type {Element} */ element) => {
    const box = element.getBoundingClientRect();
    if (box.right >= 0) return false;
    const part = clip(element, box, true);
    return part.by !== undefined || isOffPage(part);
  };
  const hasText = (/** @type {Node} */ node) => /\S/.test(node.textContent ?? "");
  const displayed = [root, ...inside([root])].filter((each) => each.checkVisibility());
  return displayed.flatMap((each) => {
    const { opacity, fontSize } = getComputedStyle(each);
    if (opacity === "0" || isCollapsed(each) || isAway(each))
      return /** @type {(Element | Text)[]} */ (each.shadowRoot || hasText(each) ? [each] : []);
    const own = fontSize === "0px" ? drawnChildren(each).filter(hasText) : [];
    return own.filter((node) => node instanceof Text);
  });
}

/**
 * All that a person could take a locator to mean.
 * @param {Locator} locator
 */
function everyMatch(locator) {
  const byEye = locator.parts.some((part) => part.kind === "role" || isByName(part));
  return [...findAll(locator, false), ...(byEye ? findAll(locator, false, true) : [])];
}

/** @param {Locator} locator */
function demandVisible(locator) {
  const found = findAll(locator, false);
  const first = found.findIndex(isVisible);
  if (first >= 0) {
    // This refuses a name that several visible elements have.
    if (locator.parts.some(isByName) && found.slice(first + 1).some(isVisible)) existing(locator);
  } else if (!everyMatch(locator).some(isVisible)) {
    const why = whyHidden(found[0] ?? existing(locator));
    throw new Setback("stuck", `\`${locator.text}\` is not visible: ${why}`);
  }
}

/** @param {Locator} locator */
function demandAbsent(locator) {
  const present = everyMatch(locator).find((each) => !isAbsent(each));
  if (!present) return;
  const state = isVisible(present) ? "is still visible" : `may yet show: ${whyHidden(present)}`;
  throw new Setback("stuck", `\`${locator.text}\` ${state}`);
}
