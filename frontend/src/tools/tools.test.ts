import { expect, test } from "vitest";
import { describeCall } from "./describe";
import { diffLines } from "./diff";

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

test("an unknown tool goes by its name", () => {
  expect(describeCall("constructor", "{}").verb).toBe("constructor");
});
