// Comforts only: every page reads whole without this.

/** Runs before the page is drawn, so that it does not flash in the other theme. */
function restoreTheme() {
  try {
    document.documentElement.dataset.theme = localStorage.getItem("cdptest-theme") ?? "";
  } catch {
    // A sandboxed page has no storage.
  }
}

/** @param {HTMLElement} button */
function offerTheme(button) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const { dataset } = document.documentElement;
  const isDark = () => (dataset.theme ? dataset.theme === "dark" : system.matches);
  const label = () => {
    button.textContent = isDark() ? "Light theme" : "Dark theme";
  };
  button.addEventListener("click", () => {
    const wantsDark = !isDark();
    // Choosing the system's own theme goes back to following it.
    const other = wantsDark ? "dark" : "light";
    dataset.theme = wantsDark === system.matches ? "" : other;
    label();
    try {
      localStorage.setItem("cdptest-theme", dataset.theme);
    } catch {
      // The choice then holds for this page only.
    }
  });
  system.addEventListener("change", label);
  label();
  button.hidden = false;
}

/** @param {HTMLElement} button */
function offerCopy(button) {
  const label = button.textContent;
  const text = button.parentElement?.querySelector("pre");
  if (!text) return;
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(text.textContent ?? "");
      button.textContent = "Copied";
    } catch {
      // Only a secure page has a clipboard.
      text.closest("details")?.setAttribute("open", "");
      getSelection()?.selectAllChildren(text);
      button.textContent = "Selected: now copy it";
    }
    setTimeout(() => {
      button.textContent = label;
    }, 2000);
  });
  button.setAttribute("aria-live", "polite");
  button.hidden = false;
}

/** @param {HTMLInputElement} field */
function offerSearch(field) {
  const rows = /** @type {HTMLElement[]} */ ([
    ...document.querySelectorAll(".listing .scripts > *"),
  ]);
  const found = document.getElementById("found");
  field.addEventListener("input", () => {
    const words = field.value.toLowerCase().split(/\s+/);
    for (const row of rows) {
      const text = row.querySelector(".about")?.textContent?.toLowerCase() ?? "";
      row.hidden = !words.every((word) => text.includes(word));
    }
    const count = rows.filter((row) => !row.hidden).length;
    if (found) found.textContent = field.value && `${count} of ${rows.length} on this page match.`;
  });
  field.hidden = false;
}

/**
 * Lays the actual picture over the expected one, up to where the slider stands.
 * @param {HTMLElement} label
 */
function offerSlider(label) {
  const range = label.querySelector("input");
  const pictures = [...(label.parentElement?.querySelectorAll("img") ?? [])].slice(0, 2);
  const [expected, actual] = pictures.map((each) => /** @type {HTMLElement} */ (each.cloneNode()));
  if (!range || !expected || !actual) return;
  const overlay = document.createElement("div");
  overlay.className = "overlay";
  overlay.append(expected, actual);
  const follow = () => {
    actual.style.clipPath = `inset(0 0 0 ${range.value}%)`;
  };
  range.addEventListener("input", follow);
  follow();
  label.after(overlay);
  label.hidden = false;
}

function openLinkedScript() {
  const linked = document.getElementById(location.hash.slice(1));
  if (linked instanceof HTMLDetailsElement) linked.open = true;
}

restoreTheme();
addEventListener("hashchange", openLinkedScript);
addEventListener("DOMContentLoaded", () => {
  const comforts = { "#theme": offerTheme, ".copy": offerCopy, ".slider": offerSlider };
  for (const [selector, offer] of Object.entries(comforts)) {
    for (const each of document.querySelectorAll(selector))
      offer(/** @type {HTMLElement} */ (each));
  }
  const search = document.getElementById("search");
  if (search instanceof HTMLInputElement) offerSearch(search);
  openLinkedScript();
});
