import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { test } from "./rig/desktop";
import { piFile } from "./rig/pi";
import { picture } from "./rig/picture";
import { Program } from "./rig/program";
import { bash, mend, paragraphs, read, request } from "./rig/scripts";
import { canaryText } from "./rig/world";

test("in the real window, the agent mends a test; a reply is stopped; the session reopens", async ({
  desktop,
  world,
}) => {
  await world.script(...mend, { text: `${paragraphs(40)}\n\nHalf a thought`, hang: true });
  await desktop.launch();
  await desktop.click("Choose a folder");
  await desktop.acceptFolder();
  await desktop.shows("What shall we do in abacus?");

  await desktop.send(request);
  for (const text of ["FAIL: sum 2 3", "PASS: 1 test", "the test passes"]) await desktop.shows(text);
  expect(readFileSync(join(world.project, "sum.sh"), "utf8")).toContain("$1 + $2");
  const highlighted = () => document.querySelector(".markdown pre span[style]") !== null;
  await expect.poll(() => desktop.page.evaluate(highlighted)).toBe(true);
  await desktop.screenshot("window");

  await desktop.send("Tell me more");
  await desktop.shows("Half a thought");
  await desktop.click("Stop");
  await desktop.shows("Stopped");
  const fromBottom = () => {
    const view = document.querySelector("[aria-label=Transcript]") as HTMLElement;
    return view.scrollHeight - view.scrollTop - view.clientHeight;
  };
  await expect.poll(() => desktop.page.evaluate(fromBottom)).toBeLessThan(2);
  expect(desktop.page.errors).toEqual([]);

  await desktop.quit();
  await desktop.launch();
  await desktop.click("The test for sum");
  for (const text of ["PASS: 1 test", "Half a thought", "Stopped"]) await desktop.shows(text);
  await expect.poll(() => desktop.page.evaluate(fromBottom)).toBeLessThan(2);

  const inlineScriptRuns = () => {
    document.head.append(Object.assign(document.createElement("script"), { text: "document.title = 'ran'" }));
    return document.title === "ran";
  };
  expect(await desktop.page.evaluate(inlineScriptRuns)).toBe(false);
});

test("in the real window, a question is answered, and the user's own command is stopped", async ({
  desktop,
  world,
}) => {
  const canary = world.canary();
  // It fails in the sandbox, where the home folder is another. Outside, it waits to be ended.
  const command =
    "[ -e ~/mark ] || exit 1; trap 'touch ended; exit' TERM; touch began; while [ -e began ]; do sleep 0.05; done";
  world.canary("mark");
  await world.script(
    { calls: [read(canary)] },
    { expect: canaryText, calls: [bash(command)] },
    { text: "It failed." },
  );
  await desktop.launch();
  await desktop.click("Choose a folder");
  await desktop.acceptFolder();
  await desktop.shows("What shall we do in abacus?");
  await desktop.send("Read my notes");
  await desktop.shows(`skep allow read ${canary}`);
  await desktop.screenshot("window-question");
  await desktop.click("This session");
  await desktop.shows("It failed.");

  await desktop.click("Run it myself");
  await desktop.click("Run unconfined");
  await expect.poll(() => existsSync(join(world.project, "began"))).toBe(true);
  await desktop.click("Stop the command");
  await expect.poll(() => existsSync(join(world.project, "ended"))).toBe(true);

  await desktop.click("Permissions");
  await desktop.shows("By an answer, for one session");
  await desktop.screenshot("window-permissions");
  expect(desktop.page.errors).toEqual([]);
});

test("in the real window, an image from the clipboard is sent and shown", async ({ desktop, world }) => {
  world.writeModels("right-key", { input: ["text", "image"] });
  world.write("shot.png", picture("300x200").data);
  await world.script({ text: "A gradient." });
  await desktop.launch();
  await desktop.click("Choose a folder");
  await desktop.acceptFolder();
  await desktop.shows("What shall we do in abacus?");
  const width = (within: string) =>
    desktop.page.evaluate(
      (label) => document.querySelector<HTMLImageElement>(`[aria-label="${label}"] img`)?.naturalWidth,
      within,
    );
  const { env, cwd } = desktop;
  const clipboard = new Program(
    "xclip",
    ["-quiet", "-selection", "clipboard", "-t", "image/png", "shot.png"],
    { env, cwd },
  );
  try {
    await expect.poll(() => clipboard.stderr).toContain("Waiting");
    await desktop.xdotool("key", "ctrl+v");
    await expect.poll(() => width("Attachments")).toBe(300);
  } finally {
    await clipboard.end();
  }
  await desktop.xdotool("key", "Return");
  await desktop.shows("A gradient.");
  await expect.poll(() => width("Transcript")).toBe(300);
  await desktop.screenshot("window-image");
  expect(desktop.page.errors).toEqual([]);
});

test("in the real window, the tree is travelled, and a session is exported and imported", async ({
  desktop,
  world,
}) => {
  await world.skep(
    "session",
    "import",
    piFile(world, { name: "Short", count: 4 }, { name: "Long", count: 400, from: "Short 2" }),
  );
  const text = (selector: string) =>
    desktop.page.evaluate((one) => document.querySelector(one)?.textContent, selector);
  const chosen = () => text("[role=option][aria-selected=true]");
  await desktop.launch();
  await desktop.click("Short 1");
  await desktop.shows("Long 400");
  await desktop.xdotool("key", "ctrl+shift+e");
  await desktop.shows("2 branches");
  await expect.poll(() => text("[role=listbox][aria-busy=false]")).toContain("Long 400Here");
  await desktop.xdotool("key", "Home", "Down", "Down", "Down");
  await expect.poll(chosen).toBe("Short 4");
  await desktop.xdotool("key", "Return");
  await desktop.click("Go without one");
  await expect.poll(() => text("[aria-label=Transcript]")).toBe("Short 1Short 2Short 31 of 2Short 4");
  await desktop.screenshot("window-tree");
  await desktop.click("Close the Session Tree");

  await desktop.send("/export");
  await desktop.shows("The current branch");
  await desktop.xdotool("key", "Tab", "Right");
  await desktop.shows("The whole tree");
  await desktop.xdotool("key", "Return");
  await desktop.accept("Export the session", "Return");
  await desktop.shows("Exported to");
  expect(world.read("short-1.jsonl")).toContain("Long 400");

  await desktop.send("/import");
  await desktop.shows("Choose JSONL");
  await desktop.xdotool("key", "space");
  const path = [...join(world.project, "short-1.jsonl")].map(
    (letter) => `0x${letter.charCodeAt(0).toString(16)}`,
  );
  await desktop.accept("Select File", "ctrl+l", "ctrl+a", ...path, "Return");
  await desktop.screenshot("window-import");
  await desktop.xdotool("key", "Tab", "Tab", "Return");
  await desktop.shows("Imported short-1.jsonl");
  expect(desktop.page.errors).toEqual([]);
});

test("the window says why the host can't open", async ({ desktop, world }) => {
  desktop.env.SKEP_HOME = join(world.project, "sum.sh", "data");
  await desktop.launch();
  await desktop.shows("Skep can't open");
  await desktop.shows("sum.sh");
  await desktop.screenshot("window-unavailable");
});
