// Lists the tools of the stdio server named by the arguments, and prints
// tiktoken's counts for them. It uses no SDK, which would reorder the keys.
//
//   node count-tools.mjs SERVER-NAME COMMAND...
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { get_encoding } from "tiktoken";

const [server, command, ...args] = process.argv.slice(2);
const child = spawn(command, args, { stdio: ["pipe", "pipe", "ignore"] });
const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
const send = (message) => child.stdin.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");

async function request(method, params) {
  send({ id: method, method, params });
  for (;;) {
    const reply = JSON.parse((await lines.next()).value);
    if (reply.id === method) return reply.result;
  }
}

const { instructions = "" } = await request("initialize", {
  protocolVersion: "2025-11-25",
  capabilities: {},
  clientInfo: { name: "count-tools", version: "1" },
});
send({ method: "notifications/initialized" });
const { tools } = await request("tools/list");
child.kill();

const counts = {};
for (const name of ["o200k", "cl100k"]) {
  const encoding = get_encoding(`${name}_base`);
  const count = (text) => encoding.encode_ordinary(text).length;
  counts[name] = { instructions: count(instructions), tools: {} };
  for (const tool of tools) {
    const sent = { name: `mcp__${server}__${tool.name}`, description: tool.description ?? "", input_schema: tool.inputSchema };
    counts[name].tools[`mcp.${server}.${tool.name}`] = count(JSON.stringify(sent));
  }
}
console.log(JSON.stringify(counts));
