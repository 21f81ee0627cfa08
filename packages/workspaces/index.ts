import { LocalWorkspaces, type WorkspacesOptions } from "./local-workspaces.ts";

export type { LocalWorkspaces, WorkspacesOptions };

export const createWorkspaces = (options: WorkspacesOptions): LocalWorkspaces => new LocalWorkspaces(options);
