import type { AgentWork } from "../../core/index.ts";

/** The variables without which well-known agents would not do what their role says. */
export function defaultsFor({ approval }: AgentWork["agent"], isConfined: boolean): Record<string, string> {
  // In its usual mode, Codex puts its requests for permission to a model of its own, and no person would see them.
  if (approval) return { INITIAL_AGENT_MODE: "workspace-write" };
  if (!isConfined) return {};
  return {
    // Gemini CLI drops MCP servers in a folder that it does not trust. Trust lets that folder's settings grant permissions.
    GEMINI_CLI_TRUST_WORKSPACE: "true",
    // Codex's own sandbox cannot start inside this one, so each of its commands would fail.
    INITIAL_AGENT_MODE: "agent-full-access",
  };
}
