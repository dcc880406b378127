// Tells what the page is still about to do, and waits for it.

/** How long a person needs to act on something that has just appeared, in milliseconds. */
const REACTION = 250;
/** The same for something that was there before. */
const GLANCE = 50;

const installed = performance.now();
/** @type {WeakMap<Node, number>} */
const appeared = new WeakMap();
new MutationObserver((changes) => {
  const now = performance.now();
  for (const { addedNodes } of changes) for (const node of addedNodes) appeared.set(node, now);
}).observe(document, { subtree: true, childList: true });

/**
 * How many milliseconds ago it was put into the document.
 * @param {Element} element
 */
function ageOf(element) {
  const times = ancestry(element).map((each) => appeared.get(each) ?? installed);
  return performance.now() - Math.max(...times);
}

/**
 * Asks timers.js whether a short timer is pending.
 * @param {number?} within counts only those that are due so soon, and that repeat no earlier one
 */
function hasTimers(within) {
  return !dispatchEvent(new CustomEvent("cdptest-timers", { detail: within, cancelable: true }));
}

/**
 * Lets the timers fire that are due within so many milliseconds.
 * @param {number} time
 */
async function timersFired(time) {
  const end = performance.now() + time;
  // One that is due already counts for as long as it has not fired.
  while (hasTimers(end - performance.now())) await nextTask(4);
}

/**
 * Lets the timers fire that would fire before a person acts. A page often attaches its handlers
 * from one.
 * @param {Element} element
 */
function reactionTime(element) {
  return timersFired(Math.max(GLANCE, REACTION - ageOf(element)));
}

/** Whether something will have finished fading or moving within a second. The page may act then. */
function isMovingBriefly() {
  return document.getAnimations().some(({ effect, playState, timeline }) => {
    if (playState !== "running" || !(timeline instanceof DocumentTimeline)) return false;
    if (!(effect instanceof KeyframeEffect)) return false;
    const { endTime, localTime } = effect.getComputedTiming();
    const properties = effect.getKeyframes().flatMap(Object.keys).join();
    const isMotion = /opacity|transform|translate|scale|height|width/i.test(properties);
    return isMotion && Number(endTime) - Number(localTime) <= 1000;
  });
}

const drawn = () =>
  nextTask()
    .then(nextFrame)
    .then(() => nextTask());

/** @type {Calls} */
const settlingCalls = {
  turn: () => nextTask(),
  frame: drawn,
  react: () => timersFired(REACTION).then(drawn),

  /** Lets short timers and transitions end, and the page draw. */
  async timers(end) {
    // Drawing may set one.
    const isBusy = () => hasTimers(null) || isMovingBriefly();
    for (await drawn(); isBusy(); await drawn()) {
      while (isBusy() && performance.now() < end) await nextTask(8);
      if (performance.now() >= end) return;
    }
  },
};
