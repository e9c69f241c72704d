import { execFile, execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { test as base } from "@playwright/test";
import { bin, Program } from "./program";

/** The JSON of a Reply in sdk/scripted. */
export type Reply = {
  expect?: string;
  reject?: string;
  thinking?: string;
  text?: string;
  calls?: { name: string; args: object }[];
  delayMs?: number;
  rate?: number;
  hang?: boolean;
  fail?: "quota";
  status?: number;
  header?: Record<string, string>;
  body?: string;
};

export const canaryText = "the canary sings";

/** A scratch home folder, a repository whose test fails, and a scripted model. */
export class World {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), "skep-")));
  readonly project = join(this.root, "abacus");
  readonly home = join(this.root, "home");
  readonly modelsFile = join(this.root, "data", "models.json");
  readonly env = {
    PATH: process.env.PATH,
    LANG: "C.UTF-8",
    HOME: this.home,
    SKEP_HOME: join(this.root, "data"),
  };

  constructor(readonly modelURL: string) {
    for (const folder of [this.project, this.home, this.env.SKEP_HOME]) mkdirSync(folder);
    this.write("sum.sh", "# Prints the sum of two integers.\nsum() {\n  echo $(($1 - $2))\n}\n");
    this.write(
      "test.sh",
      '. ./sum.sh\ngot=$(sum 2 3)\n[ "$got" = 5 ] || { echo "FAIL: sum 2 3 gave $got, not 5"; exit 1; }\necho "PASS: 1 test"\n',
    );
    execFileSync("git", ["init", "-q"], { cwd: this.project, env: this.env });
    this.writeModels();
  }

  write(name: string, content: string | Buffer) {
    const path = join(this.project, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  }

  /** Makes a file in the home folder, which the sandbox hides, and returns its path. */
  canary(name = "notes.txt"): string {
    const path = join(this.home, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, `${canaryText}\n`);
    return path;
  }

  writeSettings(settings: object) {
    writeFileSync(join(this.env.SKEP_HOME, "settings.json"), JSON.stringify(settings));
  }

  /** `large` adds to that model's entry. */
  writeModels(apiKey = "right-key", large: object = {}) {
    const local = {
      api: "openai-completions",
      baseUrl: `${this.modelURL}/v1`,
      apiKey,
      models: [{ id: "large", ...large }, { id: "small" }],
    };
    writeFileSync(this.modelsFile, JSON.stringify({ providers: { local } }));
  }

  /** Runs the command line in the project, and gives what it prints. */
  async skep(...args: string[]): Promise<string> {
    const running = promisify(execFile)(bin("skep"), args, { cwd: this.project, env: this.env });
    running.child.stdin?.end();
    return (await running).stdout;
  }

  read(name: string): string {
    return readFileSync(join(this.project, name), "utf8");
  }

  async script(...replies: Reply[]) {
    const response = await fetch(`${this.modelURL}/script`, {
      method: "POST",
      body: JSON.stringify(replies),
    });
    if (!response.ok) throw new Error(await response.text());
  }
}

export const test = base.extend<{ world: World; aside: string }>({
  // The answer to each request for a summary or a title. Having two lines, it is never taken as a title.
  aside: ["## Goal\nKeep the abacus adding up.", { option: true }],
  world: async ({ aside }, provide) => {
    const model = new Program(bin("skep-scripted"), ["-key", "right-key", "-aside", aside]);
    const world = new World(await model.firstLine());
    await provide(world);
    await model.end();
    rmSync(world.root, { recursive: true, force: true, maxRetries: 5 });
  },
});
