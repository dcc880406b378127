// Usage: node schema.mjs SCHEMA FILE...

import { readFileSync } from "node:fs";
import Ajv from "ajv";
import addFormats from "ajv-formats";

const [schema, ...files] = process.argv.slice(2);
const read = (/** @type {string} */ file) => JSON.parse(readFileSync(file, "utf8"));
const validate = addFormats(new Ajv({ strict: false, logger: false })).compile(read(schema));
for (const file of files.filter((each) => !validate(read(each)))) {
  validate(read(file));
  console.log(file, validate.errors);
  process.exitCode = 1;
}
