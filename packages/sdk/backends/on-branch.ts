import { ArtelError, hasCode } from "../../../schemas/errors.ts";
import type { CommandOf } from "../../../schemas/types.ts";
import { quote } from "../../core/text.ts";
import { makeDataFolder } from "../../log/sqlite/driver/index.ts";
import { BranchHome } from "../../workspaces/branches/record.ts";
import { branchTaken, makeBranch, removeWorktree, repositoryAt } from "../../workspaces/branches/worktree.ts";
import { realOrGiven } from "../../workspaces/paths.ts";
import { Turns } from "../../workspaces/turns.ts";
import type { EmbeddedRuns } from "../embedded.ts";

type Start = CommandOf<"start">;

/** Gives a new run its branch and its worktree, and has `go` start it there. A start that is refused leaves neither. */
export async function startOnBranch<Result>(
  { host }: EmbeddedRuns,
  data: string,
  start: Start & { readonly branch: string },
  go: (command: Start) => Promise<Result>,
): Promise<Result> {
  const { run, branch } = start;
  const known = host.views.state(run);
  if (known?.context.branch === branch) return go(start);
  if (known)
    throw new ArtelError(
      "conflict",
      `Run ${run} exists, and not on the branch ${quote(branch)}.`,
      "Choose another id.",
    );
  // The one commit comes at the end.
  const team = { ...start.team, commit: false };
  (await host.adapters).check(team);
  const repository = await repositoryAt(realOrGiven(start.workspace));
  makeDataFolder(data);
  const home = BranchHome.for(data, repository, branch);
  const refuseInUse = (): void => {
    if (host.views.isInUse(home.tree)) throw branchTaken(branch, "belongs to another run until that is deleted");
  };
  refuseInUse();
  return new Turns(true).during(`making ${home.folder}`, undefined, async () => {
    refuseInUse();
    await removeWorktree(home, { hasBegun: false });
    let mayHaveBegun = false;
    try {
      const workspace = await makeBranch(home, { branch, repository, team, data });
      // It rejects if this process was told to stop meanwhile.
      await host.arrival(run);
      mayHaveBegun = true;
      return await go({ ...start, team, workspace, fresh: true });
    } catch (error) {
      // An interrupted process can no longer read the log.
      const isUnused = !mayHaveBegun || (!hasCode(error, "interrupted") && !host.views.isInUse(home.tree));
      if (isUnused) await removeWorktree(home, { hasBegun: false });
      throw error;
    }
  });
}
