import { expect, test } from "@playwright/test";

export function roundsOr(usual: number): number {
  const rounds = Number(process.env.ROUNDS || usual);
  if (!Number.isInteger(rounds) || rounds < 1) throw new Error("ROUNDS must be a whole number, 1 or more.");
  return rounds;
}

export const percentile = (values: number[], share: number) =>
  values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1] ?? Number.NaN;

export const median = (values: number[]) => percentile(values, 0.5);

/** Measures two things in turn, and changes which goes first each round. */
export async function inTurn<T>(rounds: number, ...measures: [() => Promise<T>, () => Promise<T>]) {
  const results: [T[], T[]] = [[], []];
  for (let round = 0; round < rounds; round++) {
    for (const i of round % 2 ? ([1, 0] as const) : ([0, 1] as const)) results[i].push(await measures[i]());
  }
  return results;
}

/** Adds a row to the table. The measure fails if the ratio is over `most`. */
export function report(what: string, unit: string, [ours = 0, base = 0]: number[], most?: number) {
  const ratio = ours / base;
  const limit = most ? `${most}${ratio <= most ? "" : ", **missed**"}` : "";
  const cells = [what, `${ours.toFixed(1)} ${unit}`, `${base.toFixed(1)} ${unit}`, ratio.toFixed(2), limit];
  test.info().annotations.push({ type: "row", description: `| ${cells.join(" | ")} |` });
  if (most) expect.soft(ratio, what).toBeLessThanOrEqual(most);
}

/** Prints what a row was made from. */
export function list(what: string, ...series: number[][]) {
  console.log(`${what}: ${series.map((values) => values.map(Math.round).join(" ")).join(" / ")}`);
}
