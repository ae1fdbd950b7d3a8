# Provokes each message that docs/troubleshooting.md quotes.
exec 2>&1
scenario() { printf '%s\n' "$@" > a.scenario.yaml; mcpbench run a.scenario.yaml; }

mcpbench check
mcpbench run
mcpbench wrap
mcpbench trace calls
mcpbench init node server.js
mcpbench call -- no-such-program
mcpbench call -- false
mcpbench call --timeout 50ms -- sh -c 'cat > /dev/null'
mcpbench call --url "http://$CLOSED/mcp"

echo 'tools: [{name: search, annotations: {readOnlyHint: true}}, {name: erase}]' > docs.yaml
echo '{"mcpServers": {"docs": {"command": "mcpbench", "args": ["fake", "docs.yaml"]}}}' > .mcp.json
mcpbench call
mcpbench trust
mcpbench init
mcpbench call erase
mcpbench call search --args '{"query": "pay"}'
mcpbench trace export last -o docs.jsonl

replay='servers: {docs: {replay: docs.jsonl}}' step='{call: search, args: {query: pay}}'
scenario 'step: []'
scenario "$replay" 'policy: {deny: [mcp__docs__search]}' "steps: [$step]"
scenario "$replay" 'steps: [{call: search}]'
scenario "$replay" "steps: [$step, $step]"
scenario "$replay" 'steps: [{call: search, args: {query: pay}, expect: {snapshot: true}}]'
scenario 'config: .mcp.json' 'lock: mcpbench.lock' 'steps: [{call: search, expect: {contains: ok}}]'
scenario 'servers: {docs: {command: sh, args: [-c, "echo hello; exec mcpbench fake docs.yaml"]}}' "steps: [$step]"
scenario 'servers: {docs: {command: "${UNSET}"}}' "steps: [$step]"

echo '{"mcpServers": {"docs": {"command": "mcpbench", "args": ["fake", "./docs.yaml", "--seed", "2"], "env": {"API_KEY": "q7Zr4Lw9Xc2Vb8Nm"}}}}' > .mcp.json
mcpbench call
mcpbench run scenarios
scenario 'config: .mcp.json' "$replay" "steps: [$step]"
printf '%s\n' 'import: [.mcp.json]' 'policy: {deny: [mcp.docs.erase]}' > mcpbench.yaml
mcpbench check
true
