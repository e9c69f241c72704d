import { closeSync, openSync, readSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { test as base, type Desktop } from "../e2e/rig/desktop";
import { Program } from "../e2e/rig/program";

/** A level strip of the screen, one pixel high. */
export type Strip = { x: number; y: number; width: number };

/** How a strip looked at some time. */
export type Sight = { strip: Strip; pixels: Buffer };

/** The display as a user meets it: input goes in through X, and pixels come out. It asks nothing of the page. */
export class Display {
  readonly #file: number;
  readonly #start: number;
  readonly #stride: number;
  readonly #hands: Program;

  constructor(folder: string, { env }: Desktop) {
    this.#file = openSync(join(folder, "Xvfb_screen0"), "r");
    // An XWD file: a header, a table of colours, then four bytes a pixel.
    const header = this.#read(0, 100);
    this.#start = header.readUInt32BE(0) + 12 * header.readUInt32BE(76);
    this.#stride = header.readUInt32BE(48);
    this.#hands = new Program("xdotool", ["-"], { env });
  }

  look(strip: Strip): Sight {
    return { strip, pixels: this.#read(this.#start + strip.y * this.#stride + strip.x * 4, strip.width * 4) };
  }

  shows({ strip, pixels }: Sight): boolean {
    return this.look(strip).pixels.equals(pixels);
  }

  /** Runs one of xdotool's commands, without the time that it takes to start. */
  act(command: string) {
    this.#hands.write(`${command}\n`);
  }

  /** Gives the milliseconds from an action until the screen shows a sight that it didn't before. */
  async time(action: () => unknown, sight: Sight): Promise<number> {
    if (this.shows(sight)) throw new Error("The screen already shows what was to be timed.");
    const began = performance.now();
    action();
    await this.until(sight);
    return performance.now() - began;
  }

  async until(sight: Sight) {
    const began = performance.now();
    while (!this.shows(sight)) {
      if (performance.now() - began > 45_000)
        throw new Error("The screen never showed what was to be timed.");
      await sleep(1);
    }
  }

  async close() {
    closeSync(this.#file);
    await this.#hands.end();
  }

  #read(position: number, length: number): Buffer {
    const bytes = Buffer.alloc(length);
    readSync(this.#file, bytes, 0, length, position);
    return bytes;
  }
}

/** The strip through the middle of the last element that matches. With no window manager, the page fills the screen. */
export async function stripOf(desktop: Desktop, selector: string): Promise<Strip> {
  const strip = await desktop.page.evaluate((one) => {
    const box = [...document.querySelectorAll(one)].at(-1)?.getBoundingClientRect();
    return (
      box && { x: Math.ceil(box.x), y: Math.round(box.y + box.height / 2), width: Math.floor(box.width) - 1 }
    );
  }, selector);
  if (!strip) throw new Error(`The page has no ${selector}.`);
  return strip;
}

export const test = base.extend<{ display: Display }>({
  display: async ({ world, desktop }, provide) => {
    const screen = new Display(world.root, desktop);
    await provide(screen);
    await screen.close();
  },
});
