import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";

export const bin = (name: string) => join(import.meta.dirname, "../../../bin", name);

/** A process that a test started, and must end. */
export class Program {
  readonly #child: ChildProcess;
  readonly #ended: Promise<unknown>;
  readonly #firstLine: Promise<string[]>;
  stdout = "";
  stderr = "";

  constructor(command: string, args: string[], options: { env?: NodeJS.ProcessEnv; cwd?: string } = {}) {
    const child = spawn(command, args, options);
    child.stdout.on("data", (data) => (this.stdout += data));
    child.stderr.on("data", (data) => (this.stderr += data));
    this.#child = child;
    this.#firstLine = once(createInterface(child.stdout), "line");
    this.#ended = once(child, "exit").catch((error) => (this.stderr += error));
  }

  async firstLine(): Promise<string> {
    const [line] = await Promise.race([this.#firstLine, this.#ended.then(() => [])]);
    if (line === undefined) throw new Error(`${this.#child.spawnfile} ended at once: ${this.stderr}`);
    return line;
  }

  get pid(): number {
    return this.#child.pid ?? 0;
  }

  write(text: string) {
    this.#child.stdin?.write(text);
  }

  closeInput() {
    this.#child.stdin?.end();
  }

  async end(signal: NodeJS.Signals = "SIGTERM") {
    this.#child.kill(signal);
    // An open system dialog holds off the window's quitting.
    const force = setTimeout(() => this.#child.kill("SIGKILL"), 15_000);
    await this.#ended;
    clearTimeout(force);
  }
}
