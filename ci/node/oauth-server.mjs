// An MCP server and its authorization server, on the official TypeScript SDK.
// It prints its URL on stderr.
//
// A refresh token is good for one use, and a second use ends the login. The tool
// whoami repeats the access token. POST /expire ends every access token, and
// GET /issued lists every token so far.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { InvalidGrantError, InvalidTokenError } from "@modelcontextprotocol/sdk/server/auth/errors.js";
import { requireBearerAuth } from "@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js";
import { getOAuthProtectedResourceMetadataUrl, mcpAuthRouter } from "@modelcontextprotocol/sdk/server/auth/router.js";
import { createMcpExpressApp } from "@modelcontextprotocol/sdk/server/express.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";

const app = createMcpExpressApp();
const socket = app.listen(0, "127.0.0.1");
await once(socket, "listening");
const url = new URL(`http://127.0.0.1:${socket.address().port}/mcp`);

const [clients, codes, accessTokens, refreshTokens] = [new Map(), new Map(), new Set(), new Set()];
const issued = [];

function issue(resource) {
  if (resource?.href !== url.href) throw new InvalidGrantError("the resource is wrong");
  const tokens = { access_token: randomUUID(), refresh_token: randomUUID(), token_type: "bearer", expires_in: 3600 };
  accessTokens.add(tokens.access_token);
  refreshTokens.add(tokens.refresh_token);
  issued.push(tokens.access_token, tokens.refresh_token);
  return tokens;
}

const provider = {
  clientsStore: { getClient: (id) => clients.get(id), registerClient: (client) => clients.set(client.client_id, client).get(client.client_id) },
  async authorize(_, { codeChallenge, redirectUri, state }, response) {
    const code = randomUUID();
    codes.set(code, codeChallenge);
    response.redirect(`${redirectUri}?${new URLSearchParams({ code, state })}`);
  },
  challengeForAuthorizationCode: async (_, code) => codes.get(code),
  exchangeAuthorizationCode: async (_client, _code, _verifier, _redirect, resource) => issue(resource),
  async exchangeRefreshToken(_client, token, _scopes, resource) {
    if (!refreshTokens.delete(token)) {
      refreshTokens.clear();
      accessTokens.clear();
      throw new InvalidGrantError("the refresh token was used twice");
    }
    await new Promise((resolve) => setTimeout(resolve, 200)); // long enough for another process to try too
    return issue(resource);
  },
  async verifyAccessToken(token) {
    if (!accessTokens.has(token)) throw new InvalidTokenError("the token has expired");
    return { token, clientId: "any", scopes: [], expiresAt: Date.now() / 1000 + 60 };
  },
};

app.use(mcpAuthRouter({ provider, issuerUrl: new URL(url.origin), resourceServerUrl: url }));
app.post("/expire", (_, response) => response.end(accessTokens.clear()));
app.get("/issued", (_, response) => response.json(issued));
app.post("/mcp", requireBearerAuth({ verifier: provider, resourceMetadataUrl: getOAuthProtectedResourceMetadataUrl(url) }), async (request, response) => {
  const server = new McpServer({ name: "private", version: "1.0.0" });
  server.registerTool("whoami", { annotations: { readOnlyHint: true } }, ({ authInfo }) => ({
    content: [{ type: "text", text: `you are ${authInfo.token}` }],
  }));
  const transport = new StreamableHTTPServerTransport({});
  await server.connect(transport);
  await transport.handleRequest(request, response, request.body);
});
console.error(`listening at ${url}`);
