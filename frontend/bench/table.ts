import type { Reporter, TestCase, TestResult } from "@playwright/test/reporter";

/** Prints every measure's rows at the end, as a Markdown table. */
export default class Table implements Reporter {
  readonly #rows = ["| | Measured | Against | Ratio | At most |", "|---|---|---|---|---|"];

  onTestEnd(_: TestCase, { annotations }: TestResult) {
    for (const { type, description = "" } of annotations) if (type === "row") this.#rows.push(description);
  }

  onEnd() {
    console.log(`\n${this.#rows.join("\n")}`);
  }
}
