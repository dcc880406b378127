// Makes a document look the same from one picture to the next, and undoes that afterwards.

/** @type {WeakSet<FontFace | HTMLImageElement>} What has been waited for in vain. */
const givenUp = new WeakSet();

/**
 * Waits for fonts and pictures.
 * @param {number} end
 * @returns {Promise<string[]>} those that have not come
 */
async function resourcesLoaded(end) {
  for (;;) {
    // A font is asked for only when text is laid out in it.
    document.documentElement?.getBoundingClientRect();
    const fonts = [...document.fonts].filter((font) => font.status === "loading");
    const images = inside([document]).filter((each) => each instanceof HTMLImageElement);
    const missing = [...fonts, ...images.filter((image) => !image.complete && isRendered(image))];
    const awaited = missing.filter((each) => !givenUp.has(each));
    if (awaited.length === 0 || performance.now() >= end) {
      for (const each of awaited) givenUp.add(each);
      return missing.map((each) => (each instanceof FontFace ? `font ${each.family}` : each.src));
    }
    for (const each of awaited) {
      if (each instanceof HTMLImageElement && each.loading === "lazy") each.loading = "eager";
    }
    await nextTask(10);
  }
}

/**
 * Ends the animations that have an end, and holds the others at their start.
 * @returns {(() => void)[]} what lets them go on
 */
function stillAnimations() {
  const running = allRoots()
    .flatMap((root) => root.getAnimations())
    .filter((each) => each.timeline instanceof DocumentTimeline)
    .filter((each) => each.playState === "running" && each.playbackRate !== 0);
  const held = running.flatMap((animation) => {
    if (Number.isFinite(animation.effect?.getComputedTiming().endTime)) {
      animation.finish();
      return [];
    }
    const { currentTime, playbackRate } = animation;
    Object.assign(animation, { playbackRate: 0, currentTime: 0 });
    return () => void Object.assign(animation, { currentTime, playbackRate });
  });
  const drawings = inside([document])
    .filter((each) => each instanceof SVGAnimationElement)
    .flatMap((each) => each.ownerSVGElement ?? []);
  for (const drawing of new Set(drawings)) {
    if (drawing.animationsPaused()) continue;
    const time = drawing.getCurrentTime();
    drawing.pauseAnimations();
    drawing.setCurrentTime(0);
    held.push(() => {
      drawing.setCurrentTime(time);
      drawing.unpauseAnimations();
    });
  }
  return held;
}

function isInTransition() {
  return document.querySelector(":active-view-transition") !== null;
}

/** An animation changes the style without changing the document, or the focus. */
function hideCaret() {
  const focused = focusedElement();
  const field = focused?.matches(":read-write") ? focused : undefined;
  const hiding = field?.animate({ caretColor: "transparent" }, { fill: "forwards" });
  return () => void hiding?.cancel();
}

/** Notes how far each box is scrolled. What it returns lists those that have moved since. */
function noteScrolling() {
  const places = inside([document]).map((box) => ({
    box,
    left: box.scrollLeft,
    top: box.scrollTop,
  }));
  return () =>
    places.filter(({ box, left, top }) => box.scrollLeft !== left || box.scrollTop !== top);
}

/**
 * Lets the page hear of what has happened so far, and a smooth scroll come to its end.
 * @param {number} end
 */
async function scrollingEnded(end) {
  const limit = Math.min(end, performance.now() + 2000);
  for (;;) {
    const moved = noteScrolling();
    await nextFrame().then(nextFrame);
    if (moved().length === 0 || performance.now() >= limit) return;
  }
}

/** @returns {() => void} brings the scroll positions and the focus back to where they are now */
function notePlaces() {
  const [moved, focused] = [noteScrolling(), focusedElement()];
  return () => {
    for (const { box, left, top } of moved()) box.scrollTo({ left, top, behavior: "instant" });
    // A style for narrow windows may have hidden it.
    if (focused instanceof HTMLElement && document.activeElement === document.body)
      focused.focus({ preventScroll: true });
  };
}

/** @param {boolean} isVeiled see veil.js */
function setVeil(isVeiled) {
  dispatchEvent(new CustomEvent("cdptest-veil", { detail: isVeiled }));
}

/** @type {(() => void)[]} */
let releases = [];
let isDisturbed = false;

/** @type {Calls} */
const steadyCalls = {
  async steady(end, /** @type {boolean} */ stillsAnimations) {
    const missing = await resourcesLoaded(end);
    if (stillsAnimations) releases.push(...stillAnimations());
    while (isInTransition() && performance.now() < end) await nextTask(10);
    releases.push(hideCaret());
    return missing;
  },

  /** Comes before the page is scrolled or resized for a picture. */
  async disturb(end, /** @type {boolean} */ isVeiled) {
    // A frame that is off screen gets no animation frames.
    if (!isDisturbed && window === top) await scrollingEnded(end);
    if (!isDisturbed) releases.push(notePlaces());
    isDisturbed = true;
    setVeil(isVeiled);
  },

  /** Returns whether the page was disturbed. `unveil` must then follow, once it has been drawn. */
  release() {
    for (const each of releases.toReversed()) each();
    releases = [];
    return isDisturbed;
  },

  unveil() {
    isDisturbed = false;
    setVeil(false);
  },
};
