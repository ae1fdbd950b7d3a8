tools:
  - name: search
    description: Search the handbook.
    input_schema: {type: object, properties: {query: {type: string}}, required: [query]}
    annotations: {readOnlyHint: true}
    replies:
      - {when: {query: holiday}, text: "25 days a year", after: 120ms}
      - {text: "no match", after: 40ms}
  - name: delete_page
    description: Delete a page for good.
    input_schema: {type: object, properties: {page: {type: string}}, required: [page]}
    annotations: {destructiveHint: true}
    replies: [{text: deleted}]
resources:
  - {uri: "handbook://welcome", text: "Welcome aboard."}
prompts:
  - {name: summarise, text: "Summarise the handbook in three lines."}
