import { create } from "@bufbuild/protobuf";
import { expect, test } from "vitest";
import { QueuedSchema } from "../gen/sdk/pb/session_pb";
import { writtenIn } from "../transcript/message";
import { quoted } from "./quoted";

test("a message gives back its words and its files, whatever they hold", () => {
  const inner = quoted([{ name: "inner", text: "é\n" }]);
  const files = [
    { name: "", text: "a.go, line 1:\n```diff\n+a\n```\nWhy?" },
    { name: "a: b.md", text: `\ufeff\n\n${inner}\n\n\n` },
    { name: "empty", text: "\n" },
  ];
  const [text, literal] = [`日本\n\n${inner}`, quoted(files)];
  const literalSize = new TextEncoder().encode(literal).length;
  const message = create(QueuedSchema, { text: `${text}\n\n${literal}`, literalSize });
  expect(writtenIn(message)).toEqual({ text, files, images: [] });
});
