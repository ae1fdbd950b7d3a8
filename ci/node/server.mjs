// A server on the official TypeScript SDK, with the tools echo, count and fail.
//
//   node server.mjs [http|sse]
//
// It speaks both eras on stdio or Streamable HTTP, or the older HTTP+SSE. Over
// HTTP it takes a free port on loopback, and prints its URL on stderr.
import { createServer } from "node:http";
import { Readable } from "node:stream";
import { createMcpHandler, fromJsonSchema, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

const text = (value) => ({ content: [{ type: "text", text: String(value) }] });
let count = 0;

function counter() {
  const server = new McpServer({ name: "counter", version: "1.0.0" });
  const inputSchema = fromJsonSchema({ type: "object", properties: { message: { type: "string" } } });
  server.registerTool("echo", { inputSchema }, ({ message }) => text(message));
  server.registerTool("count", {}, () => text(++count));
  server.registerTool("fail", {}, () => ({ ...text("it failed"), isError: true }));
  return server;
}

function streamable() {
  const handler = createMcpHandler(counter);
  return async (req, res) => {
    const { method, headers } = req;
    const body = method === "POST" ? Readable.toWeb(req) : undefined;
    const response = await handler.fetch(new Request(`http://${headers.host}${req.url}`, { method, headers, body, duplex: "half" }));
    res.writeHead(response.status, Object.fromEntries(response.headers)).flushHeaders();
    Readable.from(response.body ?? []).pipe(res);
  };
}

async function sse() {
  const { SSEServerTransport } = await import("@modelcontextprotocol/sdk/server/sse.js");
  const sessions = new Map();
  return async (req, res) => {
    if (req.method === "GET") {
      const transport = new SSEServerTransport("/messages", res);
      sessions.set(`/messages?sessionId=${transport.sessionId}`, transport);
      await counter().connect(transport);
    } else if (sessions.has(req.url)) {
      await sessions.get(req.url).handlePostMessage(req, res);
    } else {
      res.writeHead(404).end();
    }
  };
}

const mode = process.argv[2];
if (mode) {
  const [handler, path] = mode === "sse" ? [await sse(), "/sse"] : [streamable(), "/mcp"];
  const http = createServer(handler).listen(0, "127.0.0.1", () => {
    console.error(`listening at http://127.0.0.1:${http.address().port}${path}`);
  });
} else {
  serveStdio(counter);
}
