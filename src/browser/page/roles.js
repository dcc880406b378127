// The roles and names of Chrome's accessibility tree.

/** @typedef {{computedRole: string, computedName: string}} Accessible */

/** A browser that somebody else has started may lack the switch for that. roles.rs then tells them. */
const told = {
  /** @type {Map<Element, Accessible>} */
  roles: new Map(),
  /** Until when the current call may ask for newer ones. */
  renewableUntil: 0,
  areUsed: false,
};

/** Has roles.rs tell the roles again, and repeat the call. */
class StaleRoles extends Error {}

/**
 * @param {Element} element
 * @returns {Accessible}
 */
function accessible(element) {
  if ("computedRole" in element) return /** @type {Element & Accessible} */ (element);
  told.areUsed = true;
  if (!told.roles.has(element)) renewRoles();
  return told.roles.get(element) ?? { computedRole: "", computedName: "" };
}

function renewRoles() {
  if (told.areUsed && performance.now() < told.renewableUntil) throw new StaleRoles();
}

/** The elements whose roles must be told, if any must. */
function listForRoles() {
  const elements = "computedRole" in Element.prototype ? [] : inside([document]);
  told.roles = new Map(elements.map((each) => [each, { computedRole: "", computedName: "" }]));
  return elements;
}

/** @type {Calls} */
const roleCalls = {
  tellRoles(_, /** @type {([string, string] | null)[]} */ roles) {
    [...told.roles.values()].forEach((each, at) => {
      [each.computedRole, each.computedName] = roles[at] ?? ["", ""];
    });
  },
};
