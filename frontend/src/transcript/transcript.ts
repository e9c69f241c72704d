import { create } from "@bufbuild/protobuf";
import type { GetSessionResponse } from "../gen/host/api/apipb/api_pb";
import type { ContextUsage } from "../gen/sdk/pb/memory_pb";
import { type Delta, type Part, PartSchema, type Error as Problem } from "../gen/sdk/pb/message_pb";
import type { Question } from "../gen/sdk/pb/permission_pb";
import {
  type Event,
  type Node,
  type PluginStatus,
  type Retry,
  type RunStart,
  RunState,
  type Session,
  type Waiting,
} from "../gen/sdk/pb/session_pb";
import { waiting } from "./queue";

/** What the page knows of one session: the end of the path to its head, and the progress that isn't stored. */
export type Transcript = {
  session: string;
  /** A page or so, after any older messages that are still queued. */
  nodes: Node[];
  /** The node just before that page, or 0 at the session's start. */
  above: number;
  /** Counts the times that the head has left the path that it was on. */
  moves: number;
  /** The newest node of the whole log, which may be a mark or on another branch. */
  last: number;
  /** The head or its state has changed in a way that only the host can tell, so the path must be read again. */
  stale: boolean;
  state: RunState;
  /** How the newest run was set up, which the next one keeps. */
  start?: RunStart;
  /** The unfinished reply's parts, by their deltas' index. */
  reply: ReadonlyMap<number, Part>;
  /** The calls that are running, by id. */
  calls: ReadonlyMap<string, { plugin: string; output: string }>;
  /** Those that wait for an answer, oldest first. */
  questions: readonly Question[];
  /** The latest of each plugin that has one. */
  statuses: readonly PluginStatus[];
  retry?: Retry;
  /** Set while the model's server is silent. */
  silence?: Waiting;
  halt?: Problem;
  /** The size of the run's latest request. */
  context?: ContextUsage;
};

const heard = { retry: undefined, silence: undefined };

const noProgress = {
  reply: new Map(),
  calls: new Map(),
  questions: [],
  statuses: [],
  ...heard,
} satisfies Partial<Transcript>;

export const blank: Transcript = {
  session: "",
  nodes: [],
  above: 0,
  moves: 0,
  last: 0,
  stale: false,
  state: RunState.UNSPECIFIED,
  ...noProgress,
};

/** Live output is only a sign of progress, so its start may be dropped. */
export const outputLimit = 64 * 1024;

/** In nodes. */
export const pageSize = 150;

/** Starts from the last page of the path. */
export function opened({ session, nodes, choices }: GetSessionResponse, before = blank): Transcript {
  const { id = "", last = 0, state = RunState.UNSPECIFIED } = session ?? {};
  const moves = before.moves + Number(!nodes.some((node) => node.id === headOf(before)));
  return { ...blank, session: id, nodes, above: nodes[0]?.parent ?? 0, moves, last, state, start: choices };
}

export const headOf = ({ nodes }: { nodes: Node[] }) => nodes.at(-1)?.id ?? 0;

/** A host that dies writes no node, so only the session's summary tells of it. */
export function withSummary(transcript: Transcript, summary: Session | undefined): Transcript {
  const died =
    transcript.state === RunState.RUNNING &&
    summary?.state === RunState.INTERRUPTED &&
    summary.last === transcript.last;
  return died ? { ...transcript, ...noProgress, state: summary.state } : transcript;
}

export function withEvent(transcript: Transcript, { kind }: Event): Transcript {
  if (transcript.stale) return transcript;
  switch (kind.case) {
    case "context":
      return { ...transcript, context: kind.value };
    case "node":
      return withNode(transcript, kind.value);
    case "delta":
      return { ...transcript, ...heard, reply: withDelta(transcript.reply, kind.value) };
    case "toolStart": {
      const { callId, plugin } = kind.value;
      return { ...transcript, calls: new Map(transcript.calls).set(callId, { plugin, output: "" }) };
    }
    case "toolOutput": {
      const { callId, text } = kind.value;
      const { plugin = "", output = "" } = transcript.calls.get(callId) ?? {};
      const call = { plugin, output: (output + text).slice(-outputLimit) };
      return { ...transcript, calls: new Map(transcript.calls).set(callId, call) };
    }
    case "question":
      return { ...transcript, questions: [...transcript.questions, kind.value] };
    case "answered":
      return { ...transcript, questions: transcript.questions.filter(({ id }) => id !== kind.value) };
    case "status": {
      const others = transcript.statuses.filter(({ plugin }) => plugin !== kind.value.plugin);
      return { ...transcript, statuses: kind.value.text ? [...others, kind.value] : others };
    }
    case "retry":
      return { ...transcript, ...heard, reply: noProgress.reply, retry: kind.value };
    case "waiting":
      return { ...transcript, ...heard, silence: kind.value };
    case "resync":
      return { ...transcript, ...noProgress };
    case "halt":
      return { ...transcript, ...noProgress, state: RunState.FAILED, halt: kind.value };
    default:
      return transcript;
  }
}

function withNode(transcript: Transcript, node: Node): Transcript {
  if (node.id <= transcript.last) return transcript;
  if (node.kind.case === "mark") {
    const mark = node.kind.value.kind.case;
    return { ...transcript, last: node.id, stale: mark === "head" || mark === "dismissed" };
  }
  const next = { ...transcript, last: node.id, nodes: [...transcript.nodes, node] };
  switch (node.kind.case) {
    case "runStart":
      return {
        ...next,
        ...noProgress,
        state: RunState.RUNNING,
        start: node.kind.value,
        halt: undefined,
        context: undefined,
      };
    case "runEnd":
      return { ...next, ...noProgress, state: node.kind.value.state };
    // An interruption may have ended the request with no reply.
    case "userCall":
      return { ...next, ...heard };
    case "message": {
      const first = node.kind.value.parts[0]?.kind;
      if (first?.case !== "toolResult") return trimmed({ ...next, ...heard, reply: noProgress.reply });
      const calls = new Map(next.calls);
      calls.delete(first.value.callId);
      return { ...next, calls };
    }
    default:
      return next;
  }
}

/** Drops all but the last page, once there is half as much again. */
function trimmed(transcript: Transcript): Transcript {
  const { nodes } = transcript;
  if (nodes.length <= 1.5 * pageSize) return transcript;
  const [above, queue] = [nodes.at(-pageSize)?.parent ?? 0, waiting(nodes)];
  return { ...transcript, above, nodes: nodes.filter(({ id }) => id > above || queue.has(id)) };
}

function withDelta(reply: Transcript["reply"], { index, part }: Delta): Transcript["reply"] {
  return part ? new Map(reply).set(index, joined(reply.get(index), part)) : reply;
}

function joined(start: Part | undefined, fragment: Part): Part {
  const [a, b] = [start?.kind, fragment.kind];
  if (a?.case === "text" && b.case === "text") {
    return create(PartSchema, { kind: { case: "text", value: a.value + b.value } });
  }
  if (a?.case === "thinking" && b.case === "thinking") {
    return create(PartSchema, { kind: { case: "thinking", value: { text: a.value.text + b.value.text } } });
  }
  if (a?.case === "toolCall" && b.case === "toolCall") {
    const value = {
      id: b.value.id || a.value.id,
      name: b.value.name || a.value.name,
      arguments: a.value.arguments + b.value.arguments,
    };
    return create(PartSchema, { kind: { case: "toolCall", value } });
  }
  return fragment;
}
