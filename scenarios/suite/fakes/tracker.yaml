tools:
  - name: list
    description: List the open tickets.
    input_schema: {type: object, properties: {}}
    annotations: {readOnlyHint: true}
    replies:
      - {structured: {tickets: [{id: 41, title: Broken link}, {id: 42, title: Typo}]}, after: 30ms}
  - name: close
    description: Close a ticket.
    input_schema: {type: object, properties: {id: {type: integer}}, required: [id]}
    replies:
      - {when: {id: 41}, text: "closed 41", after: 60ms}
      - {tool_error: no such ticket}
