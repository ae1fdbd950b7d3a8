// The peer of mcpbench budget: it prints the cost of a saved tools/list result.
import { readFileSync } from "node:fs";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";

let total = 0;
for (const { name, description, inputSchema } of JSON.parse(readFileSync(process.argv[2], "utf8")).tools) {
  total += countTokens(JSON.stringify({ name: `mcp__s__${name}`, description, input_schema: inputSchema }));
}
console.log(total);
