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
 * Why a person cannot see an element that has a box. Empty if they can.
 * @param {Element} element
 */
function whyUnseen(element) {
  const [transparent] = transparentAround(element);
  if (transparent) return `hidden by \`opacity: 0\` on ${describe(transparent)}`;
  const part = clip(element, boundsOf(element), true);
  const cutter = part.by ?? paintAncestry(element).find(isMaskedOut);
  if (cutter) return `cut off by ${describe(cutter)}`;
  return isOffPage(part) ? "outside the page" : "";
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
function isSeen(element) {
  const held = isRendered(element) && !isVisible(element) ? inside([element]) : [];
  return [...facesOf(element), ...held].some((face) => isVisible(face) && !whyUnseen(face));
}

/**
 * Between seen and absent lies what is fading in, and a transparent checkbox that has no label,
 * which the box around it may be drawing.
 * @param {Element} element
 */
function isAbsent(element) {
  const isBare = element.matches(BOXES) && labelsOf(element).length === 0 && isVisible(element);
  const parent = isBare && transparentAround(element)[0] === element && ancestry(element)[1];
  return !isSeen(element) && !mayBeAppearing(element) && !(parent && isSeen(parent));
}

/**
 * The element or those inside it whose text nobody can read, although Chrome renders it. A text
 * for screen readers alone is read, and so is one that a box inside cuts off only in part.
 * @param {Element} root
 */
function unreadableParts(root) {
  const hasText = (/** @type {Element} */ each) =>
    each.shadowRoot || /\S/.test(each.textContent ?? "");
  const isCutOff = isVisible(root) && clip(root, boundsOf(root), true).by;
  if (isRendered(root) && (isCutOff || transparentAround(root).length > 0)) return [root];
  return [root, ...inside([root])].filter((each) => {
    const isCollapsed = each.clientHeight === 0 && each.scrollHeight > 0;
    if (!isCollapsed && each.checkVisibility({ opacityProperty: true })) return false;
    if (!each.checkVisibility()) return false;
    const { opacity, overflowY } = getComputedStyle(each);
    return (opacity === "0" || (isCollapsed && overflowY !== "visible")) && hasText(each);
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
