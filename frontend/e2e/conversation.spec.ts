import { existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { test } from "./rig/browser";
import { bash, gate } from "./rig/scripts";

const file = (name: string, text: string) => ({ name, type: "text/plain", data: Buffer.from(text) });

test("a path in an answer opens at its line, unless it leads out of the project", async ({
  app,
  page,
  world,
}) => {
  app.callsMayFail = true;
  const [editor, ran] = [join(world.root, "code"), join(world.root, "ran")];
  writeFileSync(editor, `#!/bin/sh\necho "$@" >>${ran}\n`, { mode: 0o755 });
  world.writeSettings({ editor });
  const canary = world.canary();
  symlinkSync(canary, join(world.project, "link.txt"));
  const lines = [
    `The bug was in \`sum.sh:3\`, as [the test](test.sh:2) shows[^1]. See [\`sum\`](${world.project}/sum.sh#L2)[^2].`,
    `Not \`link.txt\`, \`${canary}\`, [home](${canary}) or \`console.log\`.`,
    "```diff\n-old\n+new\n```",
    "[^1]: It fails at once.\n\n[^2]: Twice.",
  ];
  await world.script({ text: lines.join("\n\n") });
  await app.open();
  await app.send("Where?");
  await app.finished("Twice.");
  await expect(app.transcript.locator("sup")).toHaveText(["1", "2", "1", "2"]);
  await expect(app.transcript).toContainText("It fails at once.");
  await expect(page.getByText("+new")).toHaveAttribute("style", /inserted/);
  const links = app.transcript.getByRole("link");
  await expect(links).toHaveText(["sum.sh:3", "the test", "sum", "link.txt"]);
  await app.review("cited");

  await links.last().click();
  await expect(page.getByRole("alert")).toContainText("outside the project");
  let opened = "";
  for (const [i, place] of ["sum.sh:3", "test.sh:2", "sum.sh:2"].entries()) {
    await links.nth(i).press("Enter");
    opened += `--goto ${world.project}/${place}\n`;
    await expect.poll(() => existsSync(ran) && readFileSync(ran, "utf8")).toBe(opened);
  }
});

test("a queued message is taken back with its file, and the run goes on without it", async ({
  app,
  page,
  world,
}) => {
  await world.script({ calls: [gate] }, { expect: "Kept", reject: "Regretted", text: "Done." });
  await app.open();
  await app.send("Start");
  const pending = page.getByRole("list", { name: "Pending messages" }).getByRole("listitem");
  await app.give("paste", file("log.txt", "a line"));
  await expect(app.button("Remove log.txt")).toBeVisible();
  await app.command("Regretted");
  await expect(app.message).toBeEmpty();
  await app.command("Kept");
  await expect(pending).toHaveText([/^Regretted1 file/, /^Kept/]);
  await app.review("queue-take-back");
  await app.button("Take back into the draft").first().dblclick({ delay: 100 });
  await expect(app.message).toHaveValue("Regretted");
  await expect(app.button("Remove log.txt")).toBeVisible();
  await expect(pending).toHaveText([/^Kept/]);
  world.write("go", "");
  await app.finished("Done.");
  await expect(app.transcript).not.toContainText("Regretted");
  expect(await world.skep("session", "show")).not.toContain("Regretted");
});

test("an edit sets the draft aside, and has a way back even after a reload", async ({ app, page, world }) => {
  await app.open();
  await app.talk(["Pick a colour", "Red."]);
  await world.script({ calls: [bash("echo round >shape.txt")] }, { text: "Round." });
  await app.give("paste", file("shapes.txt", "circle\nsquare\n"));
  await expect(app.button("Remove shapes.txt")).toBeVisible();
  await app.send("Now a shape");
  await app.finished("Round.");
  await expect(app.transcript).not.toContainText("square");
  await app.message.press("ArrowUp");
  await expect(app.message).toHaveValue("Now a shape");

  const attached = page.getByRole("list", { name: "Attachments" }).getByRole("listitem");
  const holds = async (text: string, name: string) => {
    await expect(app.message).toHaveValue(text);
    await expect(attached).toHaveText([name]);
  };
  await app.message.fill("Unrelated");
  await app.give("paste", file("other.txt", "other"));
  await holds("Unrelated", "other.txt");
  await app.onMessage("Now a shape", "Edit and resend");
  await holds("Now a shape", "shapes.txt");
  await expect(page.getByText("Its changes to 1 file are not undone.")).toBeVisible();
  await app.review("editing");
  await page.reload();
  await holds("Now a shape", "shapes.txt");
  await app.message.fill("Now a size");
  await app.message.press("Escape");
  await app.finished("Round.");
  await holds("Unrelated", "other.txt");

  await app.button("Resume it").click();
  await holds("Now a size", "shapes.txt");
  await world.script({
    expect: "Now a size\n\nAttached file shapes.txt:\n```\ncircle\nsquare\n```",
    reject: "Round.",
    text: "Large.",
  });
  await app.message.press("Enter");
  await app.finished("Large.");
  await holds("Unrelated", "other.txt");
  await expect(app.button("Go back")).toBeHidden();

  await expect(app.transcript).toContainText("2 of 2");
  await app.transcript.getByText("Now a size").hover();
  await app.review("branch-switch");
  await app.button("Previous branch").press("Enter");
  await expect(app.transcript).toContainText(/1 of 2.*Round/s);
  await app.onMessage("Now a shape", "Edit and resend");
  await app.button("Rewind instead…").click();
  await expect(app.dialog).toContainText("shape.txt");
  await expect(app.button("Close")).not.toBeFocused();
  await app.review("edit-rewind");
  await app.button("Cancel").click();
  await app.button("Next branch").click();
  await expect(app.transcript).toContainText(/2 of 2.*Large/s);
  await holds("Unrelated", "other.txt");
});

test("calls say what they found, and a failed one shows why before what", async ({ app, page, world }) => {
  const calls = [
    { name: "ls", args: {} },
    { name: "grep", args: { pattern: "got=", context: 1 } },
    { name: "find", args: { pattern: "*.sh", limit: 1 } },
    { name: "find", args: { pattern: "*.go" } },
    { name: "read", args: { path: "sum.sh" } },
    { name: "edit", args: { path: "sum.sh", edits: [{ oldText: "absent", newText: "present" }] } },
    bash("sh test.sh"),
  ];
  await world.script({ calls }, { text: "Looked." });
  await app.open();
  await app.send("Look");
  await app.finished("Looked.");
  await expect(page.getByRole("group", { name: "List the project's folder" })).toContainText(/\d entries/);
  await expect(app.group("Search got=")).toContainText("1 match");
  await expect(app.group("Find *.sh")).toContainText("1+ files");
  await expect(app.group("Find *.go")).toContainText("0 files");
  await expect(app.transcript).not.toContainText("Run it myself");
  await app.button("What it tried").click();
  await expect(app.group("Edit sum.sh")).toContainText("replaceabsentwithpresent");
  await expect(app.transcript).not.toContainText('"edits"');
  await app.review("calls");
});
