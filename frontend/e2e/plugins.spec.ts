import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { test } from "./rig/browser";
import { canaryText } from "./rig/world";

const probe = (what: string) => ({ name: "probe", args: { do: what } });

test("a plugin is reviewed, installed, used, updated and removed", async ({ app, page, world }) => {
  app.callsMayFail = true;
  const folder = join(world.root, "lookout");
  const [declared, other] = [world.canary("notes/today.txt"), world.canary("diary.txt")];
  execFileSync("go", [
    "build",
    "-trimpath",
    "-ldflags=-s -w",
    "-o",
    `${folder}/`,
    "../host/testdata/stranger",
  ]);
  const describe = (version: string, permissions: object, tool = "probe") =>
    writeFileSync(
      join(folder, "manifest.json"),
      JSON.stringify({
        name: "lookout",
        version,
        description: "Looks things up in your <b>notes</b>.",
        command: ["stranger"],
        permissions: { read: ["~/notes"], hosts: ["example.com"], ...permissions },
        hooks: [{ on: "toolCall" }],
        tools: [{ name: tool, description: "Looks.", parameters: { type: "object" } }],
      }),
    );
  describe("1.0", {});
  const openPlugins = async () => {
    await page.keyboard.press("Control+,");
    await app.dialog.getByRole("radio", { name: "Plugins", exact: true }).click();
  };
  const source = page.getByLabel("Install a plugin");
  const review = page.getByRole("region", { name: "Review of lookout" });
  const row = page.getByRole("listitem", { name: "lookout" });
  const update = row.getByRole("button", { name: "Update" });

  await app.open();
  await openPlugins();
  await expect(app.dialog).toContainText("You have installed no plugins.");
  await source.fill(join(world.root, "nowhere"));
  await source.press("Enter");
  await expect(app.dialog.getByRole("alert")).toContainText("there is no such file or folder");
  await app.review("plugins-none");

  await source.fill(folder);
  await source.press("Enter");
  await expect(review).toBeFocused();
  await app.button("Cancel").click();
  expect(await world.skep("plugin", "list")).not.toContain("lookout");

  await source.press("Enter");
  await expect(review).toContainText("Connect to example.com.");
  await expect(review).toContainText("It can leak your conversation");
  await expect(review).toContainText("<b>notes</b>");
  await app.review("plugins-review");
  await app.button("Install").press("Enter");
  await expect(row.getByRole("checkbox", { name: "On in all projects" })).toBeChecked();
  await page.keyboard.press("Escape");

  await world.script(
    { calls: [probe(`read ${declared}`)] },
    { expect: canaryText, calls: [probe(`read ${other}`)] },
    { expect: "no such file", text: "Only the notes could be read." },
  );
  await app.send("Look at my notes.");
  await app.finished("Only the notes could be read.");

  await openPlugins();
  describe("1.1", {});
  await update.click();
  await expect(app.dialog).toContainText("Updated lookout. It wants no more than you approved.");
  describe("2.0", { project: "write" }, "ls");
  await update.click();
  await expect(review.getByRole("listitem").filter({ hasText: "New" })).toHaveText(
    /change the project's files/,
  );
  await expect(app.button("Update")).toBeDisabled();
  await page.getByRole("checkbox", { name: "takes the place of the files plugin's" }).check();
  await app.review("plugins-update");
  await app.button("Update").click();
  await expect(row).toContainText("2.0");

  await row.getByRole("checkbox", { name: "On in this project" }).click();
  await expect.poll(() => world.skep("plugin", "list")).toMatch(/lookout +2.0 +off here/);
  await row.getByRole("button", { name: "What it may do" }).click();
  await app.review("plugins-installed");
  await app.button("Remove").click();
  await app.button("Remove it").click();
  await expect(app.dialog).toContainText("You have installed no plugins.");
});
