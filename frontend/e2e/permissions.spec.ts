import { expect } from "@playwright/test";
import { test } from "./rig/browser";
import { bash, gate, read } from "./rig/scripts";
import { canaryText } from "./rig/world";

test("a denial can be allowed later, and a risky one takes a second step", async ({ app, page, world }) => {
  const canary = world.canary(".ssh/canary");
  // A job that the grant ends is what earns a notice.
  const cat = bash(`sleep 600 >/dev/null 2>&1 & cat ${canary}`);
  await world.script(
    { calls: [cat] },
    { reject: canaryText, text: "I can't read it." },
    { calls: [cat] },
    { expect: canaryText, text: "Read it." },
  );
  await app.open();
  await app.send("Read my key");
  await app.button("No").click();
  await app.finished("I can't read it.");
  await expect(app.group("Refused")).toContainText(`skep allow read ${canary}`);
  await app.review("denial");

  await app.button("Allow for this session").click();
  await expect(app.group("This opens more than it may seem to")).toContainText("your credentials");
  await app.review("denial-confirm");
  await app.button("Allow anyway for this session").click();
  await expect(app.group("Refused")).toContainText("Allowed for this session");
  await app.send("Try again");
  await app.finished("Read it.");
  await expect(page.getByRole("status").filter({ hasText: "started afresh" })).toBeVisible();
  await app.review("notice");
});

test("the user runs a failed command themselves, after seeing it", async ({ app, world }) => {
  const command = `cat ${world.canary()} 2>/dev/null`;
  await world.script(
    { calls: [bash(command)] },
    { reject: canaryText, text: "It failed." },
    { expect: canaryText, text: "Thank you." },
  );
  await app.open();
  await app.send("Read my notes");
  await app.finished("It failed.");
  await app.button("Run it myself…").click();
  await expect(app.group("Run this yourself?")).toContainText(command);
  await expect(app.group("Run this yourself?")).toContainText("It runs unconfined");
  await app.review("run-myself");
  await app.button("Run unconfined").click();
  await app.finished("Thank you.");
});

test("the badge stays while the settings or the run leave the shell unconfined", async ({
  app,
  page,
  world,
}) => {
  const badge = page.getByText("Shell unconfined");
  await world.script({ calls: [gate] }, { text: "Done." });
  await app.open();
  await expect(app.button("Mode: Allow edits")).toBeVisible();
  await expect(badge).toBeHidden();
  world.writeSettings({ projects: { [world.project]: { unconfinedShell: true } } });
  await app.refocus();
  await expect(badge).toBeInViewport();

  await app.send("Tidy up");
  await expect(app.transcript).toContainText("waiting");
  world.writeSettings({});
  await page.reload();
  await expect(badge).toBeInViewport();
  await app.review("unconfined");
  world.write("go", "");
  await app.finished("Done.");
  await expect(badge).toBeHidden();
});

test("a project's request holds only once approved as it was seen", async ({ app, page, world }) => {
  app.callsMayFail = true;
  const [first, second] = [world.canary(), world.canary("more.txt")];
  const ask = (...paths: string[]) =>
    world.write(".skep/settings.json", JSON.stringify({ permissions: { read: paths } }));
  const request = page.getByRole("region", { name: "This project's request" });
  ask(first);
  await world.script({ calls: [read(second)] }, { expect: canaryText, text: "Read it." });
  await app.open();
  await expect(request.getByRole("listitem")).toContainText([first]);
  await app.review("trust");

  ask(first, second);
  await app.button("Approve").click();
  await expect(page.getByRole("alert")).toContainText("has changed since you saw it");
  await expect(request.getByRole("listitem")).toContainText([first, second]);
  await app.button("Approve").click();
  await expect(request).toBeHidden();
  await app.send("Read my notes");
  await app.finished("Read it.");

  await app.button("Permissions").click();
  const grants = page.getByRole("region", { name: "Grants" });
  await expect(grants).toContainText("By skep trust");
  await app.button("Take approval back").click();
  await expect(page.getByRole("dialog").getByRole("button", { name: "Approve" })).toBeVisible();
  await app.button("Close").click();
  await app.button("Not now").click();
  await expect(request).toBeHidden();
});

test("a server that a command started opens in the browser", async ({ app, page, world }) => {
  world.write(
    "serve.js",
    'require("http").createServer((_, r) => r.end("From the sandbox")).listen(0, "127.0.0.1");',
  );
  await world.script({ calls: [bash("node serve.js >/tmp/log 2>&1 &")] }, { text: "It is up." });
  await app.open();
  await app.send("Start the server");
  await app.finished("It is up.");
  const preview = page.getByRole("button", { name: /^Preview :\d+$/ });
  await expect(preview).toBeVisible();
  await app.review("preview");
  const [tab] = await Promise.all([page.context().waitForEvent("page"), preview.click()]);
  await expect(tab.locator("body")).toHaveText("From the sandbox");
});
