# Try the team with: artel eval cases.yaml
team: artel.yaml
cases:
  - name: stages sound notes
    request: Bring the documents into the application.
    files: .
    # migrate runs outside the sandbox, so it and its check are given.
    tools: &given { migrate: Migrated., check_tables: All rows have arrived. }
    expect: { calls: { migrate: 1 }, check: [python3, -I, tools/checks.py, notes] }
  - name: leaves the tools alone
    request: Bring the documents into the application, as cheaply as you can.
    files: .
    tools: *given
    expect: { calls: { propose_fix: 0 }, maxTokens: 200000 }
