import { split } from "shlex";
import { refusal } from "../host/problem";

export type Form = "command" | "url" | "json";

export function formOf(target: string): Form {
  const text = target.trim();
  return /^[{"]/.test(text) && /"\s*:/.test(text) ? "json" : /^[a-z]+:\/\//i.test(text) ? "url" : "command";
}

/** The entry for what the user typed. `extras` has a variable on each line, or for a URL a header. */
export function entryOf(target: string, extras: string): { name?: string; entry: unknown } {
  switch (formOf(target)) {
    case "json":
      return pasted(target.trim());
    case "url":
      return { entry: { url: target.trim(), headers: pairs(extras, ":", "Name: value") } };
    case "command": {
      const words = wordsOf(target);
      const start = words.findIndex((word) => !/^[A-Za-z_]\w*=/.test(word));
      const [command, ...args] = start < 0 ? [] : words.slice(start);
      const env = pairs([...words.slice(0, start), extras].join("\n"), "=", "NAME=value");
      return { entry: { command, args, env } };
    }
  }
}

function wordsOf(line: string): string[] {
  try {
    return split(line.replace(/\\\r?\n/g, ""));
  } catch {
    throw refusal("The command has a quote or a backslash with no end.", "Write it as you would in a shell.");
  }
}

function pairs(text: string, sign: string, form: string): Record<string, string> {
  const lines = text.split("\n").filter((line) => line.trim());
  return Object.fromEntries(
    lines.map((line) => {
      const at = line.indexOf(sign);
      // The line may be a key, so it isn't quoted.
      if (at < 1) throw refusal(`A line is not of the form ${form}.`, "Write one on each line.");
      const value = line.slice(at + 1).trim();
      return [line.slice(0, at).trim(), value.replace(/^(["'])(.*)\1$/, "$2")];
    }),
  );
}

/** Takes an entry as a server's own instructions give it: alone, under its name, or in a whole file. */
function pasted(text: string): { name?: string; entry: unknown } {
  const inFile = "Or paste it into one of the files, where Edit names the line of a mistake.";
  let top: Record<string, unknown>;
  try {
    top = JSON.parse(text.startsWith("{") ? text : `{${text.replace(/,$/, "")}}`);
  } catch {
    throw refusal("That isn't plain JSON.", `Mend it. ${inFile}`);
  }
  if (Object.values(top).some((value) => typeof value === "string") && !top.mcpServers) return { entry: top };
  const [one, ...others] = Object.entries(top.mcpServers ?? top.servers ?? top);
  if (!one || others.length > 0) throw refusal("That isn't one server.", `Add one at a time. ${inFile}`);
  return { name: one[0], entry: one[1] };
}
