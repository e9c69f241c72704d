import { type TextFile, unquoted } from "../composer/quoted";
import type { Image, Message } from "../gen/sdk/pb/message_pb";
import type { Queued } from "../gen/sdk/pb/session_pb";

/** A message as it was in the composer. */
export type Written = { text: string; files: TextFile[]; images: Image[] };

export const textOf = ({ parts }: Message) =>
  parts.map(({ kind }) => (kind.case === "text" ? kind.value : "")).join("");

const imagesOf = ({ parts }: Message) =>
  parts.flatMap(({ kind }) => (kind.case === "image" ? [kind.value] : []));

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** What the user typed, rather than the template that it named, apart from what they attached. */
export function writtenIn(message: Message | Queued): Written {
  const [text, images] =
    "parts" in message
      ? [message.typed || textOf(message), imagesOf(message)]
      : [message.text, message.images];
  if (!message.literalSize) return { text, files: [], images };
  const literal = decoder.decode(new TextEncoder().encode(text).subarray(-message.literalSize));
  return { text: text.slice(0, -literal.length).replace(/\n\n$/, ""), files: unquoted(literal), images };
}

/** What the user typed, or failing that what they gave. */
export function wordsOf({ text, files }: Written) {
  return text || files.map(({ name, text }) => name || text).join("\n\n");
}
