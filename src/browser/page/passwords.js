// Knows a password field also while its "Show" button has made it a text field.

/** @type {WeakSet<Node>} The fields that have been for a password. */
const formerPasswords = new WeakSet();
/** @type {WeakMap<Node, Element>} The same by their parents, since some pages swap the field. */
const passwordIn = new WeakMap();

new MutationObserver((changes) => {
  for (const { target, oldValue } of changes)
    if (oldValue === "password") formerPasswords.add(target);
}).observe(document, { subtree: true, attributeFilter: ["type"], attributeOldValue: true });

// The observer sees neither into shadow roots nor a field that is swapped for another.
addEventListener(
  "click",
  (event) => {
    const shadows = event.composedPath().filter((each) => each instanceof ShadowRoot);
    for (const root of [document, ...shadows]) {
      for (const field of root.querySelectorAll("input[type=password]")) {
        formerPasswords.add(field);
        passwordIn.set(field.parentNode ?? root, field);
      }
    }
  },
  true,
);

/** @param {Element | null} element */
function holdsPassword(element) {
  if (!(element instanceof HTMLInputElement)) return false;
  if (element.type === "password" || formerPasswords.has(element)) return true;
  if (element.type !== "text") return false;
  const siblings = element.parentNode?.querySelectorAll("input") ?? [];
  const former = element.parentNode && passwordIn.get(element.parentNode);
  if (former && !former.isConnected && siblings.length === 1) return true;
  const names = [element.name, element.id, element.autocomplete, ...labelTextsOf(element)];
  return names.some((name) => /(password|passwd|passphrase|pwd)\W*$/i.test(name ?? ""));
}
