import { expect, test } from "vitest";
import { entryOf } from "./entry";

test("a command is split as a shell would, and nothing in it is expanded", () => {
  expect(entryOf("A=1 npx -y \\\n  'my server' ~/x $HOME b=2\n", 'KEY = "a=b"\r\n\r\n').entry).toEqual({
    command: "npx",
    args: ["-y", "my server", "~/x", "$HOME", "b=2"],
    env: { A: "1", KEY: "a=b" },
  });
  expect(entryOf('"/my tools/server"', "").entry).toMatchObject({ command: "/my tools/server" });
});

test("a URL takes headers", () => {
  expect(entryOf(" https://example.com/mcp ", "Authorization: Bearer a:b").entry).toEqual({
    url: "https://example.com/mcp",
    headers: { Authorization: "Bearer a:b" },
  });
});

test.each([
  ['{"command": "x"}', undefined],
  ['"notes": {"command": "x"},', "notes"],
  ['{"notes": {"command": "x"}}', "notes"],
  ['\uFEFF{"mcpServers": {"notes": {"command": "x"}}}', "notes"],
  ['{"servers": {"notes": {"command": "x"}}, "inputs": []}', "notes"],
])("%s is one entry", (text, name) => {
  expect(entryOf(text, "")).toEqual({ name, entry: { command: "x" } });
});

test.each([
  ["node 'server", "", "no end"],
  ["node server", "sk-secret", "NAME=value"],
  ['{"mcpServers": {"a": {}, "b": {}}}', "", "one server"],
  ['{"command": ', "", "JSON"],
])("%s is refused", (target, extras, why) => {
  expect(() => entryOf(target, extras)).toThrow(why);
});
