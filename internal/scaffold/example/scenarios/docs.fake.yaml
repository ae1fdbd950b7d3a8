tools:
  - name: search
    description: Search the handbook.
    input_schema: {type: object, properties: {query: {type: string}}}
    annotations: {readOnlyHint: true}
    replies:
      - {when: {query: holiday}, text: "25 days a year", after: 120ms}
      - {text: "no match"}
  - name: delete_page
    description: Delete a page for good.
    input_schema: {type: object, properties: {page: {type: string}}}
    replies: [{text: deleted}]
