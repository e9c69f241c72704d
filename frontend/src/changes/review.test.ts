import { expect, test } from "vitest";
import { diffLines } from "../tools/diff";
import { reviewMessage } from "./review";

const lines = diffLines("@@ -7,2 +9,3 @@\n a\r\n-b\n+````\n+c\n");

test("a comment names its lines as the file has them, in a fence that they can't close", () => {
  expect(reviewMessage([{ id: "", path: "a.md", lines, text: " Why? " }])).toContain(
    "a.md, lines 9–11:\n`````diff\n a\n-b\n+````\n+c\n`````\nWhy?",
  );
});

test("a comment on removed lines alone has their old numbers", () => {
  expect(reviewMessage([{ id: "", path: "a.md", lines: lines.slice(1, 2), text: "Keep" }])).toContain(
    "a.md, removed line 8:",
  );
});
