# A scout lists the modules, a coder ports each in a copy of its own, and the tests and a reviewer check the whole.
name: migrate
model: anthropic/claude-sonnet-5-6

plan:
  - { id: find, role: scout, task: List the modules that the request asks to port. }
  - { id: port, role: coder, task: Port this module., each: { $from: find, path: /modules } }
  # What is installed in a coder's copy stays there, so the dependencies that the coders named are installed here.
  - { id: install, tool: install, reviews: [port] }
  # A failure sends back the coders whose modules it names. The reviewer can send back single ones too.
  - { id: test, tool: run_tests, needs: [install], reviews: [port] }
  - { id: review, role: reviewer, task: Review the port., needs: [test], reviews: [port] }
  - id: warn
    role: writer
    task: Write BREAKING.md, which tells the library's users what they must change.
    needs: [review]
    when: { $from: find, path: /breaking }
  - { id: report, role: writer, task: Say in a few lines what was ported. Write no file., needs: [port, warn] }

roles:
  scout:
    instructions: List only modules that still need the work. Say whether the port will break the code of their users.
    tools: [read_file, list_files, search_files]
    output:
      type: object
      properties:
        modules:
          type: array
          items: { type: object, properties: { path: { type: string } }, required: [path], additionalProperties: false }
        breaking: { type: boolean }
      required: [modules, breaking]
      additionalProperties: false

  coder:
    instructions: |
      Change only your own module, and keep its behaviour. Others port the rest at the same time, so write it as if
      they had finished. If a failure that you are shown lies in another module, change nothing and say so.
      If your module needs a new dependency, add it to package.json. It is installed before the tests run.
    tools: [read_file, search_files, write_file, edit_file]
    workspace: isolated

  reviewer:
    instructions: Judge the diff. Send back only the modules in which you can point to a defect.
    tools: [read_file, search_files]

  writer:
    instructions: Write briefly, for people who use the library.
    tools: [read_file, write_file]

tools:
  install:
    description: Install the dependencies that package.json names.
    # It has the network, so it runs no script that a coder or a package brings.
    command: [npm, install, --ignore-scripts, --no-audit, --no-fund]
    effect: idempotent
    network: true
    timeout: 10m

  run_tests:
    description: Run the repository's tests.
    command: [node, --test, --test-reporter=spec]
    effect: idempotent
    timeout: 2m

# Each module is a task.
limits: { tasks: 500 }

# A server gives each run a copy of this folder to work in.
files: ./units
