// Finds what takes the keys for a box that is no field itself, such as a code editor.

const TEXT_INPUTS = "input:is(:not([type]), [type=text], [type=search]), textarea";

/** @param {Element} element */
function editContextOf(element) {
  return Reflect.get(element, "editContext");
}

/** @param {Element} element */
function takesKeys(element) {
  const isHost = element.matches("[contenteditable]:read-write") || editContextOf(element);
  return (isHost || element.matches(`:is(${TEXT_INPUTS}):read-write`)) && isRendered(element);
}

/**
 * An editor draws its own text, and takes keys through an element that cannot be seen.
 * @param {Element} element
 */
function isHiddenInput(element) {
  const { width, height } = element.getBoundingClientRect();
  return Boolean(editContextOf(element)) || width <= 4 || height <= 4 || !isVisible(element);
}

/**
 * The one input inside a box, or the hidden one that lies under it.
 * @param {Element} box
 */
function inputBehind(box) {
  const only = (/** @type {Element[]} */ inputs) =>
    inputs.length === 1 ? inputs[0] : inputs.find((each) => each.matches(":focus"));
  if (editContextOf(box)) return box;
  const own = inside([box]).filter(takesKeys);
  if (own.length > 0) {
    const hidden = own.filter(isHiddenInput);
    return only(hidden.length > 0 ? hidden : own);
  }
  // The box may be one layer of the editor, such as that of its lines.
  const { left, right, top, bottom } = box.getBoundingClientRect();
  const isUnder = (/** @type {Element} */ input) => {
    const at = input.getBoundingClientRect();
    return at.right >= left - 80 && at.left <= right && at.bottom >= top - 20 && at.top <= bottom;
  };
  for (const outer of ancestry(box).slice(1, 8)) {
    if (outer.matches("body, form")) break;
    const near = inside([outer]).filter((each) => takesKeys(each) && isHiddenInput(each));
    if (near.length > 0) return only(near.filter(isUnder));
  }
  return undefined;
}
