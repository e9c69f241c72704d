import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { World } from "./world";

/** Go source of that many lines. */
export function code(part: number, lines: number): string {
  const routine = (i: number) => [
    `// Total${i} adds the beads of row ${i} in part${part}.`,
    `func Total${i}(row []Bead) (sum int, err error) {`,
    `\tfor _, bead := range row { sum += bead.Value * ${i + 1} }`,
    `\treturn sum, check("row ${i}", sum)`,
    "}",
  ];
  return Array.from({ length: lines / 5 }, (_, i) => routine(i).join("\n")).join("\n");
}

/** What a model says in a step: prose, and at times a list, a table or code. */
export function explanation(step: number): string {
  const prose = `In step ${step}, \`Total\` adds each bead **once**, so the carry from the row below is lost when two rows change together. The fix is to keep it in the frame, as [the notes](https://example.com/notes) say, and to check it *before* the sum is written.`;
  const extras = [
    "- Keep the carry in `Frame`\n- Check it before each write\n  - and after a reset\n- Add a test for two rows",
    `\`\`\`go\n${code(step, 15)}\n\`\`\``,
    "### Timings\n\n| Case | Before | After |\n|---|---|---|\n| `small` | 4 ms | 2 ms |\n| `large` | 90 ms | 41 ms |",
  ];
  return [prose, extras[step % 5]].filter(Boolean).join("\n\n");
}

/** Markdown of about that many words, each of which the scripted model sends alone. Half are one block of code. */
export function longReply(words: number): string {
  const count = (text: string) => text.split(" ").length;
  const parts = [`\`\`\`go\n${code(0, 5 * Math.round(words / 2 / count(code(0, 5))))}\n\`\`\``];
  for (let left = words - count(parts.join()), i = 0; left > 0; i++) {
    parts[i % 2 ? "push" : "unshift"](explanation(i));
    left -= count(explanation(i)) - 1;
  }
  return parts.join("\n\n");
}

/**
 * Adds a session of turns of ten messages: a request, four calls with their results, and an answer.
 * It ends with "That was message COUNT."
 */
export async function importWork(world: World, title: string, count: number, resultLines = 60) {
  const say = (text: string) => ({ type: "text", text });
  function message(n: number) {
    if (n % 10 === 1) return { role: "user", content: [say(n === 1 ? title : `Now mend row ${n}, please.`)] };
    const text = explanation(n >> 1);
    if (n % 10 === 0) {
      const answer = `${text}\n\n${explanation(1)}\n\nThat was message ${n}.`;
      return { role: "assistant", content: [say(answer)], stopReason: "stop" };
    }
    const [id, path] = [`call${n >> 1}`, `src/part${n >> 1}.go`];
    const [name, args] = n % 10 < 8 ? ["read", { path }] : ["bash", { command: `cat ${path}` }];
    if (n % 2)
      return { role: "toolResult", toolCallId: id, toolName: name, content: [say(code(n, resultLines))] };
    const call = { type: "toolCall", id, name, arguments: args };
    return { role: "assistant", content: [say(text), call], stopReason: "toolUse" };
  }
  const [path, timestamp] = [join(world.root, "work.jsonl"), "2025-03-01T10:00:00.000Z"];
  const add = (entry: object) => writeFileSync(path, `${JSON.stringify(entry)}\n`, { flag: "a" });
  add({ type: "session", version: 3, id: title, timestamp });
  for (let n = 1; n <= count; n++)
    add({ type: "message", id: `${n}`, parentId: n > 1 ? `${n - 1}` : null, timestamp, message: message(n) });
  await world.skep("session", "import", path);
  rmSync(path);
}
