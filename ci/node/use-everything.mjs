// Uses all that server-everything offers a client, and prints how each use ended.
//
//   node use-everything.mjs PLAN
//
// PLAN is JSON:
//   client        "sdk" for @modelcontextprotocol/sdk, or "legacy" or "modern" for @modelcontextprotocol/client
//   command, url  the server's command line, or its URL
//   prefix        what stands before the names of its tools and prompts
//   capabilities  what the client declares
//
// The output maps each use to what came of it, without the parts that vary.
import * as current from "@modelcontextprotocol/client";
import * as currentStdio from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { InMemoryTaskStore } from "@modelcontextprotocol/sdk/experimental/tasks/stores/in-memory.js";
import * as types from "@modelcontextprotocol/sdk/types.js";

const { client: kind, command, url, prefix = "", capabilities } = JSON.parse(process.argv[2]);
const sdk = kind === "sdk";
const info = { name: "mcpbench-interop", version: "1.0.0" };
const client = sdk
  ? new Client(info, { capabilities, taskStore: new InMemoryTaskStore() })
  : new current.Client(info, { capabilities, versionNegotiation: { mode: kind === "modern" ? { pin: "2026-07-28" } : "legacy" } });

let asked = [];
function answer(capability, method, schema, reply) {
  if (!capabilities[capability]) return;
  client.setRequestHandler(sdk ? schema : method, async (request, extra) => {
    if (capability !== "roots") asked.push(method); // roots are asked for at any time
    if (!request.params?.task) return reply;
    const task = await extra.taskStore.createTask({});
    await extra.taskStore.storeTaskResult(task.taskId, "completed", reply);
    return { task };
  });
}
answer("elicitation", "elicitation/create", types.ElicitRequestSchema, { action: "decline" });
answer("sampling", "sampling/createMessage", types.CreateMessageRequestSchema, { role: "assistant", model: "m", content: { type: "text", text: "a sample" } });
answer("roots", "roots/list", types.ListRootsRequestSchema, { roots: [{ uri: "file:///project", name: "project" }] });
const updated = new Promise((resolve) =>
  client.setNotificationHandler(sdk ? types.ResourceUpdatedNotificationSchema : "notifications/resources/updated", (n) => resolve(n.params.uri)),
);

const Stdio = sdk ? StdioClientTransport : currentStdio.StdioClientTransport;
const HTTP = sdk ? StreamableHTTPClientTransport : current.StreamableHTTPClientTransport;
await client.connect(url ? new HTTP(new URL(url)) : new Stdio({ command: command[0], args: command.slice(1), env: process.env, stderr: "ignore" }));
await new Promise((resolve) => setTimeout(resolve, 1000)); // the server adds tools after the handshake

const uses = {};
async function use(name, run) {
  asked = [];
  try {
    uses[name] = { ...(await run()), asked };
  } catch (error) {
    uses[name] = { failed: error.message };
  }
}
const kinds = (blocks) => ({ blocks: blocks.map((b) => b.type ?? b.content?.type ?? b.mimeType) });

async function callAsTask(params) {
  for await (const message of client.experimental.tasks.callToolStream(params)) {
    if (message.type === "error") throw message.error;
    if (message.type === "result") return message.result;
  }
}

const args = {
  echo: { message: "hi" },
  "get-annotated-message": { messageType: "success" },
  "get-structured-content": { location: "Chicago" },
  "get-sum": { a: 1, b: 2 },
  "gzip-file-as-resource": { name: "a.gz", data: "data:text/plain,hello" },
  "simulate-research-query": { topic: "python", ambiguous: true },
  "trigger-long-running-operation": { duration: 0.1, steps: 1 },
  "trigger-sampling-request": { prompt: "hi" },
  "trigger-sampling-request-async": { prompt: "hi" },
  "trigger-url-elicitation": { url: "http://127.0.0.1/confirm" },
};
const own = ({ name }) => name.startsWith(prefix);
const [first] = (await client.listResources()).resources.filter((r) => r.uri.startsWith("demo:"));
await (kind === "modern" ? client.listen({ resourceSubscriptions: [first.uri] }) : client.subscribeResource({ uri: first.uri }));

for (const tool of (await client.listTools()).tools.filter(own)) {
  const name = tool.name.slice(prefix.length);
  await use(`tool ${name}`, async () => {
    const params = { name: tool.name, arguments: args[name] ?? {} };
    const result = await (sdk && tool.execution?.taskSupport === "required" ? callAsTask(params) : client.callTool(params));
    if (result.isError) throw new Error(result.content[0].text);
    for (const { uri } of result.content.filter((b) => b.type === "resource_link")) await client.readResource({ uri });
    return { ...kinds(result.content), root: JSON.stringify(result).includes("file:///project") };
  });
}
await use("update", async () => ({ uri: await updated }));
for (const { uri } of (await client.listResources()).resources.filter((r) => r.uri.startsWith("demo:"))) {
  await use(`resource ${uri}`, async () => kinds((await client.readResource({ uri })).contents));
}
for (const { uriTemplate } of (await client.listResourceTemplates()).resourceTemplates) {
  await use(`template ${uriTemplate}`, async () => ({
    ...kinds((await client.readResource({ uri: uriTemplate.replace("{resourceId}", "7") })).contents),
    values: (await client.complete({ ref: { type: "ref/resource", uri: uriTemplate }, argument: { name: "resourceId", value: "7" } })).completion.values,
  }));
}
const values = { city: "Oslo", department: "Sales", name: "David", resourceType: "Text", resourceId: "1" };
for (const { name, arguments: [argument] = [] } of (await client.listPrompts()).prompts.filter(own)) {
  await use(`prompt ${name.slice(prefix.length)}`, async () => ({
    ...kinds((await client.getPrompt({ name, arguments: values })).messages),
    values: argument && (await client.complete({ ref: { type: "ref/prompt", name }, argument: { name: argument.name, value: "S" } })).completion.values,
  }));
}
await client.close();
console.log(JSON.stringify(uses));
process.exit(0);
