import { expect, test } from "vitest";
import { describeCall } from "./describe";
import { diffLines } from "./diff";
import { fieldsOf } from "./fields";

test("a diff's lines carry their numbers in the file", () => {
  const diff =
    "--- a\n+++ a\n@@ -4,2 +4,2 @@\n same\n--- old\n+new\n@@ -9 +9 @@\n-x\n\\ No newline at end of file\n+y\n";
  expect(diffLines(diff).map(({ sign, number, text }) => `${number ?? ""}${sign}${text}`)).toEqual([
    "4 same",
    "5--- old",
    "5+new",
    "@",
    "9-x",
    "9+y",
  ]);
});

test("a diff that can't be read has no lines", () => {
  expect(diffLines("@@ -1,9 +1,9 @@\nnonsense")).toEqual([]);
});

test.each(['{"path": "a', "null", '{"path": {}}', ""])("a call with arguments %j has no subject", (args) => {
  expect(describeCall("read", args)).toMatchObject({ verb: "Read", subject: "" });
});

test("a call's fields leave out nothing that the model sent", () => {
  expect(fieldsOf('{"path":"a\\nb","edits":[{"oldText":""}],"more":{},"n":null}')).toEqual([
    { name: "path", text: "a\nb" },
    { name: "edits.0.oldText", text: "" },
    { name: "more", text: "{}" },
    { name: "n", text: "null" },
  ]);
});

test.each(['{"path": "a', '{"command":"a","command":null}'])(
  "arguments %j are shown as they came",
  (args) => {
    expect(fieldsOf(args)).toEqual([{ name: "", text: args }]);
  },
);

test("an unknown tool goes by its name", () => {
  expect(describeCall("constructor", "{}").verb).toBe("constructor");
});

test("an MCP tool reads the same whether it is called by name or through mcp_call", () => {
  const args = '{"word":"skep","limit":2,"more":{}}';
  const look = describeCall("mcp__my_words__define", args);
  expect(look).toMatchObject({ verb: "define", subject: "skep, 2" });
  expect(describeCall("mcp_call", `{"name":"mcp__my_words__define","arguments":${args}}`)).toEqual(look);
});
