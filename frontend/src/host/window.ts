import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { base64Decode, base64Encode } from "@bufbuild/protobuf/wire";
import { Code, ConnectError, type Transport } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import { ErrorSchema } from "../gen/sdk/pb/message_pb";
import { bindEditing } from "./editing";
import type { Platform } from "./platform";
import { refusal } from "./problem";

/** The methods of Bridge in cmd/skep-desktop. Bytes cross as base64. */
type Bridge = {
  Watch(name: string, request: string): Promise<void>;
  Cancel(call: string): Promise<void>;
  ChooseFolder(): Promise<string>;
  Notify(id: string, title: string, body: string): Promise<void>;
  Quit(): Promise<void>;
  ReadDropped(path: string, maxMiB: number): Promise<string>;
  Save(name: string, data: string): Promise<string>;
};

type Runtime = {
  EventsOn(name: string, listener: (data: string) => void): () => void;
  EventsOn(name: "wails:file-drop", listener: (x: number, y: number, paths: string[]) => void): () => void;
  EventsOn(name: "closing", listener: (runs: number) => void): () => void;
  BrowserOpenURL(url: string): void;
  ClipboardSetText(text: string): Promise<boolean>;
};

/** The page in the Wails window. Anywhere else there is none. */
export function windowPlatform(): Platform | undefined {
  const { go, runtime } = window as { go?: { main: { Bridge: Bridge } }; runtime?: Runtime };
  if (!go || !runtime) return undefined;
  const bridge = go.main.Bridge;
  bindEditing();
  return {
    transport: {
      unary: cancellableUnary(bridge),
      stream: streamOverEvents(bridge, runtime),
    },
    openLink: runtime.BrowserOpenURL,
    copy: runtime.ClipboardSetText,
    save: (name, data) =>
      bridge.Save(name, base64Encode(data)).catch((why) => {
        throw refusal(`Can't save the file: ${why}.`, "Choose another place.");
      }),
    // With no notice service, the sidebar still says it.
    notify: ({ id, title, body }) => bridge.Notify(id, title, body).catch(console.warn),
    pastedImages,
    dropped: {
      listen: (take) => runtime.EventsOn("wails:file-drop", (_x, _y, paths) => take(paths)),
      read: async (path, maxMiB) => base64Decode(await bridge.ReadDropped(path, maxMiB)),
    },
    onClosing: (ask) => runtime.EventsOn("closing", (runs: number) => ask(runs, bridge.Quit)),
    chooseFolder: bridge.ChooseFolder,
  };
}

/** WebKitGTK's paste event has no files. Its clipboard gives any image as a PNG. */
async function pastedImages(): Promise<File[]> {
  const type = "image/png";
  // A clipboard that is empty may refuse to be read.
  const items = await navigator.clipboard.read().catch(() => []);
  const images = items.filter(({ types }) => types.includes(type));
  return Promise.all(images.map(async (item) => new File([await item.getType(type)], "the image", { type })));
}

const randomName = () => crypto.getRandomValues(new Uint32Array(2)).join("-");

/** The asset server never hears that a fetch was aborted, so the bridge is told. */
function cancellableUnary(bridge: Bridge): Transport["unary"] {
  const { unary } = createConnectTransport({ baseUrl: "/", useBinaryFormat: true });
  return (method, signal, timeout, header, input, values) => {
    const call = randomName();
    const headers = new Headers(header);
    if (signal) headers.set("Skep-Call", call);
    const cancel = () => bridge.Cancel(call);
    signal?.addEventListener("abort", cancel);
    return unary(method, signal, timeout, headers, input, values).finally(() =>
      signal?.removeEventListener("abort", cancel),
    );
  };
}

/** Carries Watch, the API's one stream, as Wails events: the asset server can't stream. */
function streamOverEvents(bridge: Bridge, runtime: Runtime): Transport["stream"] {
  // Calls to Go aren't ordered and the last Watch wins, so each waits for the one before.
  let opening: Promise<unknown> = Promise.resolve();

  async function* watch(request: Uint8Array, signal: AbortSignal | undefined) {
    const name = `watch-${randomName()}`;
    const frames: string[] = [];
    let failure: ConnectError | undefined;
    let wake = () => {};
    const unlisten = [
      runtime.EventsOn(name, (frame) => {
        frames.push(frame);
        wake();
      }),
      runtime.EventsOn(`${name}-end`, (reason) => {
        const value = fromBinary(ErrorSchema, base64Decode(reason));
        failure = new ConnectError(value.message, Code.Unavailable, undefined, [
          { desc: ErrorSchema, value },
        ]);
        wake();
      }),
    ];
    signal?.addEventListener("abort", () => wake(), { once: true });
    try {
      const opened = opening.then(() =>
        signal?.aborted ? undefined : bridge.Watch(name, base64Encode(request)),
      );
      opening = opened.catch(() => {});
      await opened;
      for (;;) {
        signal?.throwIfAborted();
        const frame = frames.shift();
        if (frame !== undefined) yield base64Decode(frame);
        else if (failure) throw failure;
        else await new Promise<void>((resolve) => (wake = resolve));
      }
    } finally {
      for (const off of unlisten) off();
    }
  }

  return async (method, signal, _timeout, _header, input) => {
    async function* responses() {
      for await (const request of input) {
        for await (const frame of watch(toBinary(method.input, create(method.input, request)), signal)) {
          yield fromBinary(method.output, frame);
        }
      }
    }
    const [header, trailer] = [new Headers(), new Headers()];
    return { stream: true, service: method.parent, method, header, trailer, message: responses() };
  };
}
