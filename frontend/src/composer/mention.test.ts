import { expect, test } from "vitest";
import { mentionAt, mentionOf } from "./mention";

const at = (marked: string) => mentionAt(marked.replace("|", ""), marked.indexOf("|"));

test("a mention is found at the caret, and an address is none", () => {
  expect(at("@|")).toEqual({ start: 0, end: 1, typed: "" });
  expect(at("see (@src/ma|in.go now")).toEqual({ start: 5, end: 17, typed: "src/ma" });
  expect(at('read @"my no|')).toEqual({ start: 5, end: 12, typed: "my no" });
  expect(at("@types/@no|")?.typed).toBe("types/@no");
  for (const text of ["me@example|", "@a.go |", '@"a b"|', "|@a"]) expect(at(text)).toBeUndefined();
});

test("a path is quoted only if it must be", () => {
  expect(["a.go", "my notes.txt"].map(mentionOf)).toEqual(["@a.go", '@"my notes.txt"']);
});
