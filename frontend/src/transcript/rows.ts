import { changedFiles } from "../changes/turn";
import type { Turn } from "../gen/sdk/pb/host_pb";
import type { BranchSummary, Compaction } from "../gen/sdk/pb/memory_pb";
import {
  type Message,
  type Part,
  type Error as Problem,
  Role,
  StopReason,
  type ToolCall,
  type ToolResult,
} from "../gen/sdk/pb/message_pb";
import {
  type Node,
  type PluginNotice,
  type Queued,
  type Revision,
  RunState,
  type SlashCall,
  type UserCall,
} from "../gen/sdk/pb/session_pb";
import { textOf } from "./message";
import { waiting } from "./queue";

/** One thing on screen. Its fields keep their identity, so an unchanged row isn't drawn again. */
export type Row = { id: string; node: number } & (
  | { kind: "user"; message: Message }
  | { kind: "slash"; call: SlashCall }
  | { kind: "sent"; plugin: string; text: string }
  | { kind: "turn"; turn: Turn; seat: number }
  | { kind: "pluginNotice"; notice: PluginNotice }
  | { kind: "revision"; revision: Revision }
  | { kind: "unsent"; message: Queued }
  | { kind: "notice" | "compacting" | "retrying" | "repair" | "aside" | "pin" | "unpin"; text: string }
  | { kind: "text" | "thinking"; text: string; streaming: boolean; final?: boolean }
  | CallRow
  | { kind: "cut"; reason: StopReason }
  | { kind: "compaction"; compaction: Compaction }
  | { kind: "boundary" | "changed" }
  | { kind: "summary"; summary: BranchSummary }
  | { kind: "end"; state: RunState; problem?: Problem; latest: boolean }
);

export type CallRow = {
  kind: "call";
  call?: ToolCall;
  result?: ToolResult;
  /** The result's node. */
  answer?: number;
  /** Set if the call is the user's: their command, or the read of what they mentioned. */
  own?: UserCall;
  streaming: boolean;
  /** Its id may now mean another call, so nothing may be done by that id. */
  superseded?: boolean;
};

/**
 * Lays out committed nodes. `state` is the latest run's, which may have ended without a node.
 * It is absent if the nodes don't end at the head.
 */
export function rowsOf(nodes: Node[], state?: RunState): Row[] {
  const rows: Row[] = [];
  const calls = new Map<string, Row & CallRow>();
  const pins = new Map<number, string>();
  const last = nodes.findLastIndex(({ kind }) => kind.case === "runStart" || kind.case === "runEnd");
  const [kept] = nodes
    .flatMap(({ kind }) => (kind.case === "compaction" && kind.value.cut?.kept) || [])
    .slice(-1);
  let previous = 0;
  let speakers: string[] = [];

  function add(row: Row) {
    rows.push(row);
    if (row.kind !== "call" || !row.call) return;
    const earlier = calls.get(row.call.id);
    if (earlier) earlier.superseded = true;
    row.superseded = state === undefined;
    calls.set(row.call.id, row);
  }

  function addMessage(node: number, message: Message) {
    const { role, parts, stop } = message;
    const [id, first] = [`${node}`, parts[0]?.kind];
    if (first?.case === "toolResult") {
      const row = calls.get(first.value.callId);
      if (row) Object.assign(row, { result: first.value, answer: node });
      // Its call is on an earlier page.
      else add({ id, node, kind: "call", result: first.value, streaming: false });
    } else if (message.plugin) {
      add({ id, node, kind: "sent", plugin: message.plugin, text: textOf(message) });
    } else if (role === Role.USER) {
      add({ id, node, kind: "user", message });
    } else {
      partRows(previous, node, parts).forEach(add);
      if (stop === StopReason.LENGTH || stop === StopReason.FAILED)
        add({ id, node, kind: "cut", reason: stop });
    }
    previous = node;
  }

  /** A call shows, and is approved, as it will be made. */
  function rewrite(call: ToolCall) {
    const row = calls.get(call.id);
    if (row) row.call = call;
  }

  function addEnd(at: number, ended?: RunState, problem?: Problem) {
    const node = nodes[at]?.id ?? live;
    if (nodes[at] && changedFiles(nodes, at)) add({ id: `changed-${node}`, node, kind: "changed" });
    if (ended === RunState.STOPPED || ended === RunState.INTERRUPTED || problem) {
      const latest = state !== undefined && at >= last;
      add({ id: `end-${node}`, node, kind: "end", state: ended ?? RunState.FAILED, problem, latest });
    }
    for (const [id, message] of waiting(nodes, at)) add({ id: `${id}`, node, kind: "unsent", message });
  }

  function addNode({ id: node, kind }: Node, at: number) {
    const row = { id: `${node}`, node };
    if (node === kept) add({ id: "boundary", node: 0, kind: "boundary" });
    switch (kind.case) {
      case "message":
        return addMessage(node, kind.value);
      case "notice":
        return add({ ...row, kind: noticeKind(kind.value), text: kind.value });
      case "aside":
        return add({ ...row, kind: kind.case, text: kind.value });
      case "pin":
        pins.set(node, kind.value);
        return add({ ...row, kind: "pin", text: kind.value });
      case "unpin":
        return add({ ...row, kind: "unpin", text: pins.get(kind.value) ?? "" });
      case "repair":
        return add({ ...row, kind: "repair", text: kind.value.text });
      case "compaction":
        // A focus is the user's own words, so its line stays.
        if (isPlainCompacting(rows.at(-1))) rows.pop();
        return add({ ...row, kind: "compaction", compaction: kind.value });
      case "branchSummary":
        return add({ ...row, kind: "summary", summary: kind.value });
      case "userCall":
        return add({ ...row, kind: "call", call: kind.value.call, own: kind.value, streaming: false });
      case "slash":
        speakers = [];
        return add({ ...row, kind: "slash", call: kind.value });
      case "turn":
        if (!speakers.includes(kind.value.speaker)) speakers.push(kind.value.speaker);
        return add({ ...row, kind: "turn", turn: kind.value, seat: speakers.indexOf(kind.value.speaker) });
      case "pluginNotice":
        return add({ ...row, kind: "pluginNotice", notice: kind.value });
      case "revision":
        if (kind.value.call) return rewrite(kind.value.call);
        if (!kind.value.text && Object.keys(kind.value.edits).length === 0) return;
        return add({ ...row, kind: "revision", revision: kind.value });
      case "runEnd":
        return addEnd(at, kind.value.state, kind.value.error);
    }
  }

  nodes.forEach(addNode);
  if (state !== undefined && state !== RunState.RUNNING && nodes[last]?.kind.case !== "runEnd") {
    // A head that was moved into a run reads as stopped, though nothing stopped there.
    addEnd(nodes.length, state === RunState.INTERRUPTED ? state : undefined);
  }
  return rows;
}

/** The host logs /compact and /retry as notices. */
function noticeKind(text: string) {
  if (/^Compacting[.,]/.test(text)) return "compacting";
  return text === "Trying again." ? "retrying" : "notice";
}

const isPlainCompacting = (row?: Row) => row?.kind === "compacting" && row.text === "Compacting.";

/** The row that shows a node, or else the nearest before it. */
export function rowAt(rows: Row[], node: number): Row | undefined {
  const exact = (row: Row) => row.node === node || (row.kind === "call" && row.answer === node);
  return (
    rows.find((row) => exact(row) && row.kind !== "thinking") ??
    rows.findLast((row) => row.node <= node && row.kind !== "boundary")
  );
}

/** The node of a row that has none yet. */
const live = Number.POSITIVE_INFINITY;

/** Lays out the unfinished reply, with the ids that its rows will have once it is committed. */
export function replyRows(nodes: Node[], reply: ReadonlyMap<number, Part>): Row[] {
  const previous = nodes.findLast(({ kind }) => kind.case === "message")?.id ?? 0;
  return partRows(previous, live, [...reply.values()]);
}

function partRows(previous: number, node: number, parts: Part[]): Row[] {
  const unfinished = node === live;
  const final = !unfinished && !parts.some(({ kind }) => kind.case === "toolCall");
  return parts.flatMap(({ kind }, i): Row[] => {
    const id = `${previous}.${i}`;
    const streaming = unfinished && i === parts.length - 1;
    if (kind.case === "toolCall")
      return [{ id, node, kind: "call", call: kind.value, streaming: unfinished }];
    if (kind.case === "text" && kind.value.trim())
      return [{ id, node, kind: "text", text: kind.value, streaming, final }];
    if (kind.case === "thinking" && kind.value.text.trim()) {
      return [{ id, node, kind: "thinking", text: kind.value.text, streaming }];
    }
    return [];
  });
}
