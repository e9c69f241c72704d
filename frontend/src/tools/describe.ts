import {
  Activity,
  FilePen,
  FilePlus,
  FileText,
  FolderSearch,
  Globe,
  History,
  List,
  type LucideIcon,
  Plug,
  Search,
  Terminal,
  Wrench,
} from "lucide-react";
import { match } from "../editor/place";
import { count } from "../sessions/summary";

type Look = { icon: LucideIcon; verb: string; subject: string; file?: { path: string; line?: number } };

// `subject` names the argument that says most about a call.
const known = new Map<string, Look>([
  ["read", { icon: FileText, verb: "Read", subject: "path" }],
  ["write", { icon: FilePlus, verb: "Write", subject: "path" }],
  ["edit", { icon: FilePen, verb: "Edit", subject: "path" }],
  ["ls", { icon: List, verb: "List", subject: "path" }],
  ["grep", { icon: Search, verb: "Search", subject: "pattern" }],
  ["find", { icon: FolderSearch, verb: "Find", subject: "pattern" }],
  ["recall", { icon: History, verb: "Recall", subject: "query" }],
  ["fetch", { icon: Globe, verb: "Fetch", subject: "url" }],
  ["mcp_search", { icon: Plug, verb: "Find MCP tools", subject: "query" }],
  ["bash", { icon: Terminal, verb: "Run", subject: "command" }],
]);

const jobVerbs = new Map([
  ["list", "List jobs"],
  ["read", "Read job"],
  ["wait", "Wait for job"],
  ["stop", "Stop job"],
]);

/** A call in one line. Its arguments are the model's, so they may be unfinished or malformed. */
export function describeCall(tool: string, args: string): Look {
  const values = parse(args);
  const text = (name: string) => (typeof values[name] === "string" ? values[name] : "");
  if (tool === "job")
    return { icon: Activity, verb: jobVerbs.get(text("action")) ?? "Job", subject: text("id") };
  if (tool === "bash" && values.background === true)
    return { icon: Activity, verb: "Start job", subject: text("command") };
  if (tool === "mcp_resources")
    return { icon: Plug, verb: text("uri") ? "Read resource" : "List resources", subject: text("uri") };
  if (tool === "ls" && ["", "."].includes(text("path")))
    return { icon: List, verb: "List the project's folder", subject: "" };
  const [meant, given] = tool === "mcp_call" ? [text("name"), values.arguments] : [tool, values];
  const own = /^mcp__.+?__(.+)/.exec(meant)?.[1];
  if (own) return { icon: Plug, verb: own, subject: glimpse(given) };
  const look = known.get(tool);
  const line = Number.isInteger(values.offset)
    ? Math.min(Math.max(Number(values.offset), 1), 1e9)
    : undefined;
  const file =
    ["read", "write", "edit"].includes(tool) && text("path") ? { path: text("path"), line } : undefined;
  return look ? { ...look, subject: text(look.subject), file } : { icon: Wrench, verb: tool, subject: "" };
}

const found = new Map([
  ["grep", ["match", "matches"]],
  ["find", ["file", "files"]],
  ["ls", ["entry", "entries"]],
]);

/** How much a search or a listing found. The tool's notes follow its lines, in brackets. */
export function tally(tool: string, result: string): string {
  const nouns = found.get(tool);
  if (!nouns) return "";
  const [lines = "", notes = ""] = result.split(/(?:^|\n\n)(\[.*\.\])$/);
  const { length } = lines.split("\n").filter((line) => (tool === "grep" ? match.test(line) : line));
  const more = /There (are|is) more/.test(notes);
  return `${count(length)}${more ? "+" : ""} ${nouns[Number(more || length !== 1)]}`;
}

/** The start of a call's plain values, for a tool that Skep knows nothing of. */
const glimpse = (values: unknown) =>
  Object.values(values ?? {})
    .filter((value) => typeof value !== "object")
    .join(", ")
    .slice(0, 200);

function parse(args: string): Record<string, unknown> {
  try {
    return JSON.parse(args) ?? {};
  } catch {
    return {};
  }
}
