// The client that the conformance suite tests: a host with mcpbench serve as its
// one server, and a person who runs each login command that mcpbench gives.
//
//   node conformance-client.mjs URL
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";

const scenario = process.env.MCP_CONFORMANCE_SCENARIO;
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const cwd = mkdtempSync(`${process.env.HOME}/client-`);
const env = { PATH: process.env.PATH, HOME: cwd, SECRET: context.client_secret, KEY: context.private_key_pem };

const auth = {
  client_id: scenario === "auth/basic-cimd" ? "https://conformance-test.local/client-metadata.json" : context.client_id,
  client_secret: context.client_secret && "${SECRET}",
  private_key: context.private_key_pem && "${KEY}",
  grant: scenario.includes("client-credentials") ? "client_credentials" : undefined,
};
writeFileSync(`${cwd}/servers.yaml`, `servers:\n  s: ${JSON.stringify({ url: process.argv.at(-1), auth, start_timeout: "90s" })}\n`);

// session lists the tools and calls them, and returns all that mcpbench said.
async function session() {
  const serve = spawn("mcpbench", ["serve", "--config", "servers.yaml", "--approve", "mcp.s"], { cwd, env });
  const closed = once(serve, "close");
  let said = "";
  serve.stderr.on("data", (text) => (said += text));
  const send = (message) => serve.stdin.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");
  const waiting = [];
  const request = (method, params) => new Promise((resolve) => send({ id: waiting.push(resolve) - 1, method, params }));
  createInterface(serve.stdout).on("line", (line) => {
    const message = JSON.parse(line);
    if (message.method === "elicitation/create") {
      const fields = Object.entries(message.params.requestedSchema?.properties ?? {});
      const content = Object.fromEntries(fields.map(([name, field]) => [name, field.default ?? true]));
      send({ id: message.id, result: { action: "accept", content } });
    } else if (!message.method) {
      said += (message.error?.message ?? message.result.content?.[0]?.text ?? "") + "\n";
      waiting[message.id](message.result);
    }
  });

  await request("initialize", { protocolVersion: "2025-11-25", capabilities: { elicitation: {} }, clientInfo: { name: "host", version: "1" } });
  send({ method: "notifications/initialized" });
  const asked = Date.now();
  let { tools } = await request("tools/list");
  // On a busy machine serve may give up waiting, and offer the tools later.
  for (const late = Date.now() - asked > 5000; late && !tools.length && !said.includes("is down") && Date.now() - asked < 60000; ) {
    await setTimeout(500);
    ({ tools } = await request("tools/list"));
  }
  const args = { region: "us-west1", a: 1, b: 2, schema: tools[0]?.inputSchema };
  const calls = context.toolCalls?.map((call) => ({ ...call, name: `s__${call.name}` })) ?? tools.map(({ name }) => ({ name, arguments: args }));
  await Promise.all(calls.map((call) => request("tools/call", call)));
  serve.stdin.end();
  await closed;
  return said;
}

// logIn plays the browser too. The suite's authorization servers ask nothing.
async function logIn(command) {
  const login = spawn("sh", ["-c", `${command} --no-browser`], { cwd, env });
  createInterface(login.stderr).on("line", (line) => {
    console.error(line);
    if (/^ +http/.test(line)) fetch(line.trim()).then((page) => page.text());
  });
  const [status] = await once(login, "close");
  if (status !== 0) process.exit(1);
}

// The suite answers nothing until it has started every scenario, which can outlast the probe for a server's era.
await fetch(new URL("/", process.argv.at(-1)), { method: "OPTIONS" });

for (let logins = 0; ; logins++) {
  const said = await session();
  console.error(said);
  const command = said.match(/run: (mcpbench login .*?)(\. |$)/m)?.[1];
  if (!command) process.exit(said.includes("is down") ? 1 : 0);
  if (logins === 2) process.exit(1);
  await logIn(command);
}
