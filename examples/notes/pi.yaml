# The same team, played by pi on a local model. Run it with -t pi.yaml.
name: notes
lead: archivist

roles:
  archivist:
    instructions: You turn documents into short notes for an application. Write down only what a document says.
    agent:
      command: [pi-acp]
      env: [PI_OFFLINE]
      files: { .pi/agent/models.json: pi/models.json, .pi/agent/settings.json: pi/settings.json }
    playbook: playbook.yaml
    tools:
      - list_documents
      - fetch_document
      - read_file
      - stage_notes
      - check_notes
      - migrate
      - recall
      - remember
      - save_script
      - propose_fix

# The agent can change none of these. To mend a tool, it must ask you with propose_fix.
protect: [tools/**, app/**, source/**, playbook.yaml, artel.yaml]

# A tool that only replaces what it wrote before is `repeatable`, so nobody is asked before rework calls it again.
tools:
  list_documents:
    description: List the names of the documents to be processed.
    command: [python3, -I, tools/documents.py, list]
    effect: none
  fetch_document:
    description: Fetch a document into inbox/.
    command: [python3, -I, tools/documents.py, fetch]
    effect: idempotent
    repeatable: true
    parameters:
      type: object
      required: [name]
      properties:
        name: { type: string }
        site: { enum: [primary, mirror], description: The default is primary. }
  stage_notes:
    description: Put all the notes of one document into staging.db, in place of its earlier ones.
    command: [python3, -I, tools/stage_notes.py]
    effect: idempotent
    repeatable: true
    parameters:
      type: object
      required: [document, notes]
      properties:
        document: { type: string }
        notes:
          type: array
          items:
            type: object
            required: [text, quote, tags]
            properties:
              text: { type: string, description: One fact in one sentence. }
              quote: { type: string, description: The words of the document that it rests on. }
              tags: { type: array, items: { type: string } }
  migrate:
    description: Copy staging.db into the application's database.
    command: [python3, -I, tools/migrate.py]
    effect: idempotent
    repeatable: true
    # app/ is read-only inside the sandbox, so this tool is the only way in.
    sandbox: false

  check_inbox:
    description: Fail unless every document has been fetched.
    command: [python3, -I, tools/checks.py, inbox]
    effect: none
  check_notes:
    description: Report what is wrong with the staged notes.
    command: [python3, -I, tools/checks.py, notes]
    effect: none
  check_tables:
    description: Fail unless every row of every staged table is in the application's database.
    command: [python3, -I, tools/checks.py, tables]
    effect: none
