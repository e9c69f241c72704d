import { rmSync, writeFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { test } from "./rig/browser";
import { bin, Program } from "./rig/program";
import { gate } from "./rig/scripts";

test("with no model it says how to add one, and notices each change", async ({ app, page, world }) => {
  app.callsMayFail = true;
  rmSync(world.modelsFile);
  await page.goto(app.address);
  await expect(app.button("Add any other server…")).toBeVisible();
  await app.review("no-model");

  writeFileSync(world.modelsFile, '{"providers": {');
  await expect(page.getByRole("alert")).toContainText("models.json");
  world.writeModels();
  await expect(app.button("Model: local/large")).toBeVisible();
  await expect(page.getByRole("alert")).toBeHidden();
});

test("an unknown model in the settings is named, until it is mended", async ({ app, page, world }) => {
  world.writeSettings({ model: "local/huge" });
  await app.open();
  await expect(page.getByRole("alert")).toContainText("local/huge");
  await app.review("unknown-model");
  world.writeSettings({ model: "local/small" });
  await expect(app.button("Model: local/small")).toBeVisible();
  await expect(page.getByRole("alert")).toBeHidden();
});

test("the refusal to join another process's run goes when that run ends", async ({ app, page, world }) => {
  app.callsMayFail = true;
  await world.script({ calls: [gate] }, { text: "Done elsewhere." });
  await app.open();
  const other = new Program(bin("skep"), ["run", "Tidy up"], { env: world.env, cwd: world.project });
  try {
    other.closeInput();
    await app.session("Tidy up").click();
    await app.message.fill("Use tabs");
    await app.button("Steer").click();
    await expect(page.getByRole("alert")).toContainText("another Skep process");
    world.write("go", "");
    await app.finished("Done elsewhere.");
    await expect(page.getByRole("alert")).toBeHidden();
    await expect(app.message).toHaveValue("Use tabs");
  } finally {
    await other.end();
  }
});

test("a wrong key gives one message, with its fix", async ({ app, page, world }) => {
  world.writeModels("wrong-key");
  await app.open();
  await app.send("Hello");
  await expect(page.getByRole("alert").getByRole("paragraph")).toHaveText([/key/i, /./]);
  await expect(app.sidebar.getByRole("img", { name: "Failed" })).toBeVisible();
  await app.review("error");
});

test("an error has its details, and is copied, dismissed and retried", async ({
  app,
  page,
  world,
  context,
}) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await world.script({ fail: "quota" }, { fail: "quota" }, { expect: "Hello", text: "Hi at last." });
  await app.open();
  await app.send("Hello");
  const panel = page.getByRole("alert");
  await app.button("Details").click();
  await expect(panel).toContainText(/Cause: quota\s+Model: local\/large/);
  await app.review("error-details");
  await app.button("Copy the error").click();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toMatch(/quota.*Session: \w+/s);

  await app.message.fill("A draft");
  await app.button("Retry").click();
  const lines = app.transcript.getByRole("button", { name: "Failed: " });
  await expect(lines).toHaveCount(1);
  await expect(app.transcript.getByText("Trying again", { exact: true })).toBeVisible();
  await expect(app.message).toHaveValue("A draft");
  await app.button("Dismiss the error").click();
  await page.reload();
  await expect(lines).toHaveCount(2);
  await expect(panel).toBeHidden();
  await app.command("/retry");
  await app.finished("Hi at last.");
  await app.review("error-retried");
});

test("a retry is announced, and can be stopped", async ({ app, world }) => {
  await world.script({
    status: 429,
    header: { "Retry-After": "50" },
    body: '{"error":{"message":"Slow down"}}',
  });
  await app.open();
  await app.send("Hello");
  await expect(app.transcript).toContainText(/Attempt 1 of \d+ failed.*Slow down/s);
  await app.button("Stop").click();
  await app.finished("Stopped");
  await expect(app.transcript).not.toContainText("Attempt");
});

test("the token leaves the address, and a missing or wrong one is explained", async ({ app, page }) => {
  app.callsMayFail = true;
  const { origin } = new URL(app.address);
  for (const address of [origin, `${origin}/index.html#token=wrong`]) {
    await page.goto(address);
    await expect(page.getByRole("alert")).toContainText("skep serve");
  }
  await page.goto(app.address);
  await expect(app.message).toBeFocused();
  expect(page.url()).toBe(`${origin}/`);
});

test("the folder picker browses, and says why a folder can't be a project", async ({ app, page, world }) => {
  app.callsMayFail = true;
  await page.goto(app.address);
  await app.button("Choose a folder").click();
  await app.button("home").click();
  await expect(page.getByLabel("Folder path")).toHaveValue(world.home);
  await app.button("Open folder").click();
  await expect(page.getByRole("alert")).toContainText("home");
  await app.review("folders");

  await app.button("Parent folder").click();
  await app.button("abacus").click();
  await expect(page.getByLabel("Folder path")).toHaveValue(world.project);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { level: 1 })).toContainText("abacus");
});
