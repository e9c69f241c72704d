import { appendFileSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { type App, test } from "./rig/browser";
import { piFile } from "./rig/pi";

async function choose(app: App, title: string, name: string) {
  await app.button(`Actions for ${title}`).press("Enter");
  await app.page.getByRole("menuitem", { name }).press("Enter");
}

test("a search opens a session at its hit, on any branch, and moves nothing", async ({
  app,
  page,
  world,
}) => {
  await app.open();
  await world.skep(
    "session",
    "import",
    piFile(world, { name: "Walnut", count: 400 }, { name: "Brass", count: 4, from: "Walnut 2" }),
  );
  const sought = app.transcript.locator("[aria-current]");
  await app.talk(["Which wood?", "Oak, or else walnut 120 years old."]);
  await page.keyboard.press("Control+Shift+F");
  await page.keyboard.type("zebra (");
  await expect(app.sidebar).toContainText("No session has those words.");
  await page.keyboard.press("Escape");
  await page.keyboard.type("walnut 120");
  await expect(app.sidebar.getByRole("listitem")).toHaveText([/Which wood.*Oak/, /Walnut 120/]);
  for (let i = 0; i < 4; i++) await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(sought).toHaveText("Walnut 120");
  await expect(sought).toBeInViewport();
  await app.review("search");
  await expect(app.transcript).not.toContainText("Walnut 200");
  await app.button("Show later messages").click();
  await expect(app.transcript).toContainText("Walnut 200");
  await app.button("Show earlier messages").click();
  await expect(app.transcript).toContainText("Walnut 20Walnut 21");
  await app.button("Back to the latest").click();
  await expect(app.transcript).toHaveText("Walnut 1Walnut 2Brass 12 of 2Brass 2Brass 3Brass 4");

  await app.sidebar.getByRole("button", { name: "Oak" }).click();
  await expect(sought).toContainText("Oak");
  await expect(app.button("Back to the latest")).toBeHidden();
});

test("a session is renamed, archived and deleted by keyboard", async ({ app, page, world }) => {
  app.callsMayFail = true;
  await app.open();
  await app.talk(["Hello", "Hi."]);
  await app.button("Actions for Hello").press("Enter");
  await app.review("session-menu");
  await page.getByRole("menuitem", { name: "Rename" }).press("Enter");
  await expect(page.getByLabel("Title")).toBeFocused();
  await page.keyboard.type(" \n");
  await expect(app.dialog.getByRole("alert")).toContainText("can't be empty");
  await page.keyboard.type("Greeting\n");
  await expect(app.button("Actions for Greeting")).toBeFocused();

  await choose(app, "Greeting", "Archive");
  await expect(app.session("Greeting")).toBeHidden();
  await expect(page.getByRole("main")).toContainText("This session is archived.");
  await app.button("Archived (1)").press("Enter");
  await expect(app.session("Greeting").getByRole("img", { name: "Archived" })).toBeVisible();
  await app.review("archived");
  await app.button("Unarchive").press("Enter");
  await expect(app.button("Archived (1)")).toBeHidden();

  await choose(app, "Greeting", "Delete");
  await app.review("delete");
  await page.keyboard.press("Enter");
  await expect(app.dialog).toBeHidden();
  expect(await world.skep("session", "list")).toContain("Greeting");
  await choose(app, "Greeting", "Delete");
  await app.button("Delete").press("Enter");
  await expect(app.sidebar).toContainText("No sessions yet.");
  await expect(page.getByRole("heading", { level: 1 })).toContainText("What shall we do");
  await expect(page.getByRole("alert")).toBeHidden();
});

test("a session is exported, and imported again; so is Pi's", async ({ app, page, world }) => {
  app.callsMayFail = true;
  const save = async (format: string) => {
    await app.command("/export");
    await app.dialog.getByRole("radio", { name: format }).check();
    await app.review(`export-${format}`);
    const [download] = await Promise.all([page.waitForEvent("download"), app.button("Export").click()]);
    const path = join(world.root, download.suggestedFilename());
    await download.saveAs(path);
    return path;
  };
  const load = async (path: string) => {
    await app.dialog.getByLabel("Session file").setInputFiles(path);
    await app.button("Import").click();
  };
  await app.open();
  await app.talk(["Hello, there", "Hi."]);
  await app.command("!!echo private-$((6*7))");
  await app.finished("private-42");
  const markdown = await save("Markdown");
  expect(markdown).toMatch(/hello-there\.md$/);
  expect(readFileSync(markdown, "utf8")).toContain("Hi.");
  expect(readFileSync(markdown, "utf8")).not.toContain("private-42");
  const jsonl = await save("JSONL");
  await expect(page.getByRole("main")).toContainText("before you share it");

  await app.button("Import…").click();
  await load(markdown);
  await expect(app.dialog.getByRole("alert")).toBeVisible();
  await app.review("import");
  await load(jsonl);
  await expect(app.session("Hello, there")).toHaveCount(2);
  await app.finished("private-42");

  const pi = piFile(world, { name: "Pi", count: 4 });
  appendFileSync(pi, '{"type":"mess');
  await app.command("/import");
  await load(pi);
  await expect(app.transcript).toHaveText("Pi 1Pi 2Pi 3Pi 4");
  await expect(page.getByRole("main")).toContainText(/Imported pi.jsonl.*line 6/is);
  await app.talk(["Go on", "Went on."]);
});

test("sessions whose folder has moved are relinked together", async ({ app, page, world }) => {
  app.callsMayFail = true;
  await app.open();
  await app.talk(["First", "One."]);
  await app.button("New session").click();
  await app.talk(["Second", "Two."]);
  const moved = join(world.root, "counter");
  renameSync(world.project, moved);
  await page.reload();
  await expect(app.sidebar).toContainText("Folder gone");
  await app.review("stranded");
  await app.button("Relink…").click();
  await page.getByLabel("Folder path").fill(moved);
  await app.button("Open folder").click();
  await expect(app.sidebar.getByRole("list", { name: "counter" }).getByRole("listitem")).toHaveCount(2);
  await app.talk(["Third", "Three."]);
  await app.button("New session").click();
  await expect(app.button("Project: counter")).toBeVisible();
});
