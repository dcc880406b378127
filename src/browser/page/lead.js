/**
 * The width of the text with which one of a node's lines starts, if it still does.
 * @this {Text}
 * @param {number} start where the line starts in the node
 * @param {string} lead with its white space collapsed
 */
function leadWidth(start, lead) {
  const words = lead.split(" ").map((word) => word.replace(/[^\p{L}\p{N}]/gu, "\\$&"));
  const [found] = this.data.slice(start).match(`^${words.join("\\s+")}`) ?? [];
  if (!found) return null;
  const [line, rest] = [start, start + found.length].map((offset) => {
    const range = new Range();
    range.setStart(this, offset);
    range.setEnd(this, this.length);
    return range.getClientRects()[0];
  });
  // Otherwise the text is turned, or runs from the right.
  const isPlain = line && rest && line.top === rest.top && Math.abs(line.right - rest.right) < 1;
  return isPlain ? rest.left - line.left : null;
}
