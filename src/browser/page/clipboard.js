// Gives the script a clipboard of its own, in the page's own world. Chrome has one for all its
// tabs, so a page never reads that one. clipboard.rs passes each copy on to the other documents.

/** @typedef {{at: number, items: Record<string, string>}} Copied by type; pictures are in base64 */

/** @param {(message: string) => void} report */
function replaceClipboard(report) {
  /** @type {Copied} */
  let copied = { at: 0, items: {} };
  const now = Date.now;
  const store = (/** @type {[string, string][]} */ items) => {
    copied = { at: Math.max(now(), copied.at + 1), items: Object.fromEntries(items) };
    report(`clipboard ${JSON.stringify(copied)}`);
  };
  listen("cdptest-clipboard", (event) => {
    const elsewhere = JSON.parse(/** @type {CustomEvent<string>} */ (event).detail);
    if (elsewhere.at > copied.at) copied = elsewhere;
  });

  const isPicture = (/** @type {string} */ type) => type.startsWith("image/");
  const fileOf = (/** @type {string} */ type) => {
    const content = copied.items[type];
    const bytes = isPicture(type) && Reflect.get(Uint8Array, "fromBase64")(content);
    return new File([bytes || content], type.replace("/", "."), { type });
  };

  /**
   * Sends the page an event like this one that carries `data`. False if the page has handled it.
   * @param {ClipboardEvent} event
   * @param {DataTransfer} data
   */
  function replay(event, data) {
    event.stopImmediatePropagation();
    const options = { clipboardData: data, bubbles: true, cancelable: true, composed: true };
    return event.composedPath()[0].dispatchEvent(new ClipboardEvent(event.type, options));
  }

  /** @returns {[string, string][]} */
  function selected() {
    let field = document.activeElement;
    while (field?.shadowRoot?.activeElement) field = field.shadowRoot.activeElement;
    const selection = getSelection();
    const text = String(selection);
    if (!selection || !text || field?.matches("input[type=password]")) return [];
    if (field?.matches("input, textarea")) return [["text/plain", text]];
    const markup = document.createElement("div");
    markup.append(selection.getRangeAt(0).cloneContents());
    return Object.entries({ "text/plain": text, "text/html": markup.innerHTML });
  }

  function copy(/** @type {ClipboardEvent} */ event) {
    if (!event.isTrusted) return;
    const data = new DataTransfer();
    if (!replay(event, data)) event.preventDefault();
    const items = event.defaultPrevented
      ? data.types.map((type) => /** @type {[string, string]} */ ([type, data.getData(type)]))
      : selected();
    if (items.length > 0) store(items);
  }

  function paste(/** @type {ClipboardEvent} */ event) {
    if (!event.isTrusted) return;
    event.preventDefault();
    const dataTransfer = new DataTransfer();
    for (const [type, content] of Object.entries(copied.items)) {
      if (isPicture(type)) dataTransfer.items.add(fileOf(type));
      else dataTransfer.setData(type, content);
    }
    const [target] = event.composedPath();
    const { "text/plain": text, "text/html": html } = copied.items;
    if (!replay(event, dataTransfer) || !(text || html) || !(target instanceof HTMLElement)) return;
    if (!target.matches(":read-write")) return;
    const content = target.isContentEditable ? { dataTransfer } : { data: text };
    const options = {
      inputType: "insertFromPaste",
      bubbles: true,
      cancelable: true,
      composed: true,
    };
    if (!target.dispatchEvent(new InputEvent("beforeinput", { ...options, ...content }))) return;
    // Where Trusted Types are enforced, Chrome takes no markup from a script.
    const isRich = html && target.isContentEditable;
    try {
      if (isRich && document.execCommand("insertHTML", false, html)) return;
    } catch {}
    const plain = target.localName === "input" ? text?.trimEnd().replace(/\r?\n/g, " ") : text;
    document.execCommand("insertText", false, plain);
  }

  listen("copy", copy);
  listen("cut", copy);
  listen("paste", paste);

  // Chrome's own writing goes first, since it refuses what it would refuse a person.
  const clipboard = globalThis.Clipboard?.prototype;
  intercept(clipboard, "writeText", async (proceed, [text]) => {
    await proceed();
    store([["text/plain", String(text)]]);
  });
  intercept(clipboard, "write", async (proceed, [[item]]) => {
    await proceed();
    const read = async (/** @type {string} */ type) => {
      const blob = await item.getType(type);
      return [type, isPicture(type) ? (await blob.bytes()).toBase64() : await blob.text()];
    };
    store(await Promise.all((item?.types ?? []).map(read)));
  });

  // Where Chrome would ask, a person would allow it.
  async function checkPermission() {
    const name = /** @type {PermissionName} */ ("clipboard-read");
    if ((await navigator.permissions.query({ name })).state === "denied")
      throw new DOMException("Read permission denied.", "NotAllowedError");
  }
  intercept(clipboard, "readText", async () => {
    await checkPermission();
    return copied.items["text/plain"] ?? "";
  });
  intercept(clipboard, "read", async () => {
    await checkPermission();
    const types = Object.keys(copied.items).filter((type) => ClipboardItem.supports(type));
    const files = Object.fromEntries(types.map((type) => [type, fileOf(type)]));
    return types.length > 0 ? [new ClipboardItem(files)] : [];
  });
}
