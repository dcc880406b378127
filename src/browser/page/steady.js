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

/** An animation changes the style without changing the document, or the focus. */
function hideCaret() {
  const focused = focusedElement();
  const field = focused?.matches(":read-write") ? focused : undefined;
  const hiding = field?.animate({ caretColor: "transparent" }, { fill: "forwards" });
  return () => void hiding?.cancel();
}

/** @type {(() => void)[]} */
let releases = [];

/** @type {Calls} */
const steadyCalls = {
  async steady(end, /** @type {boolean} */ stillsAnimations) {
    const missing = await resourcesLoaded(end);
    if (stillsAnimations) releases.push(...stillAnimations());
    releases.push(hideCaret());
    return missing;
  },

  release() {
    for (const each of releases) each();
    releases = [];
  },
};
