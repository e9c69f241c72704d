import { once } from "node:events";
import { WebSocket } from "ws";

/** WebKit's remote inspector, through which a test reads the window's page. */
export class Inspector {
  /** What the page has logged as errors. */
  readonly errors: string[] = [];
  readonly #socket: WebSocket;
  readonly #waiting = new Map<number, (value: unknown) => void>();
  #target = "";
  #lastId = 0;

  /** Fails until the window has a page. */
  static async connect(address: string): Promise<Inspector> {
    const targets = await (await fetch(`http://${address}/`)).text();
    if (!targets.includes("wails://")) throw new Error("The window has no page yet.");
    const socket = new WebSocket(`ws://${address}/socket/1/1/WebPage`);
    const inspector = new Inspector(socket);
    while (!inspector.#target) await once(socket, "message");
    return inspector;
  }

  private constructor(socket: WebSocket) {
    this.#socket = socket;
    socket.on("error", (error) => this.errors.push(error.message));
    socket.on("message", (data) => {
      const { method, params } = JSON.parse(String(data));
      if (method === "Target.targetCreated" && params.targetInfo.type === "page") {
        this.#target = params.targetInfo.targetId;
        this.#send("Console.enable", {});
      }
      if (method === "Target.dispatchMessageFromTarget") this.#receive(params.message);
    });
  }

  /** Runs a function in the page. It gives undefined if the function throws. */
  evaluate<A, R>(run: (argument: A) => R, argument?: A): Promise<R | undefined> {
    const expression = `(${run})(${JSON.stringify(argument)})`;
    return this.#send("Runtime.evaluate", { expression, returnByValue: true }) as Promise<R | undefined>;
  }

  close() {
    this.#socket.terminate();
  }

  #send(method: string, params: object): Promise<unknown> {
    const id = ++this.#lastId;
    const message = JSON.stringify({ id, method, params });
    this.#socket.send(
      JSON.stringify({
        id,
        method: "Target.sendMessageToTarget",
        params: { targetId: this.#target, message },
      }),
    );
    return new Promise((resolve) => this.#waiting.set(id, resolve));
  }

  #receive(message: string) {
    const { id, method, params, result } = JSON.parse(message);
    if (method === "Console.messageAdded" && params.message.level === "error")
      this.errors.push(params.message.text);
    this.#waiting.get(id)?.(result?.wasThrown ? undefined : result?.result?.value);
    this.#waiting.delete(id);
  }
}
