import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { describe, expect, test } from "vitest";
import { GetSessionResponseSchema } from "../gen/host/api/apipb/api_pb";
import { type PartSchema, Role, StopReason } from "../gen/sdk/pb/message_pb";
import { Mode } from "../gen/sdk/pb/permission_pb";
import { EventSchema, type MarkSchema, NodeSchema, RunState, SessionSchema } from "../gen/sdk/pb/session_pb";
import { waiting } from "./queue";
import { replyRows, rowAt, rowsOf } from "./rows";
import { following, limit, type Stretch, withEarlier, withLater } from "./stretch";
import {
  blank,
  headOf,
  opened,
  outputLimit,
  pageSize,
  type Transcript,
  withEvent,
  withSummary,
} from "./transcript";

type EventKind = MessageInitShape<typeof EventSchema>["kind"];
type NodeKind = MessageInitShape<typeof NodeSchema>["kind"];
type PartKind = MessageInitShape<typeof PartSchema>["kind"];

const node = (id: number, kind: NodeKind, delivers = 0): EventKind => ({
  case: "node",
  value: { id, parent: id - 1, kind, delivers },
});
const message = (role: Role, parts: PartKind[], stop?: StopReason): NodeKind => ({
  case: "message",
  value: { role, stop, parts: parts.map((kind) => ({ kind })) },
});
const text = (value: string): PartKind => ({ case: "text", value });
const call = (id: string, name = "", args = ""): PartKind => ({
  case: "toolCall",
  value: { id, name, arguments: args },
});
const result = (callId: string) => message(Role.TOOL, [{ case: "toolResult", value: { callId } }]);
const delta = (index: number, kind: PartKind): EventKind => ({
  case: "delta",
  value: { index, part: { kind } },
});
const output = (callId: string, value: string): EventKind => ({
  case: "toolOutput",
  value: { callId, text: value },
});
const queued = (value: string): NodeKind => ({ case: "queued", value: { text: value } });
const start: NodeKind = { case: "runStart", value: {} };
const end = (state: RunState): NodeKind => ({ case: "runEnd", value: { state } });

const play = (from: Transcript, ...kinds: EventKind[]) =>
  kinds.map((kind) => create(EventSchema, { kind })).reduce(withEvent, from);
const rows = ({ nodes, state, reply }: Transcript) => [...rowsOf(nodes, state), ...replyRows(nodes, reply)];
const kinds = (transcript: Transcript) => rows(transcript).map(({ kind }) => kind);

const asked = play(blank, node(1, start), node(2, message(Role.USER, [text("hi")])));

describe("a reply", () => {
  test("joins its deltas by index, in the order of first appearance", () => {
    const live = play(
      asked,
      delta(7, text("a")),
      delta(2, call("c", "ls", "{")),
      delta(7, text("b")),
      delta(2, call("", "", "}")),
    );
    expect(rows(live).slice(1)).toMatchObject([
      { text: "ab" },
      { call: { id: "c", name: "ls", arguments: "{}" } },
    ]);
  });

  test("outlasts a queued message, and keeps its row when it is committed", () => {
    const live = play(asked, delta(0, text("a")), node(3, queued("later")));
    const done = play(live, node(4, message(Role.ASSISTANT, [text("ab")])));
    expect(rows(done).slice(1)).toMatchObject([{ id: rows(live)[1]?.id, text: "ab", streaming: false }]);
  });

  test("starts over on a retry, whose notice lasts until the next delta", () => {
    const retrying = play(asked, delta(0, text("lost")), { case: "retry", value: { attempt: 1 } });
    expect([retrying.retry?.attempt, kinds(retrying)]).toEqual([1, ["user"]]);
    expect(play(retrying, delta(0, text("new"))).retry).toBeUndefined();
  });

  test("is marked when the output limit cut it", () => {
    const cut = play(asked, node(3, message(Role.ASSISTANT, [text("a")], StopReason.LENGTH)));
    expect(kinds(cut)).toEqual(["user", "text", "cut"]);
  });
});

describe("a reconnection", () => {
  test("doubles neither nodes nor progress", () => {
    const progress = [delta(0, text("a")), output("c", "x")];
    const once = play(asked, ...progress);
    expect(play(once, node(2, start), { case: "resync", value: {} }, ...progress)).toEqual(once);
  });
});

describe("a call", () => {
  const calling = play(asked, node(3, message(Role.ASSISTANT, [call("a"), call("b")])));

  test("has live output until its own result comes", () => {
    const answered = play(calling, output("a", "1"), output("b", "2"), node(4, result("b")));
    expect([...answered.calls.keys()]).toEqual(["a"]);
    expect(rows(answered).map((row) => "result" in row)).toEqual([false, false, true]);
  });

  test("keeps only the end of endless output", () => {
    const kept = play(calling, output("a", "x".repeat(outputLimit)), output("a", "end")).calls.get(
      "a",
    )?.output;
    expect([kept?.length, kept?.slice(-3)]).toEqual([outputLimit, "end"]);
  });

  test("is joined to its result across pages, however often a page arrives", () => {
    const last = { ...play(blank, node(4, result("a"))), above: 3, more: false };
    expect(kinds(last)).toEqual(["call"]);
    const joined = withEarlier(withEarlier(last, calling.nodes), calling.nodes);
    expect(kinds({ ...last, ...joined })).toEqual(["user", "call", "call"]);
  });
});

describe("a question", () => {
  const question = (id: string): EventKind => ({ case: "question", value: { id, callId: "a" } });
  const open = ({ questions }: Transcript) => questions.map(({ id }) => id);
  const two = play(asked, question("one"), question("two"));

  test("stays open until its own answer", () => {
    expect(open(play(two, node(3, queued("later")), { case: "answered", value: "one" }))).toEqual(["two"]);
  });

  test("outlasts a reconnection only if the host sends it again", () => {
    expect(open(play(two, { case: "resync", value: {} }, question("two")))).toEqual(["two"]);
  });

  test("closes however its run ends", () => {
    const died = create(SessionSchema, { state: RunState.INTERRUPTED, last: 2 });
    const ends = [
      play(two, node(3, end(RunState.STOPPED))),
      play(two, { case: "halt", value: {} }),
      withSummary(two, died),
    ];
    expect(ends.map(open)).toEqual([[], [], []]);
  });
});

test("thinking with no text has no row, live or committed", () => {
  const signed: PartKind = { case: "thinking", value: { signature: new Uint8Array([1]) } };
  expect(kinds(play(asked, delta(0, signed)))).toEqual(["user"]);
  expect(kinds(play(asked, node(3, message(Role.ASSISTANT, [signed, text("a")]))))).toEqual(["user", "text"]);
});

test("a silence ends with the next delta, retry or reply", () => {
  const silent = play(asked, { case: "waiting", value: { limitSeconds: 300 } });
  expect(play(silent, node(3, queued("one"))).silence?.limitSeconds).toBe(300);
  const retry: EventKind = { case: "retry", value: {} };
  for (const sound of [delta(0, text("a")), retry, node(3, message(Role.ASSISTANT, [text("a")]))]) {
    expect(play(silent, sound).silence).toBeUndefined();
  }
});

describe("a notice", () => {
  const notice: NodeKind = { case: "notice", value: "Set aside." };

  test("leaves a reply in progress alone", () => {
    expect(kinds(play(asked, delta(0, text("a")), node(3, notice)))).toEqual(["user", "notice", "text"]);
  });

  test("after a stopped run doesn't repeat the run's end", () => {
    expect(kinds(play(asked, node(3, end(RunState.STOPPED)), node(4, notice)))).toEqual([
      "user",
      "end",
      "notice",
    ]);
  });
});

test("the session's choices come from the host, and then from each new run", () => {
  const page = opened(create(GetSessionResponseSchema, { session: {}, choices: { mode: Mode.READ_ONLY } }));
  const again = play(page, node(1, { case: "runStart", value: { mode: Mode.ASK } }));
  expect([page, again].map(({ start }) => start?.mode)).toEqual([Mode.READ_ONLY, Mode.ASK]);
});

describe("a queued message", () => {
  const two = play(asked, node(3, queued("one")), node(4, queued("two")));
  const delivered = play(two, node(5, message(Role.USER, [text("two")]), 4));

  test("waits until a node delivers it", () => {
    expect([...waiting(two.nodes).keys()]).toEqual([3, 4]);
    expect([...waiting(delivered.nodes).keys()]).toEqual([3]);
  });

  test("is not sent if its run ends first, and doesn't wait for the next", () => {
    const next = play(delivered, node(6, end(RunState.STOPPED)), node(7, start));
    expect(rows(next).slice(2)).toMatchObject([
      { kind: "end" },
      { kind: "unsent", message: { text: "one" } },
    ]);
    expect(waiting(next.nodes).size).toBe(0);
  });
});

describe("a run that ends without a node", () => {
  const summary = (last: number) => create(SessionSchema, { state: RunState.INTERRUPTED, last });

  test("is interrupted if its summary says so, unless the summary is out of date", () => {
    expect(rows(withSummary(asked, summary(2))).at(-1)).toMatchObject({ state: RunState.INTERRUPTED });
    expect(withSummary(asked, summary(1))).toBe(asked);
  });

  test("fails on a halt", () => {
    const halted = play(asked, { case: "halt", value: { message: "disk full" } });
    expect(halted).toMatchObject({ state: RunState.FAILED, halt: { message: "disk full" } });
  });
});

describe("a mark", () => {
  const mark = (id: number, kind: MessageInitShape<typeof MarkSchema>["kind"]) =>
    node(id, { case: "mark", value: { kind } });

  test("is on no path, and leaves a reply alone", () => {
    const titled = play(asked, delta(0, text("a")), mark(3, { case: "suggestedTitle", value: "Hi" }));
    expect([headOf(titled), titled.last, kinds(titled)]).toEqual([2, 3, ["user", "text"]]);
  });

  test("that moves the head keeps what follows off the old path", () => {
    const moved = play(asked, mark(3, { case: "head", value: true }), node(4, start), delta(0, text("a")));
    expect([moved.stale, headOf(moved), kinds(moved)]).toEqual([true, 2, ["user"]]);
  });
});

test("a path that is read again has moved only if the head is no longer on it", () => {
  const path = (...ids: number[]) => ids.map((id) => create(NodeSchema, { id }));
  const moves = (known: number[], page: number[]) =>
    opened(create(GetSessionResponseSchema, { nodes: path(...page) }), { ...blank, nodes: path(...known) })
      .moves;
  expect([moves([1, 4], [1, 4]), moves([1, 4], [4, 20])]).toEqual([0, 0]);
  expect([moves([1, 4, 7, 9], [7, 20]), moves([7, 9], [1, 4, 7]), moves([1, 4], [])]).toEqual([1, 1, 1]);
});

describe("in a long run", () => {
  const step = (before: Transcript) =>
    play(before, node(before.last + 1, message(Role.ASSISTANT, [text("on")])));
  const ids = ({ nodes }: Pick<Stretch, "nodes">) => nodes.map(({ id }) => id);
  const range = (from: number, to: number) => Array.from({ length: to - from + 1 }, (_, i) => from + i);
  const page = (from: number, to: number) =>
    range(from, to).map((id) => create(NodeSchema, { id, parent: id - 1 }));

  /** Goes on to node 2,000. It gives the most nodes that were ever held, too. */
  function run(from: Transcript, reading: boolean) {
    let [transcript, shown, most] = [from, { ...from, more: false } as Stretch, 0];
    while (transcript.last < 2000) {
      transcript = step(transcript);
      shown = following(shown, transcript, reading);
      most = Math.max(most, transcript.nodes.length, shown.nodes.length);
    }
    return { transcript, shown, most };
  }

  test("old nodes are dropped, but not a message that still waits", () => {
    const { transcript, shown, most } = run(play(asked, node(3, queued("later"))), false);
    expect(most).toBeLessThanOrEqual(limit);
    expect(ids(shown)).toEqual([3, ...range(shown.above + 1, 2000)]);
    expect([...waiting(transcript.nodes).keys()]).toEqual([3]);
  });

  test("a reader keeps their rows, and can page on to the head", () => {
    let { transcript, shown } = run(asked, true);
    expect([ids(shown), shown.more]).toEqual([range(1, limit), true]);
    while (shown.more) {
      const later = page(headOf(shown) + 1, Math.min(headOf(shown) + pageSize, 2000));
      shown = withLater(shown, later, headOf(transcript));
      expect(shown.nodes.length).toBeLessThanOrEqual(limit);
    }
    expect(ids(shown)).toEqual(range(2001 - limit, 2000));
  });

  test("paging back lets go of the end, and has a waiting message once", () => {
    let { shown } = run(play(asked, node(3, queued("later"))), false);
    while (shown.above)
      shown = withEarlier(shown, page(Math.max(1, shown.above - pageSize + 1), shown.above));
    expect([ids(shown), shown.more]).toEqual([range(1, limit), true]);
  });

  test("nodes that came and went while nothing was drawn leave no hole", () => {
    const { transcript } = run(asked, false);
    const before = { ...asked, more: false };
    expect(ids(following(before, transcript, false))).toEqual(range(transcript.above + 1, 2000));
    expect(following(before, transcript, true)).toMatchObject({ nodes: asked.nodes, more: true });
  });
});

test("a call whose id comes again keeps its own result, and can't be acted on", () => {
  const calling = message(Role.ASSISTANT, [call("a")]);
  const twice = rows(play(asked, node(3, calling), node(4, result("a")), node(5, calling)));
  expect(twice.slice(1)).toMatchObject([{ answer: 4, superseded: true }, { superseded: false }]);
  expect([twice[2], rowAt(twice, 4)]).toEqual([expect.not.objectContaining({ answer: 4 }), twice[1]]);
});

test("a run's end shows once, whatever follows it, and not where the head was moved into the run", () => {
  const stopped = play(
    asked,
    node(3, end(RunState.STOPPED)),
    node(4, { case: "compaction", value: { cut: { kept: 2 } } }),
  );
  expect(kinds(stopped)).toEqual(["boundary", "user", "end", "compaction"]);
  expect(kinds({ ...asked, state: RunState.STOPPED })).toEqual(["user"]);
});

describe("what a plugin does", () => {
  const sent = (value: string): NodeKind => ({
    case: "message",
    value: { role: Role.USER, plugin: "p", parts: [{ kind: text(value) }] },
  });
  const turn = (speaker: string): NodeKind => ({ case: "turn", value: { speaker } });

  test("is never a row of the user's, and has none if it only remembers", () => {
    const done: NodeKind[] = [
      { case: "slash", value: { plugin: "p", name: "do", arguments: "fast the task" } },
      { case: "said", value: "/do fast the task" },
      sent("fast"),
      turn("A"),
      turn("B"),
      turn("A"),
      { case: "revision", value: { state: { a: "b" } } },
      { case: "revision", value: { edits: { 2: "less" } } },
      { case: "pluginNotice", value: { text: "Sandbox: all is well" } },
    ];
    expect(rows(play(asked, ...done.map((kind, i) => node(3 + i, kind)))).slice(1)).toMatchObject([
      { kind: "slash" },
      { kind: "sent", text: "fast" },
      { seat: 0 },
      { seat: 1 },
      { seat: 0 },
      { kind: "revision" },
      { kind: "pluginNotice" },
    ]);
  });

  test("to a call shows in that call's row", () => {
    const call = (command: string) => ({ id: "c", name: "bash", arguments: JSON.stringify({ command }) });
    const reply = node(3, message(Role.ASSISTANT, [{ case: "toolCall", value: call("ls") }]));
    const rewritten = node(4, { case: "revision", value: { call: call("rm a") } });
    expect(rows(play(asked, reply, rewritten)).slice(1)).toMatchObject([{ call: call("rm a") }]);
  });

  test("has a status until its next, an empty one or the run's end", () => {
    const status = (plugin: string, text: string): EventKind => ({ case: "status", value: { plugin, text } });
    const live = play(asked, status("a", "1"), status("b", "1"), status("a", "2"), status("b", ""));
    expect(live.statuses).toMatchObject([{ plugin: "a", text: "2" }]);
    expect(play(live, node(3, end(RunState.DONE))).statuses).toEqual([]);
  });
});
