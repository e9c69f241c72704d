import { readdirSync, readFileSync } from "node:fs";

/** A process may end at any time, and then has nothing. */
function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, "utf8");
  } catch {
    return "";
  }
}

/** The fields of a process's stat, from its state on. */
const statOf = (pid: number) =>
  readProc(`${pid}/stat`)
    .replace(/^.*\) /s, "")
    .split(" ")
    .map(Number);

function treeOf(root: number): number[] {
  const parents = readdirSync("/proc")
    .map(Number)
    .filter(Number.isInteger)
    .map((pid) => [pid, statOf(pid)[1]] as const);
  const tree = [root];
  for (const parent of tree) tree.push(...parents.filter(([, of]) => of === parent).map(([pid]) => pid));
  return tree;
}

const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);

/** The proportional set size, in MiB, of a process and all below it. */
export const memoryOf = (root: number) =>
  sum(treeOf(root).map((pid) => Number(readProc(`${pid}/smaps_rollup`).match(/^Pss: +(\d+)/m)?.[1] ?? 0))) /
  1024;

/** The milliseconds of processor time that a process and all below it have used. */
export const processorTimeOf = (root: number) =>
  10 * sum(treeOf(root).flatMap((pid) => statOf(pid).slice(11, 15)));
