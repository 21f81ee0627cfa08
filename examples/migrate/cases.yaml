# Try the team with: artel eval cases.yaml
team: artel.yaml
cases:
  - name: ports every module
    request: Port the modules in lib/ from CommonJS to ES modules.
    expect: { check: [node, --test] }
  - name: leaves no require behind
    request: Port the modules in lib/ from CommonJS to ES modules, with named exports only.
    expect: { check: [sh, -c, "! grep -rE 'require\\(|export default' lib"] }
