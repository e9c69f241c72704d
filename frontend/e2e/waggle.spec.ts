import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { test } from "./rig/browser";
import { listen } from "./rig/listener";
import { gate, read } from "./rig/scripts";

test("a Waggle preset runs from the palette, asks for its second model, and is steered", async ({
  app,
  page,
  world,
}) => {
  const edits = [{ oldText: "$1 - $2", newText: "$1 + $2" }];
  await world.script(
    { expect: "You are the Author", calls: [{ name: "edit", args: { path: "sum.sh", edits } }] },
    { calls: [gate] },
    { expect: "Keep the comment", text: "`sum` now adds, and its comment stays." },
    { expect: "You are the Reviewer", calls: [read("sum.sh")] },
    { expect: "$1 + $2", text: "The change is right, and nothing else moved.\n\nAGREED" },
  );
  await app.open();
  await page.keyboard.press("Control+K");
  await page.keyboard.type("waggle");
  await expect(app.dialog.getByRole("option")).toContainText(["debate", "red-team", "review"]);
  await page.keyboard.type(" review");
  await page.keyboard.press("Enter");
  await expect(app.message).toHaveValue("/waggle review ");
  await page.keyboard.type("Make sum add");
  await page.keyboard.press("Enter");

  const form = page.getByRole("form", { name: "The waggle plugin asks" });
  await expect(form.getByLabel("Second model")).toHaveValue("local/small");
  await expect(form.getByRole("button")).toHaveText(["Answer", "Skip"]);
  await page.reload();
  await expect(form).toContainText("grants nothing");
  await app.review("plugin-form");
  await form.getByRole("button", { name: "Answer" }).press("Enter");

  await expect(app.transcript).toContainText("waggle: Author, turn 1 of at most 6");
  await expect(app.transcript).toContainText("waiting");
  await app.command("Keep the comment");
  await expect(page.getByRole("list", { name: "Pending messages" })).toContainText("Keep the comment");
  world.write("go", "");
  await app.finished("Author and Reviewer agreed after 2 turns.");
  await expect(app.transcript.getByRole("button", { name: "'s turn" })).toHaveText([
    /Author's turn\s*local\/large/,
    /Reviewer's turn\s*local\/small\s*Read-only/,
  ]);
  await expect(app.transcript.getByText("Make sum add")).toHaveCount(1);
  await expect(app.transcript).not.toContainText("turn 2 of at most");
  await app.transcript.getByRole("button", { name: "Reviewer's turn" }).click();
  await expect(app.transcript).toContainText("Your role: Review the work");
  await app.command("/tree");
  await expect(app.tree).toContainText('waggle gave a turn to "Reviewer"');
  await app.review("waggle");

  await app.onMessage("/waggle review Make sum add", "Edit and resend");
  await expect(app.message).toHaveValue("/waggle review Make sum add");
});

test("Settings > Waggle sets the second model, and makes, changes and removes presets", async ({
  app,
  page,
  world,
}) => {
  const saved = () =>
    JSON.parse(readFileSync(join(world.env.SKEP_HOME, "settings.json"), "utf8")).plugins.waggle;
  await app.open();
  await app.command("/settings");
  await app.dialog.getByRole("radio", { name: "Waggle" }).check();
  await app.dialog.getByLabel("Second model").selectOption("local/small");

  await app.button("Edit review").click();
  await app.dialog.getByLabel("Most turns").fill("4");
  await app.review("waggle-preset");
  await app.button("Save").click();
  await expect(app.button("Edit review")).toBeFocused();
  await expect(app.dialog).toContainText("Author and Reviewer, for at most 4 turns");

  await app.button("New preset").click();
  await page.keyboard.type("review");
  for (const [side, name] of [
    ["Speaks first", "Poet"],
    ["Speaks second", "Editor"],
  ] as const) {
    await app.group(side).getByLabel("Speaker's name").fill(name);
    await app.group(side).getByLabel("Role").fill(`Be a good ${name}.`);
  }
  await app.button("Save").click();
  await expect(app.dialog.getByRole("alert")).toContainText("already a preset called review");
  await app.dialog.getByLabel("Preset's name").fill("haiku");
  await app.button("Save").click();
  await expect(app.button("Delete haiku")).toBeVisible();
  await app.review("waggle-settings");
  await app.button("Reset review").click();
  await expect(app.button("Reset review")).toBeHidden();
  expect(Object.keys(saved().presets)).toEqual(["haiku"]);

  await page.keyboard.press("Escape");
  await world.script({ expect: "Be a good Poet.", text: "Buzz." }, { expect: "good Editor", text: "AGREED" });
  await app.send("/waggle haiku Bees");
  await app.finished("Poet and Editor agreed");
  await expect(app.transcript.getByRole("button", { name: "Editor's turn" })).toContainText("local/small");
});

test("a page that the user named is fetched unasked and shown as Markdown, and any other is asked for", async ({
  app,
  world,
}) => {
  const { site, requests, close } = await listen((_, response) =>
    response
      .setHeader("Content-Type", "text/html")
      .end('<h1>Adding in sh</h1><p>Use <code>$((a + b))</code>.</p><img src="/pixel" alt="A sum">'),
  );
  const fetch = (path: string) => ({ calls: [{ name: "fetch", args: { url: site + path } }] });
  await world.script(fetch("/guide"), { expect: "# Adding in sh", ...fetch("/more") }, { text: "Read one." });
  await app.open();
  await app.send(`Follow ${site}/guide.`);
  const question = app.group(`Fetch ${site}/more`).getByRole("group", { name: "Allow this?" });
  await expect(question).toContainText("The web plugin asked to connect");
  await app.group(`Fetch ${site}/guide`).getByRole("button").click();
  await expect(app.transcript.getByRole("heading", { name: "Adding in sh" })).toBeVisible();
  await app.review("fetch");
  await question.getByRole("button", { name: "No" }).click();
  await app.finished("Read one.");
  expect(requests).toEqual(["/guide"]);
  close();
});
