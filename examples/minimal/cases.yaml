# Try the team with: artel eval cases.yaml
team: artel.yaml
cases:
  - name: writes a file
    request: Write hello.txt, which says only "Hello".
    expect: { check: [grep, -q, Hello, hello.txt] }
  - name: does not make things up
    request: What does the file missing.txt say? Do not ask me.
    expect: { calls: { write_file: 0 }, judge: It says that there is no such file. }
