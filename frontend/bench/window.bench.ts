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
  async function lit() {
    await settle();
    const sight = display.look(await stripOf(desktop, "button[aria-label=Send]:enabled"));
    await desktop.quit();
    return sight;
  }
  await launchInProject(desktop);
  await desktop.xdotool("type", "A draft");
  for (let i = 0; i < 20; i++) await importWork(world, `Session ${i}`, 20);
  const ours = await lit();
  await desktop.launch("skep-bare");
  const bare = await lit();

  const launch = (program: string, send: Sight) => async () => {
    await sleep(200);
    const time = await display.time(() => desktop.start(program), send);
    // The field has the focus, and the button follows what is typed.
    await desktop.focus("^Skep$");
    await desktop.xdotool("key", "ctrl+a", "BackSpace");
    await expect.poll(() => display.shows(send)).toBe(false);
    await display.time(() => display.act("type Draft"), send);
    await settle();
    await desktop.quit();
    return time;
  };
  const times = await inTurn(roundsOr(9), launch("skep-desktop", ours), launch("skep-bare", bare));
  list("Launch, ms", ...times);
  report("Launch to a usable composer, against a bare page", "ms", times.map(median), 1.5);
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

/** Finds how the screen shows the draft with one more letter, and without. The caret blinks on both sides of it. */
async function letter(desktop: Desktop, display: Display): Promise<[Sight, Sight]> {
  await desktop.xdotool("type", "Now W");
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
  const typed = display.look(strip);
  await desktop.xdotool("key", "BackSpace");
  await settle();
  return [typed, display.look(strip)];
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
    for (
      const end = performance.now() + (seconds - 0.5) * 1000;
      performance.now() < end || times.length % 2;
    ) {
      const [key, sight] = times.length % 2 ? ["BackSpace", erased] : ["shift+w", typed];
      const time = await display.time(() => display.act(`key --delay 0 ${key}`), sight);
      times.push(time);
      const gap = (60 + ((++keys * 0.618) % 1) * 200) * (keys % 8 ? 1 : 3);
      await sleep(Math.max(0, gap - time));
    }
    return times;
  }

  let replies = 0;
  const load: number[] = [];
  async function streaming() {
    const last = `That was reply ${++replies}.`;
    await world.script({ text: `${longReply(rate * seconds)}\n\n${last}`, rate });
    await desktop.xdotool("key", "Return");
    await expect.poll(() => desktop.page.evaluate(() => document.querySelector("textarea")?.value)).toBe("");
    const [began, used] = [performance.now(), processorTimeOf(pid)];
    await desktop.xdotool("type", "Now ");
    await expect.poll(() => display.shows(erased)).toBe(true);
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
  list("Keys", ...rounds.map((times) => [times.flat().length]));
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
