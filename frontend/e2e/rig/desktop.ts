import { execFile } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { promisify } from "node:util";
import { expect } from "@playwright/test";
import { Inspector } from "./inspector";
import { bin, Program } from "./program";
import { screenshotPath } from "./screenshots";
import { test as base } from "./world";

/** The real window on a display of its own. Input is real too; only reading goes through the inspector. */
export class Desktop {
  page!: Inspector;
  #program?: Program;

  constructor(
    readonly env: NodeJS.ProcessEnv,
    readonly cwd: string,
  ) {}

  /** Starts the program as a user would, with no inspector. */
  start(program = "skep-desktop", env = this.env): Program {
    this.#program = new Program(bin(program), [], { cwd: this.cwd, env });
    return this.#program;
  }

  async launch(program?: string): Promise<Program> {
    const address = `127.0.0.1:${await freePort()}`;
    const started = this.start(program, { ...this.env, WEBKIT_INSPECTOR_HTTP_SERVER: address });
    await expect(async () => {
      this.page = await Inspector.connect(address);
    }).toPass({ timeout: 60_000 });
    await this.focus("^Skep$");
    return started;
  }

  async quit() {
    this.page?.close();
    await this.#program?.end();
  }

  async xdotool(...args: (string | number)[]): Promise<string> {
    return (
      await promisify(execFile)("xdotool", args.map(String), { env: this.env, timeout: 45_000 })
    ).stdout.trim();
  }

  /** There is no window manager to give a window the keyboard. */
  async focus(title: string) {
    await this.xdotool("search", "--sync", "--onlyvisible", "--name", title, "windowfocus", "--sync");
  }

  /** Accepts the folder that the system's dialog starts in. */
  acceptFolder() {
    return this.accept("Choose a project folder", "alt+o");
  }

  /** Presses keys in one of the system's dialogs until it closes, since they are lost while it loads. */
  async accept(title: string, ...keys: string[]) {
    await this.focus(title);
    const isOpen = () => this.xdotool("search", "--onlyvisible", "--name", title).then(Boolean, () => false);
    await expect
      .poll(async () => (await isOpen()) && this.xdotool("key", ...keys), { intervals: [1000] })
      .toBe(false);
    await this.focus("^Skep$");
  }

  async shows(text: string) {
    await expect.poll(() => this.page.evaluate(() => document.body.textContent)).toContain(text);
  }

  /** Clicks the enabled button whose label or text starts with `name`. */
  async click(name: string) {
    const locate = () =>
      this.page.evaluate((start: string) => {
        const box = [...document.querySelectorAll("button:enabled")]
          .find((button) => (button.ariaLabel ?? button.textContent).startsWith(start))
          ?.getBoundingClientRect();
        return box && [box.x + box.width / 2, box.y + box.height / 2].map(Math.round);
      }, name);
    await expect.poll(locate, `a button called ${name}`).toBeDefined();
    const [x = 0, y = 0] = (await locate()) ?? [];
    await this.xdotool(
      "search",
      "--onlyvisible",
      "--name",
      "^Skep$",
      "mousemove",
      "--window",
      "%1",
      x,
      y,
      "click",
      1,
    );
  }

  async send(text: string) {
    await expect.poll(() => this.page.evaluate(() => document.activeElement?.ariaLabel)).toBe("Message");
    await this.xdotool("type", text);
    await expect.poll(() => this.page.evaluate(() => document.querySelector("textarea")?.value)).toBe(text);
    await this.xdotool("key", "Return");
  }

  async screenshot(name: string) {
    await promisify(execFile)("import", ["-window", "root", screenshotPath(name)], { env: this.env });
  }
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

export const test = base.extend<{ desktop: Desktop; screenSize: string }>({
  screenSize: ["1200x800", { option: true }],
  desktop: async ({ world, screenSize }, provide, info) => {
    const display = new Program("Xvfb", [
      "-displayfd",
      "1",
      "-screen",
      "0",
      `${screenSize}x24`,
      "-nolisten",
      "tcp",
      // Other displays can't be seen from this network, so a socket file might replace one of theirs.
      "-nolisten",
      "unix",
      "-noreset",
      // The screen's pixels, as a file for the benchmark to watch.
      "-fbdir",
      world.root,
    ]);
    const desktop = new Desktop(
      {
        ...world.env,
        DISPLAY: `:${await display.firstLine()}`,
        // Keeps GTK from starting or joining the user's desktop services.
        DBUS_SESSION_BUS_ADDRESS: "disabled:",
        GSETTINGS_BACKEND: "memory",
        NO_AT_BRIDGE: "1",
      },
      world.project,
    );
    await provide(desktop);
    if (info.status !== info.expectedStatus) await desktop.screenshot("window-failure");
    await desktop.quit();
    await display.end();
  },
});
