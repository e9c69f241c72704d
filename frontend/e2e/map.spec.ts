import { cpSync, linkSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, type Page } from "@playwright/test";
import { test } from "./rig/browser";
import { bin } from "./rig/program";
import { bash, gate } from "./rig/scripts";

const side = (page: Page, name: string) => page.getByRole("listbox", { name });
const holder = (page: Page, name: string) =>
  side(page, "Processes").getByRole("option", { name: new RegExp(`^${name},`) });
const thing = (page: Page, name: string) => side(page, "What they reach").getByRole("option", { name });
const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
const litLines = (page: Page) => region(page, "Map").locator("[data-lit=true]");

test("the map joins each process to what it reaches, and follows a run", async ({ app, page, world }) => {
  await world.skep("allow", "net", "@npm", "localhost:5432");
  await world.skep("allow", "read", world.canary("datasets"));
  await world.script({ calls: [gate] }, { text: "Done." });
  await app.open();
  await app.send("Make the failing test pass");
  await expect(app.transcript).toContainText("waiting");
  await app.button("Permissions").click();
  await expect(holder(page, "shell")).toHaveAccessibleName("shell, running. Confined by bubblewrap");
  await expect(holder(page, "shell")).toHaveAccessibleDescription(
    /reads system.*writes this project.*connects to @npm, granted/,
  );
  await expect(holder(page, "your terminal")).toHaveAccessibleName("your terminal, stopped. Not confined");
  await expect(thing(page, "the key of local")).toHaveAccessibleDescription("host holds the key of local.");
  await expect(app.group("Only outside the sandbox").getByRole("option")).toHaveText([
    "Skep's data",
    "all your files",
    "any host",
    "the key of local",
    "your variables",
  ]);
  await expect(region(page, "Also watched for")).toContainText("git");
  await app.review("map");

  await holder(page, "shell").click();
  await expect(page.getByRole("article", { name: "shell" })).toContainText(
    /Confined by.*Files.*Network.*Secrets.*Programs.*Limits.*Gaps.*[0-9a-f]{64}/s,
  );
  await app.review("map-process");
  await thing(page, "this project").click();
  const reachers = page.getByRole("list", { name: "Who reaches it" }).getByRole("listitem");
  await expect(reachers).toContainText(["files writes it", "shell writes it", "workspace writes it"]);
  await expect(litLines(page)).toHaveCount(await reachers.count());
  await app.review("map-thing");

  world.write("go", "");
  await expect(holder(page, "shell")).toHaveAccessibleName(/idle/);
});

test("the map grants and revokes, and shows a grant made elsewhere", async ({ app, page, world }) => {
  app.callsMayFail = true;
  const canary = world.canary();
  await app.open();
  await app.button("Permissions").click();
  await page.getByLabel("What to allow").fill("~/missing");
  await app.button("Allow").click();
  await expect(page.getByRole("alert")).toContainText("no such file");
  await page.getByLabel("What to allow").fill("~/notes.txt");
  await app.button("Allow").click();
  await expect(region(page, "Grants").getByRole("listitem")).toContainText(
    `read ${canary}By you, in the app`,
  );
  await thing(page, `${canary}, granted`).click();
  await app.button(`Revoke read ${canary}`).click();
  await expect(thing(page, canary)).toBeHidden();

  await world.skep("allow", "net", "localhost:5432");
  await expect(thing(page, "localhost:5432, granted")).toBeVisible();
  await page.getByRole("radio", { name: "Audit trail" }).check();
  await expect(region(page, "Audit trail").getByRole("listitem")).toContainText([
    "granted",
    "revoked",
    "granted",
  ]);
  await app.review("audit");
});

test("a crash shows its cause and its log, and a restart asks before it stops jobs", async ({
  app,
  page,
  world,
}) => {
  await world.script({ calls: [bash("kill -9 $PPID; sleep 60")] }, { text: "It died." });
  await app.open();
  await app.send("Crash");
  await app.finished("It died.");
  await app.button("Permissions").click();
  await holder(page, "shell").click();
  const processes = page.getByRole("list", { name: "Its processes" });
  await expect(processes).toContainText(/crashed.*died \(signal 9\)/);
  await page.getByRole("radio", { name: "Log" }).check();
  await expect(page.getByRole("log")).toContainText(/Started.*died \(signal 9\)/);
  await app.review("map-crash");
  await app.button("Restart shell: Crash").click();
  await expect(processes).toContainText("idle");
  await expect(page.getByRole("log")).toContainText(/died.*Started/);
  await app.button("Close").click();

  await world.script({ calls: [bash("sleep 600 >/dev/null 2>&1 &")] }, { text: "It runs." });
  await app.send("Start a job");
  await app.finished("It runs.");
  await app.button("Permissions").click();
  await holder(page, "shell").click();
  await app.button("Restart shell: Crash").click();
  await expect(app.group("This stops its jobs")).toBeFocused();
  await expect(processes).toContainText("running");
  await app.review("map-restart");
  await app.button("Stop them and restart").click();
  await expect(processes).toContainText("idle");
});

test("the keyboard travels a crowded map, which shows hooks and host calls, and asks nothing once closed", async ({
  app,
  page,
  world,
}) => {
  const install = join(world.root, "install");
  cpSync(bin("plugins"), join(install, "plugins"), {
    recursive: true,
    filter: (path) => !/skep-\w+$/.test(path),
  });
  for (const name of ["skep", "skep-init", "skep-plugins"]) cpSync(bin(name), join(install, name));
  const manifest = JSON.parse(readFileSync(bin("plugins/mask/manifest.json"), "utf8"));
  const guard = {
    name: "guard",
    command: manifest.command,
    hooks: [{ on: "input" }, { on: "toolCall", tools: ["bash"] }, { on: "runEnd" }],
    permissions: { project: "read", model: true, turns: true, state: true, notices: true, questions: true },
  };
  const extras = Array.from({ length: 29 }, (_, i) => ({ ...manifest, name: `extra-${i + 10}` }));
  for (const extra of [guard, ...extras]) {
    const folder = join(install, "plugins", extra.name);
    mkdirSync(folder);
    writeFileSync(join(folder, "manifest.json"), JSON.stringify(extra));
  }
  for (const name of readdirSync(join(install, "plugins"))) {
    const { command } = JSON.parse(readFileSync(join(install, "plugins", name, "manifest.json"), "utf8"));
    linkSync(join(install, "skep-plugins"), join(install, "plugins", name, command[0]));
  }
  await app.server?.end();
  await app.serve(join(install, "skep"));
  await app.open();
  await app.button("Permissions").click();
  await expect(holder(page, "guard")).toHaveAccessibleDescription(
    /reads this project.*your messages.*tool calls.*runs.*your model.*turns.*notes.*notices.*ask you/,
  );
  await holder(page, "guard").click();
  await expect(page.getByRole("article", { name: "guard" })).toContainText("change or block (only bash)");
  await app.review("map-hooks");
  await page.keyboard.press("End");
  await expect(holder(page, "your terminal")).toBeInViewport();
  await page.keyboard.press("Home");
  await expect(page.getByRole("article", { name: "files" })).toBeVisible();
  await page.keyboard.press("ArrowRight");
  await expect(side(page, "What they reach")).toBeFocused();
  await expect(thing(page, "system")).toHaveAttribute("aria-selected", "true");
  await thing(page, "the conversation").click();
  await expect.poll(() => litLines(page).count()).toBeGreaterThan(30);
  await app.review("map-crowded");

  await page.keyboard.press("Escape");
  await expect(region(page, "Grants")).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(app.button("Permissions")).toBeFocused();
  const asked: string[] = [];
  page.on(
    "request",
    (request) => /ProcessService|ListPermissions/.test(request.url()) && asked.push(request.url()),
  );
  await page.waitForTimeout(1500);
  expect(asked).toEqual([]);
});
