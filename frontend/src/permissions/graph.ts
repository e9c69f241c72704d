import type { Holder, Reach } from "../gen/host/api/apipb/api_pb";

export type Verb = "write" | "read" | "connect" | "hold" | "receive";

const kinds = ["Files", "Network", "From the host", "Secrets"] as const;

const outside = "Only outside the sandbox";

/** Something that processes reach. Its group is its kind, unless no confined process reaches it. */
export type Thing = {
  id: string;
  name: string;
  kind: (typeof kinds)[number];
  group: string;
  granted: boolean;
};

/** How one process reaches one thing. `notes` are the paths, or whatever else the host says of it. */
export type Line = { holder: string; thing: Thing; verb: Verb; by: string; notes: string[] };

/** A process by its name, or a thing by its id. */
export type Choice = { side: "holder" | "thing"; id: string };

export const touches = (line: Line, { side, id }: Choice) =>
  (side === "holder" ? line.holder : line.thing.id) === id;

const fileVerbs: Record<string, Verb> = {
  write: "write",
  read: "read",
  socket: "connect",
  device: "connect",
};

/** The map of these holders: one line for each thing that one reaches, with the most that it may do there. */
export function graphOf(holders: Holder[]): { things: Thing[]; lines: Line[] } {
  const things = new Map<string, Thing>();
  const lines = new Map<string, Line>();
  const confined = new Set(
    holders.filter(({ runner }) => runner && runner !== "none").map(({ name }) => name),
  );
  function join(holder: string, kind: Thing["kind"], name: string, verb: Verb, by: string, notes: string[]) {
    const id = `${kind}: ${name}`;
    const thing = things.get(id) ?? { id, name, kind, group: outside, granted: false };
    if (confined.has(holder)) thing.group = kind;
    thing.granted ||= by !== "";
    things.set(id, thing);
    const key = JSON.stringify([holder, id]);
    const before = lines.get(key);
    lines.set(key, {
      holder,
      thing,
      verb: before?.verb === "write" ? "write" : verb,
      by: before?.by || by,
      notes: [...(before?.notes ?? []), ...notes],
    });
  }
  for (const { name: holder, files, network, secrets, receives } of holders) {
    for (const { what, access, paths, by, partOf, own } of files) {
      const verb = fileVerbs[access];
      if (own) continue;
      if (!partOf && by) {
        for (const path of paths) join(holder, "Files", path, verb ?? "read", by, []);
      } else if (access !== "hidden") {
        join(holder, "Files", partOf || what, verb ?? "read", by, [`${access} ${what}: ${paths.join(" ")}`]);
      }
    }
    const joinAll = (reaches: Reach[], kind: Thing["kind"], verb: Verb) => {
      for (const { name, detail, by, own } of reaches) {
        if (!own) join(holder, kind, name, verb, by, detail ? [detail] : []);
      }
    };
    joinAll(network, "Network", "connect");
    joinAll(secrets, "Secrets", "hold");
    joinAll(receives, "From the host", "receive");
  }
  const rank = ({ kind, group }: Thing) => kinds.indexOf(kind) + (group === outside ? kinds.length : 0);
  return { things: [...things.values()].sort((a, b) => rank(a) - rank(b)), lines: [...lines.values()] };
}

/** Puts items under their headings, each where its first item stood. */
export function grouped<Item extends { group: string }>(items: Item[]): [string, Item[]][] {
  const headings = [...new Set(items.map(({ group }) => group))];
  return headings.map((heading) => [heading, items.filter(({ group }) => group === heading)]);
}

/** The holders in the map's order: those with the model's tools first, and the unconfined last. */
export function inOrder(holders: Holder[]): Holder[] {
  const rank = ({ runner, tools, network }: Holder) =>
    !runner ? 3 : tools.length > 0 ? 0 : network.length > 0 ? 1 : 2;
  return grouped(holders.toSorted((a, b) => rank(a) - rank(b))).flatMap(([, group]) => group);
}
