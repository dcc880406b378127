// Usage: node har.mjs FILE

import { readFileSync } from "node:fs";
import { har } from "har-validator";

await har(JSON.parse(readFileSync(process.argv[2], "utf8"))).catch(({ errors }) => {
  console.log(errors);
  process.exitCode = 1;
});
