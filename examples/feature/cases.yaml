# Try the team with: artel eval cases.yaml
team: artel.yaml
cases:
  - name: adds a command
    request: Add the command `node src/cli.js count`, which prints the number of orders.
    expect: { check: [node, src/cli.js, count] }
  - name: keeps the tests passing
    request: Make `node src/cli.js` with an unknown command print its usage and exit with code 2.
    expect: { check: [node, --test], maxTokens: 300000 }
