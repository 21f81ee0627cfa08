import { Caller, SignInOptions } from "../../../schemas/access.ts";
import type { People } from "../access/people.ts";
import { type Api, json, route } from "../api.ts";
import { addProtectedResourceRoutes } from "./protected-resource.ts";
import { addTokenTradeRoute, TOKEN_PATH } from "./token-trade.ts";

const me = route("get", "/v1/me", "showCaller", {
  summary: "Read who the token stands for, and what they may do.",
  responses: { 200: json(Caller, "Their groups and grants.") },
});

const signIn = route("get", "/sign-in.json", "showSignIn", {
  security: [],
  summary: "Read where the console sends people to sign in.",
  responses: { 200: json(SignInOptions, "The OpenID provider, if there is one.") },
});

export function addPeopleRoutes(api: Api, people: People | undefined): void {
  api.openapi(me, (c) => c.json(c.get("permit").caller, 200));
  api.openapi(signIn, (c) => {
    if (!people?.file.oidc.clientId) return c.json({}, 200);
    const { issuer, audience, clientId, scope } = people.file.oidc;
    const tokenPath = people.clientSecret && TOKEN_PATH;
    return c.json({ provider: { issuer, audience, clientId, scope, tokenPath } }, 200);
  });
  if (!people) return;
  const { oidc } = people.file;
  addProtectedResourceRoutes(api, oidc);
  if (oidc.clientId && people.clientSecret) addTokenTradeRoute(api, people.issuer, oidc.clientId, people.clientSecret);
}
