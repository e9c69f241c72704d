import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "@playwright/test";
import type { Desktop } from "../e2e/rig/desktop";
import { bash, read } from "../e2e/rig/scripts";
import { code, explanation, importWork, longReply } from "../e2e/rig/work";
import type { Reply } from "../e2e/rig/world";
import { type Display, type Sight, stripOf, test } from "./display";
import { inTurn, list, median, percentile, report, roundsOr } from "./figures";
import { memoryOf, processorTimeOf } from "./usage";

/** Long enough for the page to finish what it was doing, and for WebKit to store a draft. */
const settle = () => sleep(1000);

async function launchInProject(desktop: Desktop) {
  const program = await desktop.launch();
  await desktop.click("Choose a folder");
  await desktop.acceptFolder();
  await desktop.shows("What shall we do in abacus?");
  return program;
}

test("launch", async ({ desktop, display, world }) => {
  const sight = async (selector: string) => display.look(await stripOf(desktop, selector));
  const send = "button[aria-label=Send]:enabled";
  await launchInProject(desktop);
  await desktop.xdotool("type", "A draft");
  for (let i = 0; i < 20; i++) await importWork(world, `Session ${i}`, 20);
  await desktop.shows("Session 0");
  await settle();
  const ours = [await sight(send), await sight("[aria-label^='Model: ']"), await sight("nav li")];
  await desktop.quit();
  await desktop.launch("skep-bare");
  await settle();
  const bare = [await sight(send)];
  await desktop.quit();

  /** Gives the times until the first sight, which is Send, and until them all. */
  const launch = (program: string, sights: Sight[]) => async () => {
    const lit = sights[0] as Sight;
    await expect.poll(() => sights.some((one) => display.shows(one))).toBe(false);
    await sleep(200);
    const began = performance.now();
    const usable = await display.time(() => desktop.start(program), lit);
    for (const one of sights) await display.until(one);
    const whole = performance.now() - began;
    // The field has the focus, and the button follows what is typed.
    await desktop.focus("^Skep$");
    await desktop.xdotool("key", "ctrl+a", "BackSpace");
    await expect.poll(() => display.shows(lit)).toBe(false);
    await display.time(() => display.act("type Draft"), lit);
    await settle();
    await desktop.quit();
    return { usable, whole };
  };
  const rounds = await inTurn(roundsOr(21), launch("skep-desktop", ours), launch("skep-bare", bare));
  const times = (to: "usable" | "whole") => rounds.map((launches) => launches.map((one) => one[to]));
  list("Launch, ms", ...times("usable"));
  report("Launch to a usable composer, against a bare page", "ms", times("usable").map(median), 1.5);
  report("The same, until the model and the sessions show too", "ms", times("whole").map(median));
});

test("opening", async ({ desktop, display, world }) => {
  const sizes = [10_000, 100];
  for (const size of sizes) await importWork(world, `Of ${size} messages`, size);
  await desktop.launch();
  async function leave() {
    await desktop.xdotool("key", "ctrl+shift+o");
    await desktop.shows("What shall we");
    await sleep(500);
  }
  async function opener(size: number) {
    await desktop.click(`Of ${size} messages`);
    await desktop.shows(`That was message ${size}.`);
    await settle();
    const end = display.look(await stripOf(desktop, ".markdown > p"));
    const { x, y } = await stripOf(desktop, "nav [aria-current=page]");
    await leave();
    return async () => {
      await desktop.xdotool("mousemove", x + 40, y);
      const time = await display.time(() => display.act("click 1"), end);
      await desktop.shows(`That was message ${size}.`);
      await leave();
      return time;
    };
  }
  const times = await inTurn(roundsOr(9), await opener(10_000), await opener(100));
  list("Opening, ms", ...times);
  report("Opening 10,000 messages, against 100", "ms", times.map(median), 2);
});

const draftOf = (desktop: Desktop) => desktop.page.evaluate(() => document.querySelector("textarea")?.value);

async function typeStart(desktop: Desktop) {
  await desktop.xdotool("type", "Now ");
  await expect.poll(() => draftOf(desktop), { intervals: [20] }).toBe("Now ");
}

/** Finds how the screen shows the draft with one more letter, and without. The caret blinks on both sides of it. */
async function letter(desktop: Desktop, display: Display): Promise<[Sight, Sight]> {
  await typeStart(desktop);
  await settle();
  const strip = await desktop.page.evaluate(() => {
    const field = document.activeElement as HTMLElement;
    const [box, style] = [field.getBoundingClientRect(), getComputedStyle(field)];
    const pen = document.createElement("canvas").getContext("2d") as CanvasRenderingContext2D;
    pen.font = `${style.fontSize} ${style.fontFamily}`;
    const x = box.x + Number.parseFloat(style.paddingLeft) + pen.measureText("Now ").width + 4;
    const y = box.y + Number.parseFloat(style.paddingTop) + Number.parseFloat(style.lineHeight) / 2;
    return { x: Math.round(x), y: Math.round(y), width: 6 };
  });
  if (!strip) throw new Error("The composer doesn't have the focus.");
  const erased = display.look(strip);
  await desktop.xdotool("type", "W");
  await expect.poll(() => display.shows(erased)).toBe(false);
  await settle();
  const typed = display.look(strip);
  await display.time(() => display.act("key BackSpace"), erased);
  return [typed, erased];
}

test("typing", async ({ desktop, display, world }) => {
  const [rate, seconds] = [2000, 10];
  world.writeModels("right-key", { contextWindow: 10_000_000 });
  await importWork(world, "Earlier work", 100);
  const { pid } = await desktop.launch();
  await desktop.click("Earlier work");
  await desktop.shows("That was message 100.");
  const [typed, erased] = await letter(desktop, display);

  let keys = 0;
  /** Types for as long as a reply lasts. The gaps are 60 to 260 ms, and three times that after each eighth key. */
  async function type() {
    const times: number[] = [];
    const end = performance.now() + seconds * 1000;
    for (let i = 0; performance.now() < end || i % 2; i++) {
      const [key, sight] = i % 2 ? ["BackSpace", erased] : ["shift+w", typed];
      // A stall counts for each key that would have been pressed during it, too.
      let wait = await display.time(() => display.act(`key --delay 0 ${key}`), sight);
      for (; wait > 0; wait -= (60 + ((++keys * 0.618) % 1) * 200) * (keys % 8 ? 1 : 3)) times.push(wait);
      await sleep(-wait);
    }
    return times;
  }

  let replies = 0;
  const load: number[] = [];
  async function streaming() {
    const last = `That was reply ${++replies}.`;
    await world.script({ text: `${longReply(rate * seconds)}\n\n${last}`, rate });
    await desktop.xdotool("key", "Return");
    await expect.poll(() => draftOf(desktop), { intervals: [20] }).toBe("");
    const [began, used] = [performance.now(), processorTimeOf(pid)];
    await typeStart(desktop);
    await expect.poll(() => display.shows(erased), { intervals: [20] }).toBe(true);
    const typing = type();
    // The reply is drawn while the user types, and is not merely put off.
    const views = new Set<string>();
    for (let i = 0; i < 2 * (seconds - 1); i++) {
      await sleep(500);
      views.add(
        [150, 207, 264, 321, 378, 435, 492]
          .map((y) => display.look({ x: 350, y, width: 700 }).pixels.toString("hex"))
          .join(),
      );
    }
    const times = await typing;
    load.push((processorTimeOf(pid) - used) / ((performance.now() - began) / 1000));
    expect.soft(views.size, "different views of the reply").toBeGreaterThan(1.5 * (seconds - 1));
    await desktop.shows(last);
    expect.soft(performance.now() - began, "the reply's time").toBeLessThan((seconds + 3) * 1000);
    await settle();
    return times;
  }

  const rounds = await inTurn(roundsOr(3), streaming, type);
  const at = (share: number) => rounds.map((times) => percentile(times.flat(), share));
  list(
    "The slowest ten keys, ms",
    ...rounds.map((times) =>
      times
        .flat()
        .toSorted((a, b) => b - a)
        .slice(0, 10),
    ),
  );
  list("Processor time while streaming, ms a second", load);
  report("Key to paint at 2,000 deltas a second, against idle: 95th percentile", "ms", at(0.95), 2);
  report("The same: median", "ms", at(0.5));
  expect(desktop.page.errors).toEqual([]);
});

test("memory", async ({ desktop, world }) => {
  const [steps, every] = [1000, 50];
  world.writeModels("right-key", { contextWindow: 128_000 });
  const script = Array.from({ length: steps }, (_, i): Reply => {
    const step = i + 1;
    world.write(`src/part${step}.go`, code(step, 60));
    // Each pause lets the window catch up, and be weighed.
    const pause = bash(`echo paused at $((${step})).; until [ -e go${step} ]; do sleep 0.1; done`);
    const expected = i % every ? `part${i}` : undefined;
    const call = step % every ? read(`src/part${step}.go`) : pause;
    return { expect: expected, text: explanation(step), rate: 2000, calls: [call] };
  });
  await world.script(...script, { text: "That was the last step." });
  const { pid } = await launchInProject(desktop);
  await desktop.send("Read every part");
  const weights: number[] = [];
  for (let step = every; step <= steps; step += every) {
    await desktop.shows(`paused at ${step}.`);
    weights.push(memoryOf(pid));
    world.write(`go${step}`, "");
  }
  await desktop.shows("That was the last step.");
  list(`MiB after each ${every} steps`, weights);
  const [late, early] = [weights.slice(-5), weights.slice(5, 10)];
  report("Memory at steps 800 to 1,000, against 300 to 500", "MiB", [median(late), median(early)], 1.1);
  expect(desktop.page.errors).toEqual([]);
});
