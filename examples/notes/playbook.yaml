name: notes
steps:
  - id: fetch
    goal: Have every document in inbox/.
    actions:
      - List the documents.
      - Fetch each one.
    tools: [list_documents, fetch_document]
    success: No listed document is missing.
    check: check_inbox

  - id: extract
    goal: Stage notes for every document.
    actions:
      - Read each document in inbox/.
      - Stage a note for each fact that somebody may need later, with its quote and at least one tag.
    tools: [read_file, stage_notes]
    success: Every document has notes.

  - id: quality
    goal: Leave no faulty note in staging.
    actions:
      - Run check_notes.
      - For each fault, read the document again and stage its notes anew.
    tools: [check_notes, read_file, stage_notes]
    success: check_notes finds nothing.
    check: check_notes

  - id: migrate
    goal: Bring the notes into the application's database.
    actions: Run migrate.
    tools: [migrate, read_file]
    success: Every staged table has arrived, whole.
    check: check_tables
