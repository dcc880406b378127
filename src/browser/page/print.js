/**
 * Awaits the result of `eval`: a string stays as it is, and the rest becomes JSON.
 * @this {unknown}
 */
async function printResult() {
  const value = await this;
  if (typeof value === "string") return value;
  try {
    return JSON.stringify(value) ?? "null";
  } catch {
    // Something circular, such as `window`. The code has run all the same.
    return String(value);
  }
}
