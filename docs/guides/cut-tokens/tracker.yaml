tools:
  - name: get_ticket
    description: Return a ticket's title and state.
    input_schema: {type: object, properties: {id: {type: integer}}, required: [id]}
    annotations: {readOnlyHint: true}
    replies: [{text: "7, open: How much holiday do I get?"}]
  - name: close_ticket
    description: Close a ticket, with a comment for the person who opened it.
    input_schema: {type: object, properties: {id: {type: integer}, comment: {type: string}}, required: [id]}
    replies: [{text: Closed.}]
  - name: list_tickets
    description: List the tickets that fit a filter, the newest first, a page at a time.
    input_schema:
      type: object
      properties: {state: {enum: [open, closed, all]}, assignee: {type: string}, labels: {type: array, items: {type: string}}, page: {type: integer}}
    annotations: {readOnlyHint: true}
    replies: [{text: "7, open: How much holiday do I get?"}]
  - name: create_ticket
    description: Open a new ticket, and tell the people who follow its labels.
    input_schema:
      type: object
      properties: {title: {type: string}, body: {type: string}, labels: {type: array, items: {type: string}}, priority: {enum: [low, normal, high]}}
      required: [title]
    replies: [{text: Opened ticket 8.}]
