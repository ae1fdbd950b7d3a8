tools:
  - name: search
    description: Search the staff handbook, and return the passages that fit best.
    input_schema: {type: object, properties: {query: {type: string}}, required: [query]}
    annotations: {readOnlyHint: true}
    replies: [{text: "Leave: staff get 25 days of holiday a year."}]
  - name: get_page
    description: Return one page of the handbook in full, with its author and the date of its last change.
    input_schema: {type: object, properties: {path: {type: string, description: "The page's path, such as leave/holiday."}}, required: [path]}
    annotations: {readOnlyHint: true}
    replies: [{text: "Holiday. Staff get 25 days a year, and may carry 5 over."}]
  - name: edit_page
    description: Replace the text of a page. The earlier text stays in the page's history.
    input_schema: {type: object, properties: {path: {type: string}, text: {type: string, description: The new text in Markdown.}, summary: {type: string}}, required: [path, text]}
    replies: [{text: Saved.}]
