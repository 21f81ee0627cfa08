/** Artel's own remedies are written for a terminal or a program. Only whole phrases are matched, so other text stays. */
const REMEDIES: readonly (readonly [RegExp, string])[] = [
  [/List the runs with `artel runs`, and check --data or --server\./, "It may have been deleted."],
  [/Go on with `artel resume \S+`\./, "Resume it to go on."],
  [/Watch it with `artel log \S+ --follow`, or stop that process first\./, "Try again once that process has stopped."],
  [/(?<=[Cc]ancel it(?: first)?): `artel cancel \S+`/, ""],
  [/ ?Add it with `artel playbook import FILE`\./, ""],
  [/`artel memory list` shows their ids\./, "It may have been removed."],
  [/ ?\/openapi\.json describes every request\./, ""],
  [/Put its file in the folder of --teams\./, "Its file is not among the server's teams."],
  [
    /Fork it with `artel fork`, which works in that folder, or with --restore in a new one\./,
    "It cannot be forked here.",
  ],
  [/Fork without --restore, or at another event\./, "Fork at another event."],
  [/with --model PROVIDER\/MODEL\./, "in the team's file."],
  [/(?<=in the team|to the team), or (?:give|pass) --model\./, "."],
  [/See how it stands with `artel show \S+`\./, "Open it to see how it stands."],
];

export const forBrowser = (message: string): string =>
  REMEDIES.reduce((text, [phrase, instead]) => text.replace(new RegExp(phrase, "g"), instead), message);
