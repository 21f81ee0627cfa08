import * as acp from "@agentclientprotocol/sdk/unstable";

export const AUTH_REQUIRED = -32_000;

const wantsLogin = (error: unknown): boolean => error instanceof acp.RequestError && error.code === AUTH_REQUIRED;

/** The protocol does not say which ways need a person, so only those that are named for a key are tried. */
const takesKey = (way: acp.AuthMethod): boolean =>
  !("type" in way && way.type === "terminal") && /api[-_ ]?key/i.test(`${way.id} ${way.name}`);

/** Makes a request. If the agent wants a login first, it is asked to use the key in its environment. */
export async function signedIn<Result>(
  agent: acp.ClientContext,
  ways: readonly acp.AuthMethod[],
  request: () => Promise<Result>,
): Promise<Result> {
  try {
    return await request();
  } catch (error) {
    if (!wantsLogin(error)) throw error;
    for (const { id: methodId } of ways.filter(takesKey)) {
      const isIn = await agent.request(acp.methods.agent.authenticate, { methodId }).then(
        () => true,
        () => false,
      );
      if (isIn) return request();
    }
    throw error;
  }
}
