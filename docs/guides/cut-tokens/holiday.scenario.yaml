config: mcpbench.yaml
task: Find the holiday allowance, then close ticket 7.
matrix: {profile: [full, small]}
repeat: {times: 40, pass_rate: 0.9}
expect:
  task:
    answer: {contains: 25 days}
    calls: [{call: mcp.tracker.close_ticket, args: {id: 7}}]
    no_other_writes: true
