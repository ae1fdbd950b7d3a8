// Runs a host, given as the arguments, beside all that it talks to: a remote
// server that wants its secrets, and a model that calls one tool of each server.
import { spawn } from "node:child_process";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const calls = [["docs", "search"], ["memory", "read_graph"], ["web", "lookup"]];

function remote(req, body, res) {
  const { authorization, "x-team": team } = req.headers;
  if (!req.url.endsWith("?token=url-secret-1234") || authorization !== "Bearer header-secret-1234" || team !== "blue") return res.writeHead(403).end();
  if (body.id === undefined) return res.writeHead(202).end();
  const result = {
    initialize: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "web", version: "1" } },
    "tools/list": { tools: [{ name: "lookup", inputSchema: { type: "object" }, annotations: { readOnlyHint: true } }] },
    "tools/call": { content: [{ type: "text", text: "found" }] },
  }[body.method];
  const answer = result ? { result } : { error: { code: -32601, message: "no such method" } };
  res.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ jsonrpc: "2.0", id: body.id, ...answer }));
}

function* messages(call, id) {
  const usage = { input_tokens: 1, output_tokens: 1 };
  const block = call ? { type: "tool_use", id, name: `mcp__${call.join("__")}`, input: {} } : { type: "text", text: "done" };
  yield { type: "message_start", message: { id, type: "message", role: "assistant", model: "scripted", content: [], usage } };
  yield { type: "content_block_start", index: 0, content_block: block };
  yield { type: "content_block_stop", index: 0 };
  yield { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage };
  yield { type: "message_stop" };
}

function* responses(call, id) {
  const item = call
    ? { type: "function_call", call_id: id, namespace: `mcp__${call[0]}`, name: call[1], arguments: "{}" }
    : { type: "message", role: "assistant", content: [{ type: "output_text", text: "done" }] };
  yield { type: "response.output_item.done", item };
  yield { type: "response.completed", response: { id } };
}

const server = createServer(async (req, res) => {
  if (req.method !== "POST") return res.writeHead(405).end();
  const body = await json(req);
  if (req.url.startsWith("/mcp")) return remote(req, body, res);
  const made = JSON.stringify(body).match(/"type":"(tool_result|function_call_output)"/g)?.length ?? 0;
  res.writeHead(200, { "content-type": "text/event-stream" });
  for (const event of (req.url.includes("/messages") ? messages : responses)(calls[made], `call_${made}`)) {
    res.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
  }
  res.end();
});
server.listen(7000, "127.0.0.1", () => {
  spawn(process.argv[2], process.argv.slice(3), { stdio: ["ignore", "inherit", "inherit"] }).on("exit", (code) => process.exit(code ?? 1));
});
