import { expect, test } from "vitest";
import { type Split, split } from "./blocks";
import { inPieces } from "./lines";

const texts = (text: string, streaming = false) => split(text, streaming).blocks.map((block) => block.text);

test("a code fence is one block, blank lines and all", () => {
  expect(split("One\n\n```go title\na\n\n**b", true).blocks).toEqual([
    { text: "One" },
    { text: "a\n\n**b", language: "go" },
  ]);
});

test("unfinished emphasis is closed only while it streams", () => {
  expect(texts("so **bo", true)).toEqual(["so **bo**"]);
  expect(texts("so **bo")).toEqual(["so **bo"]);
});

test("a reference has its definition beside it, and no other block changes", () => {
  expect(texts("See [it][One].\n\nNo more.\n\n[one]: /docs")).toEqual([
    "See [it][One].\n\n[one]: /docs",
    "No more.",
  ]);
});

test("a long list is in pieces, which count on", () => {
  const pieces = split("3. item\n".repeat(30), false).blocks;
  expect(pieces.map(({ text }) => Number.parseInt(text, 10))).toEqual([3, 15, 27]);
  expect(pieces.flatMap(({ text }) => text.split("\n"))).toHaveLength(30);
});

const sample = [
  "A title\n===",
  "See [it][1], and\nmore.",
  "1. One\n\n2. Two\n\n   inside\n\n10. Ten",
  "```sh\necho\n\n# no title\n```",
  "| a | b |\n|---|---|\n| 1 | 2 |",
  "> quoted\nlazily",
  "    indented\n\n    code",
  "[1]: /docs\n  'A title'",
  "Written\r\non Windows.",
  "[1]: /again",
  "- a\n- b\n\n---",
];

test("a text that comes a letter at a time splits as it would whole", () => {
  for (const gap of ["\n\n", "\n"]) {
    const text = sample.join(gap);
    let before: Split | undefined;
    for (let end = 1; end <= text.length; end++) {
      before = split(text.slice(0, end), true, before);
      expect(before.blocks).toEqual(split(text.slice(0, end), true).blocks);
    }
  }
});

test("what has ended is not read again", () => {
  const start = split("One\n\n".repeat(1000), true);
  const grown = split(`${start.text}Two`, true, start);
  expect(grown.text.slice(grown.settled.length)).toBe("One\n\nTwo");
  expect(grown.blocks[997]).toBe(start.blocks[997]);
});

test("full pieces of code stay the same as it grows, and nothing is lost", () => {
  const code = "line\n\n".repeat(30);
  expect(inPieces(code).join("")).toBe(code);
  expect(inPieces(`${code}more`).slice(0, -1)).toEqual(inPieces(code).slice(0, 2));
});
