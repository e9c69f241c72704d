import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect } from "@playwright/test";
import { privateBus } from "./rig/bus";
import { test as base } from "./rig/desktop";
import { bin } from "./rig/program";
import { bash, gate, read } from "./rig/scripts";

const test = base.extend<{ bus: Awaited<ReturnType<typeof privateBus>> }>({
  bus: async ({ world }, provide) => {
    const bus = await privateBus(world.root);
    await provide(bus);
    await bus.end();
  },
});

const run = promisify(execFile);

test("the real window keeps its place, stays on the screen, has an icon, and is the only one", async ({
  desktop,
  world,
}) => {
  const window = () => desktop.xdotool("search", "--onlyvisible", "--name", "^Skep$");
  const place = async () =>
    (await desktop.xdotool("getwindowgeometry", await window())).match(/\d+,\d+|\d+x\d+/g)?.join(" ");
  await desktop.launch();
  await desktop.shows("Choose a folder");
  await desktop.xdotool("windowsize", await window(), 900, 600);
  await desktop.xdotool("windowmove", await window(), 40, 70);
  await expect.poll(() => desktop.page.evaluate(() => innerWidth)).toBe(900);
  await desktop.quit();
  await desktop.launch();
  await expect.poll(place).toBe("40,70 900x600");
  const { env } = desktop;
  const first = await window();
  expect((await run("xprop", ["-id", first, "32c", "_NET_WM_ICON"], { env })).stdout).toMatch(/128/);

  await desktop.xdotool("windowunmap", "--sync", first);
  expect((await run(bin("skep-desktop"), { env })).stdout).toContain("already open");
  await expect.poll(() => window().catch(() => "")).toBe(first);
  await desktop.quit();

  writeFileSync(
    join(world.env.SKEP_HOME, "window.json"),
    '{"X": 5000, "Y": 0, "Width": 1000, "Height": 2000}',
  );
  await desktop.launch();
  await expect.poll(place).toBe("100,0 1000x800");
});

test("the real window sends a notice when a session waits, or ends, out of sight", async ({
  bus,
  desktop,
  world,
}) => {
  desktop.env.DBUS_SESSION_BUS_ADDRESS = bus.address;
  const title = "<b>Notes</b> & more";
  const second = bash("until [ -e again ]; do sleep 0.05; done");
  await world.script(
    { calls: [gate] },
    { calls: [read(world.canary())] },
    { calls: [second] },
    { text: "Done." },
  );
  await desktop.launch();
  await desktop.click("Choose a folder");
  await desktop.acceptFolder();
  await desktop.shows("What shall we do in abacus?");
  await desktop.send(title);
  await desktop.shows("waiting");
  await desktop.click("New session");
  await desktop.shows("What shall we do in abacus?");
  world.write("go", "");
  await desktop.shows(`${title}waiting`);
  await expect.poll(bus.notices).toEqual([[title, "Skep is waiting for your answer."]]);

  await desktop.click(title);
  await desktop.click("Once");
  await desktop.xdotool("key", "ctrl+comma");
  await desktop.shows("Your providers");
  await desktop.screenshot("window-settings");
  const root = await desktop.xdotool("search", "--maxdepth", 0, "--name", "");
  // While the root has the focus, so has the window under the pointer.
  await desktop.xdotool("getwindowfocus", "windowmove", 20, 20);
  await desktop.xdotool("mousemove", 0, 0, "windowfocus", root);
  await expect.poll(() => desktop.page.evaluate(() => document.hasFocus())).toBe(false);
  world.write("again", "");
  await expect.poll(() => bus.notices().slice(1)).toEqual([[title, "The run has finished."]]);
});

test("the real window undoes typing, asks before it closes on a run, and reopens there", async ({
  desktop,
  world,
}) => {
  await world.script({ calls: [gate] });
  await desktop.launch();
  await desktop.click("Choose a folder");
  await desktop.acceptFolder();
  await desktop.shows("What shall we do in abacus?");
  await desktop.send("Wait");
  await desktop.shows("waiting");
  const draft = () => desktop.page.evaluate(() => document.querySelector("textarea")?.value);
  await desktop.xdotool("type", "precious");
  await desktop.xdotool("key", "ctrl+a", "BackSpace", "x");
  await expect.poll(draft).toBe("x");
  await expect.poll(() => desktop.xdotool("key", "ctrl+z").then(draft)).toBe("precious");

  // With no window manager there is no button to close it with.
  await desktop.page.evaluate(() => (window as { runtime?: { Quit(): void } }).runtime?.Quit());
  await desktop.shows("A session is still running.");
  await desktop.click("Quit");
  await expect.poll(() => world.skep("session", "list")).toContain("interrupted");
  await desktop.quit();
  await desktop.launch();
  await desktop.shows("This run was interrupted.");
});
