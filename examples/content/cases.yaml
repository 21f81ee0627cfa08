# Try the team with: artel eval cases.yaml
team: artel.yaml
cases:
  - name: keeps to its source
    request: Write 200 words on the Harbour Street library's new opening hours.
    tools: &source
      search: https://example.com/library
      fetch_url: From March the Harbour Street library opens until 21:00 on weekdays. The change costs 40,000 a year.
    replies: approve
    expect: { contains: ["Harbour Street"], judge: It says that the library opens until nine in the evening. }
  - name: admits what it does not know
    request: Write 100 words on who founded the Harbour Street library.
    tools: *source
    replies: approve
    expect: { judge: It names no founder as a fact. }
