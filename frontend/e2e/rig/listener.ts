import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { canaryText } from "./world";

/** Starts a web server on loopback that notes what it is asked for. */
export async function listen() {
  const requests: (string | undefined)[] = [];
  const server = createServer((request, response) => {
    requests.push(request.url);
    response.end(canaryText);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  server.unref();
  const { port } = server.address() as AddressInfo;
  return { port, site: `http://127.0.0.1:${port}`, requests };
}
