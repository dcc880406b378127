// Serves the TodoMVC apps to both tools, a large bundle, and a page that waits for a slow reply. Prints its URL.
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname } from "node:path";

const TYPES = { ".css": "text/css", ".js": "text/javascript", ".png": "image/png" };
const WAIT = `<button onclick="fetch('/slow').then(async (reply) => { out.value = await reply.text() })">Go</button><output id=out></output>`;
const BUNDLE = `<script src="/big/babel.js"></script><button onclick="out.value = Babel.transform('() => 1', { presets: ['env'] }).code && 'done'">Go</button><output id=out></output>`;

const server = createServer(async (request, response) => {
  const path = new URL(request.url, "http://localhost").pathname.replace(/\/$/, "/index.html");
  response.setHeader("content-type", TYPES[extname(path)] ?? "text/html");
  if (path === "/wait") return response.end(WAIT);
  if (path === "/slow") return setTimeout(() => response.end("done"), 1100);
  if (path === "/bundle") return response.end(BUNDLE);
  const inPackage = `todomvc/examples${path}`.replace(
    "todomvc/examples/big/",
    "@babel/standalone/",
  );
  const file = await readFile(`node_modules/${inPackage}`).catch(() => null);
  response.writeHead(file ? 200 : 404).end(file);
});
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
