import { expect, test } from "vitest";
import { splitHidden } from "./hidden";

test.each([
  ["\u202e", "U+202E"],
  ["\u200b", "U+200B"],
  ["\r", "U+000D"],
  ["\u001b", "U+001B"],
  ["\u00a0", "U+00A0"],
  ["\u3164", "U+3164"],
  ["\u{e0041}", "U+E0041"],
])("%j is named", (character, name) => {
  expect(splitHidden(`a${character}b`)).toEqual(["a", name, "b"]);
});

test("ordinary text is left whole", () => {
  expect(splitHidden("é 語\t🐝\n")).toEqual(["é 語\t🐝\n"]);
});
