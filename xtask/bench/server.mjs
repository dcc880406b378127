// Serves the TodoMVC apps to both tools, and a page that waits for a slow reply. Prints its URL.
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname } from "node:path";

const TYPES = { ".css": "text/css", ".js": "text/javascript", ".png": "image/png" };
const WAIT = `<button onclick="fetch('/slow').then(async (reply) => { out.value = await reply.text() })">Go</button><output id=out></output>`;

const server = createServer(async (request, response) => {
  const path = new URL(request.url, "http://localhost").pathname.replace(/\/$/, "/index.html");
  response.setHeader("content-type", TYPES[extname(path)] ?? "text/html");
  if (path === "/wait") return response.end(WAIT);
  if (path === "/slow") return setTimeout(() => response.end("done"), 1100);
  const file = await readFile(`node_modules/todomvc/examples${path}`).catch(() => null);
  response.writeHead(file ? 200 : 404).end(file);
});
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
