# Studies a repository, makes a change, runs the tests and reviews it. The plan is fixed, so no tokens go on coordination.
name: feature
model: anthropic/claude-sonnet-5-6

plan:
  - { id: study, role: researcher, task: "Find the code, data and tests that the request touches." }
  - { id: code, role: coder, task: "Make the change, with tests for it.", needs: [study] }
  # A failing run sends `code` back with its output. You are asked about failures that were there before.
  - { id: test, tool: run_tests, reviews: [code], baseline: true }
  # So does a rework verdict, and then the tests run again, since they passed on code that is gone.
  - { id: review, role: reviewer, task: Review the change., needs: [test], reviews: [code] }
result: code
verify: checker

roles:
  researcher:
    instructions: |
      Read the repository and report what a coder needs: the files to change, the conventions to keep, and what
      in the data could trip a first attempt. Name the file behind each finding. Change nothing.
    tools: [read_file, list_files, search_files]
    turns: 20

  coder:
    instructions: |
      Make the smallest change that meets the whole request, in the style of the code around it, and test it.
      Add no dependency. Finish with what you changed, file by file, and list whatever you had to assume.
    tools: [read_file, list_files, search_files, write_file, edit_file, run_tests, ask_agent]

  reviewer:
    instructions: |
      Judge the diff and the code around it, not the coder's account. Look for what the tests miss: the ends of
      ranges, empty input, text that needs escaping. Send the work back only for a defect that you can point to.
    tools: [read_file, list_files, search_files]
    turns: 20

  checker:
    instructions: Check each requirement against the files. Evidence is a line of code or a test, not a claim.
    tools: [read_file, list_files, search_files, read_result]
    turns: 20

tools:
  run_tests:
    description: Run the repository's tests.
    command: [node, --test, --test-reporter=spec]
    effect: idempotent
    timeout: 2m

# A server gives each run a copy of this folder to work in.
files: ./shop
