// Drives a server with the official TypeScript client, and prints its answers.
//
//   node client.mjs PLAN
//
// PLAN is JSON:
//   command  the server's command line, or
//   url      its URL, with optional `headers`, and `sse: true` for HTTP+SSE
//   era      "legacy" (the default), "modern", or "auto" to let the client choose
//   accept   true to accept what the server elicits, and not decline it
//   calls    a list of {tool, args} or {method, params}; `progress: true` asks for progress
//
// The output is {protocol, answers}. An answer has `result` or `error`, and
// `progress` and `asked` if the server reported or asked anything meanwhile.
import { Client, SSEClientTransport, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const plan = JSON.parse(process.argv[2]);

function transport() {
  if (plan.command) {
    const [command, ...args] = plan.command;
    return new StdioClientTransport({ command, args, env: process.env });
  }
  const Transport = plan.sse ? SSEClientTransport : StreamableHTTPClientTransport;
  return new Transport(new URL(plan.url), { requestInit: { headers: plan.headers ?? {} } });
}

const mode = { legacy: "legacy", auto: "auto", modern: { pin: "2026-07-28" } }[plan.era || "legacy"];
const client = new Client(
  { name: "mcpbench-interop", version: "1.0.0" },
  { capabilities: { elicitation: {}, sampling: {} }, versionNegotiation: { mode } },
);

let answer = {};
const replies = {
  "elicitation/create": plan.accept ? { action: "accept", content: {} } : { action: "decline" },
  "sampling/createMessage": { role: "assistant", model: "scripted", content: { type: "text", text: "a sample" } },
};
for (const [method, reply] of Object.entries(replies)) {
  client.setRequestHandler(method, () => {
    (answer.asked ??= []).push(method);
    return reply;
  });
}

await client.connect(transport());
const answers = [];
for (const call of plan.calls ?? []) {
  answers.push((answer = {}));
  const options = call.progress ? { onprogress: (p) => (answer.progress ??= []).push(p.progress) } : {};
  try {
    answer.result = await (call.tool
      ? client.callTool({ name: call.tool, arguments: call.args ?? {} }, options)
      : client.request({ method: call.method, params: call.params ?? {} }, options));
  } catch (error) {
    answer.error = { code: error.code, message: error.message };
  }
}
const protocol = client.getNegotiatedProtocolVersion();
await client.close();
console.log(JSON.stringify({ protocol, answers }));
