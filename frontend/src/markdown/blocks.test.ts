import { expect, test } from "vitest";
import { blocksOf } from "./blocks";

test("a code fence is one block, blank lines and all", () => {
  expect(blocksOf("One\n\n```\na\n\n**b", true)).toEqual(["One", "```\na\n\n**b"]);
});

test("unfinished emphasis is closed only while it streams", () => {
  expect(blocksOf("so **bo", true)).toEqual(["so **bo**"]);
  expect(blocksOf("so **bo", false)).toEqual(["so **bo"]);
});

test("a reference stays with its definition", () => {
  const text = "See [it][1].\n\n[1]: /docs";
  expect(blocksOf(text, false)).toEqual([text]);
});
