// A stdio server that writes all but ASCII as \u escapes, as Python's json
// module does. Beside a tool in Chinese it has many in awkward, seeded text.
import { createInterface } from "node:readline";

const bits = [..."aB1 /.<\"\\\n\r\t漢字ǅʰé\u0301\u00a0\u2028\u007f\u0000😀", "'s", "'LL", "The", " the", "  ", "\n \n", "<|endoftext|>"];
let seed = 1;
const random = (n) => (seed = (seed * 48271) % 2147483647) % n;
const awkward = (length) => Array.from({ length }, () => bits[random(bits.length)]).join("");
const tool = (name, description, about) => ({
  name,
  description,
  inputSchema: { type: "object", properties: { query: { type: "string", description: about } } },
});

const results = {
  initialize: {
    protocolVersion: "2025-11-25",
    capabilities: { tools: {} },
    serverInfo: { name: "escaped", version: "1" },
    instructions: "请先搜索，再回答。" + awkward(50_000),
  },
  "tools/list": {
    tools: [
      tool("search", "在员工手册中搜索，返回最相关的段落。", "要查找的关键词"),
      ...Array.from({ length: 300 }, (_, i) => tool(`t${i}`, awkward(40), awkward(10))),
    ],
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method } = JSON.parse(line);
  if (id === undefined) continue;
  const reply = method in results ? { result: results[method] } : { error: { code: -32601, message: "no such method" } };
  const text = JSON.stringify({ jsonrpc: "2.0", id, ...reply });
  console.log(text.replace(/[^ -~]/g, (unit) => "\\u" + unit.charCodeAt(0).toString(16).padStart(4, "0")));
}
