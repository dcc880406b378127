// Usage: node istanbul.mjs, in a folder with site/{mapped,flat}.js and the report `out` of their
// scripts. Prints how our lines compare with those of v8-to-istanbul.

import { readFileSync } from "node:fs";
import { eachMapping, TraceMap } from "@jridgewell/trace-mapping";
import v8ToIstanbul from "v8-to-istanbul";

const read = (/** @type {string} */ file) => JSON.parse(readFileSync(file, "utf8"));

/**
 * Our coverage.json, and their hits for each file and line from the same ranges.
 * @param {string} name
 */
async function both(name) {
  const ours = read(`out/${name}/coverage.json`);
  const [script] = Object.values(ours.scripts);
  const converter = v8ToIstanbul(`site/${name}.js`);
  await converter.load();
  converter.applyCoverage(
    script.functions.map(({ name, ranges }) => ({
      functionName: name,
      isBlockCoverage: true,
      ranges: ranges.map((each) => ({
        startOffset: each.start_offset,
        endOffset: each.end_offset,
        count: each.count,
      })),
    })),
  );
  const files = Object.entries(converter.toIstanbul());
  const theirs = (/** @type {string} */ file, /** @type {string | number} */ line) =>
    files.find(([path]) => path.endsWith(`/${file}`))?.[1].s[Number(line) - 1];
  return { script, sources: ours.sources, theirs };
}

// They count a line's indentation as part of it. Without any, every count must be the same.
const flat = await both("flat");
const flatLines = Object.entries(flat.script.lines);
const unequal = flatLines.filter(([line, hits]) => hits !== flat.theirs("flat.js", line));

// They map only the two ends of each range. Where we differ, their own count of the bundle's lines
// that were made from the source line decides.
const mapped = await both("mapped");
const madeFrom = new Map();
eachMapping(new TraceMap(read("site/mapped.js.map")), ({ source, originalLine, generatedLine }) => {
  const key = `${source?.replace("../", "")}:${originalLine}`;
  madeFrom.set(key, [...(madeFrom.get(key) ?? []), generatedLine]);
});
const lines = Object.entries(mapped.sources).flatMap(([file, { lines }]) =>
  Object.entries(lines).map(([line, hits]) => ({ file, line, ran: hits > 0 })),
);
const different = lines.filter(({ file, line, ran }) => ran !== mapped.theirs(file, line) > 0);
// They count `} else if (x) {` and `} catch (e) {` as run, for their first bracket alone.
const bundle = readFileSync("site/flat.js", "utf8").split("\n");
const unexplained = different.filter(({ file, line, ran }) =>
  madeFrom
    .get(`${file}:${line}`)
    .every(
      (each) =>
        ran !== flat.theirs("flat.js", each) > 0 &&
        (ran || !/^} (else|catch)/.test(bundle[each - 1])),
    ),
);

console.log(
  JSON.stringify({
    bundle: flatLines.length,
    unequal,
    mapped: lines.length,
    missed: lines.filter(({ ran }) => !ran).length,
    different: different.length,
    unexplained,
  }),
);
