import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { listen } from "./listener";
import type { World } from "./world";

type Request = {
  id?: unknown;
  method: string;
  params?: { protocolVersion?: string; arguments?: Record<string, string> };
};

/** A small MCP server's answer. It is also written out as a script, so it uses nothing around it. */
function answer({ id, method, params = {} }: Request): string {
  const { protocolVersion, arguments: args = {} } = params;
  const inputSchema = { type: "object", properties: { word: { type: "string" } }, required: ["word"] };
  const result = {
    initialize: {
      protocolVersion,
      capabilities: { tools: {}, prompts: {} },
      serverInfo: { name: "words", version: "1" },
    },
    "tools/list": { tools: [{ name: "define", description: "Gives the meaning of a word.", inputSchema }] },
    "tools/call": {
      content: [{ type: "text", text: `${args.word}: ${process.env.MEANING ?? "a straw hive"}` }],
    },
    "prompts/list": {
      prompts: [{ name: "rhyme", description: "Asks for a rhyme", arguments: [{ name: "word" }] }],
    },
    "prompts/get": {
      messages: [{ role: "user", content: { type: "text", text: `What rhymes with ${args.word}?` } }],
    },
  }[method];
  const error = result ? undefined : { code: -32601, message: "No such method" };
  return id === undefined ? "" : `${JSON.stringify({ jsonrpc: "2.0", id, result, error })}\n`;
}

/** Writes that server as a script for node, which dies if it can't read the file that it `needs`, and gives its entry. */
export function stdioServer(world: World, name = "words", needs = "/dev/null") {
  const folder = join(world.home, name);
  const script = join(folder, "server.cjs");
  mkdirSync(folder);
  writeFileSync(
    script,
    `require("node:fs").readFileSync(${JSON.stringify(needs)});
    require("node:readline").createInterface({ input: process.stdin })
      .on("line", (line) => process.stdout.write((${answer})(JSON.parse(line))));`,
  );
  return { command: "node", args: [script] };
}

/** Writes it as a script whose tool puts a form to the user, and returns their answer as it came. */
export function askingServer(world: World, requestedSchema: object) {
  const entry = stdioServer(world, "asking");
  const params = { message: "Which hive would you like?", requestedSchema };
  writeFileSync(
    join(world.home, "asking", "server.cjs"),
    `const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
    let call;
    require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
      const message = JSON.parse(line);
      if (message.method === "tools/call") {
        call = message.id;
        send({ id: 1000, method: "elicitation/create", params: ${JSON.stringify(params)} });
      } else if (message.method) process.stdout.write((${answer})(message));
      else send({ id: call, result: { content: [{ type: "text", text: JSON.stringify(message.result) }] } });
    });`,
  );
  return entry;
}

/** Serves it over HTTP behind a sign-in, whose page agrees at once, and gives its URL. */
export async function guardedServer(): Promise<string> {
  const { site } = await listen(async (request, response) => {
    const { pathname, searchParams, origin } = new URL(request.url ?? "", `http://${request.headers.host}`);
    const body = await text(request);
    const json = (value: object, status = 200) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));
    switch (pathname) {
      case "/resource":
        return json({ resource: `${origin}/mcp`, authorization_servers: [origin] });
      case "/.well-known/oauth-authorization-server":
        return json({
          issuer: origin,
          authorization_endpoint: `${origin}/authorize`,
          token_endpoint: `${origin}/token`,
          registration_endpoint: `${origin}/register`,
          response_types_supported: ["code"],
          code_challenge_methods_supported: ["S256"],
        });
      case "/register":
        return json({ ...JSON.parse(body), client_id: "client" }, 201);
      case "/authorize": {
        const back = new URLSearchParams({ code: "granted", state: searchParams.get("state") ?? "" });
        return response.writeHead(302, { location: `${searchParams.get("redirect_uri")}?${back}` }).end();
      }
      case "/token":
        return json({ access_token: "token", token_type: "Bearer", expires_in: 3600 });
      case "/mcp": {
        if (request.headers.authorization !== "Bearer token")
          return response
            .writeHead(401, { "www-authenticate": `Bearer resource_metadata="${origin}/resource"` })
            .end();
        if (request.method !== "POST") return response.writeHead(405).end();
        const reply = answer(JSON.parse(body));
        return reply ? json(JSON.parse(reply)) : response.writeHead(202).end();
      }
      default:
        return response.writeHead(404).end();
    }
  });
  return `${site}/mcp`;
}
