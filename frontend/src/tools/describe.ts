import {
  FilePen,
  FilePlus,
  FileText,
  FolderSearch,
  List,
  type LucideIcon,
  Search,
  Terminal,
  Wrench,
} from "lucide-react";

type Look = { icon: LucideIcon; verb: string; subject: string };

// `subject` names the argument that says most about a call.
const known = new Map<string, Look>([
  ["read", { icon: FileText, verb: "Read", subject: "path" }],
  ["write", { icon: FilePlus, verb: "Write", subject: "path" }],
  ["edit", { icon: FilePen, verb: "Edit", subject: "path" }],
  ["ls", { icon: List, verb: "List", subject: "path" }],
  ["grep", { icon: Search, verb: "Search", subject: "pattern" }],
  ["find", { icon: FolderSearch, verb: "Find", subject: "pattern" }],
  ["bash", { icon: Terminal, verb: "Run", subject: "command" }],
]);

/** A call in one line. Its arguments are the model's, so they may be unfinished or malformed. */
export function describeCall(tool: string, args: string): Look {
  const look = known.get(tool);
  if (!look) return { icon: Wrench, verb: tool, subject: "" };
  return { ...look, subject: argument(args, look.subject) };
}

function argument(args: string, name: string): string {
  try {
    const value: unknown = JSON.parse(args)[name];
    return typeof value === "string" ? value : "";
  } catch {
    return "";
  }
}
