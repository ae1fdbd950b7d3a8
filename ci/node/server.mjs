// A server on the official TypeScript SDK that speaks both eras on stdio.
import { fromJsonSchema, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

const text = (value) => ({ content: [{ type: "text", text: String(value) }] });
let count = 0;

serveStdio(() => {
  const server = new McpServer({ name: "counter", version: "1.0.0" });
  const inputSchema = fromJsonSchema({ type: "object", properties: { message: { type: "string" } } });
  server.registerTool("echo", { inputSchema }, ({ message }) => text(message));
  server.registerTool("count", {}, () => text(++count));
  server.registerTool("fail", {}, () => ({ ...text("it failed"), isError: true }));
  return server;
});
