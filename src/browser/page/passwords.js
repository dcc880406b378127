// Knows a password field also while its "Show" button has made it a text field.

/** @type {WeakSet<Node>} */
const formerPasswords = new WeakSet();

new MutationObserver((changes) => {
  for (const { target, oldValue } of changes)
    if (oldValue === "password") formerPasswords.add(target);
}).observe(document, { subtree: true, attributeFilter: ["type"], attributeOldValue: true });

/** @param {Element | null} element */
function holdsPassword(element) {
  return (
    element instanceof HTMLInputElement &&
    (element.type === "password" || formerPasswords.has(element))
  );
}
