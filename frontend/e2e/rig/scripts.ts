import type { Reply } from "./world";

export const bash = (command: string) => ({ name: "bash", args: { command } });

export const read = (path: string) => ({ name: "read", args: { path } });

/** A command that prints "waiting", and ends once the test writes a file called go. */
export const gate = bash("echo wait''ing; until [ -e go ]; do sleep 0.05; done; echo released");

export const request = "The test for sum fails. Find out why and fix it.";

/** The main job. Each step is refused unless the one before had its real effect. */
export const mend: Reply[] = [
  {
    expect: request,
    thinking: "The failure message should say where to look.",
    text: "I'll run the test first to see how it fails.",
    calls: [bash("sh test.sh")],
  },
  { expect: "FAIL", calls: [read("sum.sh")] },
  {
    expect: "$1 - $2",
    calls: [{ name: "edit", args: { path: "sum.sh", edits: [{ oldText: "$1 - $2", newText: "$1 + $2" }] } }],
  },
  { calls: [bash("sh test.sh")] },
  {
    expect: "PASS",
    text: "`sum` **subtracted** its arguments. It now adds them, and the test passes.\n\n```sh\nsum() {\n  echo $(($1 + $2))\n}\n```",
  },
];

export const paragraphs = (count: number) =>
  Array.from({ length: count }, (_, i) => `Paragraph ${i + 1}.`).join("\n\n");
