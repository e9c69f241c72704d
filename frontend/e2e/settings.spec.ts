import { chmodSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { type App, test } from "./rig/browser";
import { gate, read } from "./rig/scripts";
import type { World } from "./rig/world";

const ownFile = (world: World) => join(world.env.SKEP_HOME, "settings.json");
const turnTo = (app: App, name: string) => app.dialog.getByRole("radio", { name, exact: true }).click();
const row = (app: App, hasText: string) => app.dialog.getByRole("listitem").filter({ hasText });

test("settings say where they come from, and a change keeps the user's comments", async ({
  app,
  page,
  world,
}) => {
  app.callsMayFail = true;
  writeFileSync(ownFile(world), '{\n  // Careful with money.\n  "limits": {"cost": 5}\n}\n');
  world.write(".skep/settings.json", '{"limits": {"steps": 20}, "tools": {"write": false}}');
  await app.open();
  await page.keyboard.press("Control+,");
  await expect(app.dialog.getByRole("radio", { name: "Providers" })).toBeFocused();
  await page.keyboard.press("ArrowDown");
  await page.getByLabel("Default model").selectOption("local/small");
  await expect(row(app, "The model of a new session")).toContainText(`From ${ownFile(world)}`);
  const large = page.getByRole("checkbox", { name: "local/large" });
  await large.press("Space");
  await expect(large).not.toBeChecked();
  await app.review("settings-models");

  await turnTo(app, "Tools");
  const bash = page.getByRole("checkbox", { name: "bash" });
  await bash.click();
  await expect(bash).not.toBeChecked();
  await page.getByRole("checkbox", { name: "write" }).click();
  await expect(app.dialog.getByRole("alert")).toContainText("in this project tools.write is still false");
  await app.review("settings-tools");

  await turnTo(app, "Limits");
  await expect(row(app, "Steps before")).toContainText(`From ${world.project}/.skep/settings.json`);
  const cost = page.getByLabel("US dollars before");
  await cost.fill("2,5");
  await cost.press("Enter");
  await expect(app.dialog.getByRole("alert")).toContainText("must be a number");
  await expect(cost).toHaveValue("5");
  await cost.fill("2.5");
  await cost.press("Tab");
  await expect
    .poll(() => readFileSync(ownFile(world), "utf8"))
    .toContain('// Careful with money.\n  "limits": {"cost": 2.5}');
  await app.review("settings-limits");

  await page.getByLabel("Seconds that a model").fill("90");
  await page.keyboard.press("Escape");
  await expect(app.button("Model: local/small")).toBeVisible();
  await expect
    .poll(async () => JSON.parse(await world.skep("settings", "--json")))
    .toMatchObject({
      "tools.bash": { value: false },
      "limits.idleSeconds": { value: 90 },
      enabledModels: { value: ["!local/large"] },
    });
});

test("an auth error leads to Settings, where a key is added, never shown, and removed", async ({
  app,
  page,
  world,
}) => {
  world.writeModels("wrong-key");
  await world.script({ text: "Let in." });
  await app.open();
  await app.send("Hello");
  await app.button("Open Settings").click();
  await expect(row(app, "local")).toContainText("models.json");
  await page.getByLabel("Provider", { exact: true }).selectOption("local");
  await page.getByLabel("API key").fill("right-key");
  await page.keyboard.press("Enter");
  await expect(app.button("Sign out of local")).toBeVisible();
  expect(await page.content()).not.toMatch(/(right|wrong)-key/);
  await app.review("settings-providers");
  await page.keyboard.press("Escape");
  await app.send("Again");
  await app.finished("Let in.");

  await app.command("/settings");
  await app.button("Sign out of local").click();
  await expect(row(app, "local")).toContainText("models.json");
  await turnTo(app, "Compaction");
  await page.getByRole("radio", { name: /^mask/ }).click();
  await expect(app.dialog).toContainText(`From ${world.project}/.skep/settings.json: mask`);
  await app.button("Compare").click();
  await expect(page.getByRole("region", { name: "Comparison" }).getByRole("listitem")).toHaveCount(3);
  await app.review("settings-compaction");
});

test("Settings shows skills with their problems, a broken file, the looks and the keys", async ({
  app,
  page,
  world,
}) => {
  app.callsMayFail = true;
  world.write("AGENTS.md", "Add carefully.\n");
  world.write(
    ".skep/skills/carry/SKILL.md",
    "---\nname: carry\ndescription: Carries the one.\n---\nCarry it.\n",
  );
  world.write(".skep/skills/broken/SKILL.md", "---\nname: [\n---\n");
  await app.open();
  await app.button("Settings").click();
  await turnTo(app, "Skills");
  await expect(row(app, "/skill:carry")).toContainText("Carries the one.");
  await expect(app.dialog.getByRole("alert")).toContainText("broken/SKILL.md");
  await app.review("settings-skills");

  world.writeSettings({ modle: "a/b" });
  await app.refocus();
  await expect(app.dialog.getByRole("alert")).toContainText('Did you mean "model"?');
  await turnTo(app, "Shortcuts");
  await expect(row(app, "Settings")).toContainText("Ctrl+,");
  await app.review("settings-shortcuts");
  world.writeSettings({});

  await turnTo(app, "Appearance");
  await app.review("settings-appearance");
  const [body, dark, light] = [page.locator("body"), "rgb(26, 25, 24)", "rgb(255, 255, 255)"];
  await turnTo(app, "Dark");
  await turnTo(app, "Large");
  await page.reload();
  await expect(body).toHaveCSS("background-color", dark);
  await expect(body).toHaveCSS("font-size", "14.95px");
  await app.button("Settings").click();
  await turnTo(app, "Appearance");
  await app.review("settings-large");
  await page.emulateMedia({ colorScheme: "dark" });
  await turnTo(app, "Light");
  await expect(body).toHaveCSS("background-color", light);
  await turnTo(app, "System");
  await expect(body).toHaveCSS("background-color", dark);
});

test("a session that isn't open shows that it waits, and sends notices", async ({
  app,
  page,
  world,
  context,
}) => {
  await context.grantPermissions(["notifications"]);
  await page.addInitScript(() => {
    const shown: Notification[] = [];
    Object.assign(window, {
      shown,
      Notification: class extends Notification {
        constructor(title: string, options: NotificationOptions) {
          super(title, options);
          shown.push(this);
        }
      },
    });
  });
  const shown = () =>
    page.evaluate(() =>
      (window as { shown?: Notification[] }).shown?.map(({ title, body }) => `${title}: ${body}`),
    );
  await world.script({ calls: [gate] }, { calls: [read(world.canary())] }, { text: "Done." });
  await app.open();
  await app.send("Read my notes");
  await expect(app.session("Read my notes").getByRole("img", { name: "Running" })).toBeVisible();
  await app.button("New session").click();
  world.write("go", "");
  await expect(app.session("Read my notes")).toContainText("waiting");
  await app.review("waiting");

  await app.session("Read my notes").click();
  await app.button("Once").click();
  await app.finished("Done.");
  await expect(app.session("Read my notes").getByRole("img")).toBeHidden();
  expect(await shown()).toEqual(["Read my notes: Skep is waiting for your answer."]);
});

test("a path in a call, a diff or a match opens in the editor, at its line", async ({ app, page, world }) => {
  app.callsMayFail = true;
  const [editor, ran] = [join(world.root, "code"), join(world.root, "ran")];
  writeFileSync(editor, `#!/bin/sh\necho "$@" >${ran}\n`);
  chmodSync(editor, 0o755);
  world.writeSettings({ editor });
  await world.script(
    { calls: [{ name: "grep", args: { pattern: "got=" } }, read("sum.sh")] },
    {
      calls: [
        { name: "edit", args: { path: "sum.sh", edits: [{ oldText: "$1 - $2", newText: "$1 + $2" }] } },
      ],
    },
    { text: "Mended." },
  );
  await app.open();
  await app.send("Mend it");
  await app.finished("Mended.");
  await app.group("Search got=").getByRole("button").click();
  for (const [call, link, place] of [
    ["Search got=", "test.sh at line 2", "test.sh:2"],
    ["Read sum.sh", "sum.sh", "sum.sh:1"],
    ["Edit sum.sh", "sum.sh at line 3", "sum.sh:3"],
    ["Edit sum.sh", "sum.sh at line 4", "sum.sh:4"],
  ] as const) {
    await app
      .group(call)
      .getByRole("link", { name: `Open ${link} in` })
      .first()
      .press("Enter");
    await expect
      .poll(() => existsSync(ran) && readFileSync(ran, "utf8"))
      .toBe(`--goto ${world.project}/${place}\n`);
  }
  world.writeSettings({ editor: "xdg-open" });
  await app.group("Read sum.sh").getByRole("link").click();
  await expect(page.getByRole("alert")).toContainText("might run the file");
  await app.review("editor");
});

test("an open terminal takes the theme that the user chooses", async ({ app, page }) => {
  await app.open();
  await page.keyboard.press("Control+`");
  await expect(page.locator(".xterm-rows")).toHaveCSS("color", "rgb(30, 28, 25)");
  await app.button("Settings").click();
  await turnTo(app, "Appearance");
  await turnTo(app, "Dark");
  await expect(page.locator(".xterm-rows")).toHaveCSS("color", "rgb(236, 235, 231)");
});

test("the doctor tries the sandbox and the model, and says what is wrong", async ({ app, world }) => {
  await app.open();
  await app.button("Settings").click();
  await turnTo(app, "Doctor");
  await expect(app.dialog).toContainText(/All is well.*a command can't/);
  world.writeModels("right-key", { baseUrl: "http://127.0.0.1:9/v1" });
  await app.button("Check again").click();
  await expect(app.dialog).toContainText(/1 of \d+ checks failed/);
  await expect(app.dialog.getByRole("listitem").first()).toContainText("127.0.0.1:9");
  await app.review("settings-doctor");
});
